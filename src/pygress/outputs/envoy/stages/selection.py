"""The part of the model that belongs to one gateway. Its proxies are sent nothing else."""

from collections.abc import Iterator
from typing import Any

from msgspec import structs

from pygress.engine.memo import Reader, Stage
from pygress.engine.model import BackendUser, Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, Subset
from pygress.model.backends import Backend
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy.clusters import cluster_name


class Selection:
    def __init__(self, group: StageGroup, model: Model, gateway: str) -> None:
        self.gateway = gateway
        self.whole_settings = group.add(Subset(model.settings, gateway.__eq__))
        self.listeners = group.add(Subset(model.listeners, lambda key: key.gateway == gateway))
        self.servers = group.add(Subset(model.servers, lambda key: key.gateway == gateway))
        self.hosts = group.add(Subset(model.hosts, lambda key: key.gateway == gateway))
        # Chains read this, so that a new default certificate renders none of them again.
        self._settings = group.add(
            Stage(self.whole_settings, lambda _, own, __: structs.replace(own, default_certificate=None))
        )
        # By the name of their cluster, and then by the key of what uses them.
        self.backends: Index[str, Any, Backend] = Index(self.hosts, _named_backends)
        self.backends.include(self.servers, _named_backends)
        self.backends.include(self.listeners, _named_backends)
        self.backends.include(self.whole_settings, _named_backends)

    def settings(self, reader: Reader) -> GatewaySettings:
        return reader.get(self._settings, self.gateway) or GatewaySettings()


def _named_backends(_key: object, user: BackendUser) -> Iterator[tuple[str, Backend]]:
    return ((cluster_name(backend), backend) for backend in dict.fromkeys(user.backends()))
