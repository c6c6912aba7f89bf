"""The part of the model that belongs to one gateway. Its proxies are sent nothing else.

What they have refused is already replaced here, so no later stage knows of the quarantine.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import structs

from pygress.diagnostics import Diagnostic
from pygress.engine.memo import Reader, Stage, Table
from pygress.engine.model import BackendUser, Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, Mapped, Subset
from pygress.model.backends import Backend
from pygress.model.gateway import HostKey, ListenerKey, ServerKey
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.stand_ins import Refusals, screened_host, screened_listener, screened_server

K = TypeVar("K", HostKey, ListenerKey, ServerKey)
V = TypeVar("V")


class Selection:
    def __init__(self, group: StageGroup, model: Model, gateway: str) -> None:
        self.gateway = gateway
        self.whole_settings = group.add(Subset(model.settings, gateway.__eq__))
        self.refusals = Refusals()
        self.listeners = self._screened(group, model.listeners, screened_listener)
        self.servers = self._screened(group, model.servers, screened_server)
        self.hosts = self._screened(group, model.hosts, screened_host)
        # Chains read this, so that a new default certificate renders none of them again.
        self._settings = group.add(
            Stage(self.whole_settings, lambda _, own, __: structs.replace(own, default_certificate=None))
        )
        self._settings.watch(self._forgive)
        # By the name of their cluster, and then by the key of what uses them.
        self.backends: Index[str, Any, Backend] = Index(self.hosts, _named_backends)
        self.backends.include(self.servers, _named_backends)
        self.backends.include(self.listeners, _named_backends)
        self.backends.include(self.whole_settings, _named_backends)

    def settings(self, reader: Reader) -> GatewaySettings:
        return reader.get(self._settings, self.gateway) or GatewaySettings()

    def settings_concern_all(self, stage: Stage[Any, Any]) -> None:
        """Every key of it reads the settings, so it need not record that."""
        stage.depend_on(self._settings)

    def screen_again(self) -> bool:
        """Call it after changing `refusals`. It forgets the needless ones, and tells if anything changed."""
        self.refusals.keep(self.refusals)
        changes = [table.apply_again() for table in (self.listeners, self.servers, self.hosts)]
        self.refusals.keep(self.refusals.used())
        return any(changes)

    def _forgive(self, *_change: object) -> None:
        """The gateway's settings have a part in what was refused."""
        if self.refusals:
            self.refusals.keep(())
            self.screen_again()

    def _screened(
        self,
        group: StageGroup,
        table: Table[K, V],
        screen: Callable[[V, Refusals, list[Diagnostic]], V | None],
    ) -> Mapped[K, V]:
        def convert(key: K, value: V | None) -> V | None:
            if key.gateway != self.gateway:
                return None
            diagnostics: list[Diagnostic] = []
            if value is not None and self.refusals:
                value = screen(value, self.refusals, diagnostics)
            reported.put(key, tuple(diagnostics) or None)
            return value

        reported: Table[K, tuple[Diagnostic, ...]] = Table()
        group.diagnostics.include(reported, lambda key, diagnostics: [((reported, key), diagnostics)])
        return group.add(Mapped(table, convert))


def _named_backends(_key: object, user: BackendUser) -> Iterator[tuple[str, Backend]]:
    return ((cluster_name(backend), backend) for backend in dict.fromkeys(user.backends()))
