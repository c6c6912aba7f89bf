"""The Gateways to provision, as of the end of the last round."""

from collections.abc import Callable
from typing import NamedTuple

from pygress.diagnostics import Ref
from pygress.engine.engine import Engine
from pygress.engine.memo import Table
from pygress.model.infrastructure import Infrastructure
from pygress.operator.provisioning.manifests import Json, proxy_name, service_ports
from pygress.sources.kubernetes import KubernetesSource


class Order(NamedTuple):
    infrastructure: Infrastructure
    ports: list[Json]


def gateway_ref(gateway: str) -> Ref:
    return Ref("Gateway", *gateway.split("/", 1))


class Orders:
    """`settle` must be called between rounds. `on_end` hears of a Gateway that is gone, or was replaced."""

    def __init__(self, engine: Engine, source: KubernetesSource, on_end: Callable[[str], None]) -> None:
        self.table: Table[str, Order] = Table()
        self._engine = engine
        self._source = source
        self._on_end = on_end
        self._by_name: dict[tuple[str, str], str] = {}
        self._unsettled: set[str] = set()
        engine.model.infrastructure.watch(lambda gateway, _old, _new: self._unsettled.add(gateway))
        engine.model.gateways.watch(lambda gateway, _old, _new: self._unsettled.add(gateway))
        self.table.watch(self._on_order)

    def settle(self) -> None:
        model = self._engine.model
        while self._unsettled:
            gateway = self._unsettled.pop()
            infrastructure, served = (
                model.infrastructure.values.get(gateway),
                model.gateways.values.get(gateway),
            )
            ports = service_ports(served.listeners if served else ())
            self.table.put(gateway, Order(infrastructure, ports) if infrastructure else None)

    def named(self, namespace: str, name: str) -> str | None:
        """The gateway whose objects have this name."""
        return self._by_name.get((namespace, name))

    def is_leaving(self, gateway: str) -> bool:
        stored = self._source.stored_statuses.values.get(gateway_ref(gateway))
        return stored is None or stored.is_leaving

    def is_unread(self, gateway: str) -> bool:
        """It exists, but translation does not have it: it is malformed, or waits for a Secret."""
        ref = gateway_ref(gateway)
        exists = ref in self._source.stored_statuses.values and self._source.covers(ref.namespace)
        return exists and ref not in self._engine.inputs.objects.values

    def _on_order(self, gateway: str, old: Order | None, new: Order | None) -> None:
        ref = gateway_ref(gateway)
        if new:
            self._by_name[ref.namespace, proxy_name(ref)] = gateway
        else:
            del self._by_name[ref.namespace, proxy_name(ref)]
        if old and not (new and new.infrastructure.uid == old.infrastructure.uid):
            self._on_end(gateway)
