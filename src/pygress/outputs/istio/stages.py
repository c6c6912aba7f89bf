"""The stages from the model to Istio's objects. Only the gateway of Ingresses is given to Istio."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from pygress.diagnostics import Effect
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage
from pygress.engine.model import Model
from pygress.engine.stages import Runner, StageGroup
from pygress.engine.views import Changes, Index, Merge, Subset
from pygress.model.backends import Backend, FixedAddress, RegistryAddress
from pygress.model.gateway import (
    INGRESS_GATEWAY,
    INGRESS_TABLE,
    Gateway,
    HostKey,
    ListenerProtocol,
    ServerKey,
    WebListeners,
    ingress_host,
)
from pygress.model.plugins import Plugin, Scope
from pygress.model.routes import Host
from pygress.model.settings import GatewaySettings
from pygress.outputs.istio import hosts, plugins, rate_limits, servers, shared, upstreams
from pygress.outputs.istio.adapting import Surroundings
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.objects import IstioKind, IstioObject
from pygress.outputs.istio.rate_limits import RateLimit
from pygress.outputs.istio.rendered import Rendered
from pygress.outputs.istio.served import IstioGateway, ServedHost
from pygress.outputs.istio.target import ISTIO_LISTENERS, Target

V = TypeVar("V")
ObjectKey = tuple[IstioKind, str]


class IstioOutput(StageGroup):
    """It has a runner of its own, so that it costs nothing while no istiod is listening."""

    def __init__(
        self,
        model: Model,
        target: Target,
        listeners: WebListeners = ISTIO_LISTENERS,
        *,
        redacted: bool = False,
    ) -> None:
        """`redacted` says that the objects are to be printed without their secrets."""
        super().__init__()
        self._model, self._target, self._listeners = model, target, listeners
        self.runner = Runner([self])
        self._parts: Merge[Hashable, Rendered] = Merge()
        self._unmet_plugins = self.add(Index(model.plugins, lambda _, one: _unmet_scopes(one, redacted)))
        own_hosts = self.add(Subset(model.hosts, lambda key: key[:2] == (INGRESS_GATEWAY, INGRESS_TABLE)))
        self._tls_wildcards = self.add(Stage(own_hosts, self._is_tls_wildcard))
        self._collect(Stage(own_hosts, self._render_host, self._recover_host))
        self._collect(Stage(self.add(Subset(model.gateways, INGRESS_GATEWAY.__eq__)), self._render_gateway))
        self._collect(Stage(model.plugins, lambda _ref, plugin, _reader: plugins.render(plugin, target)))
        backends = Index(self._parts, lambda _key, part: ((backend, True) for backend in part.backends))
        by_service = Index(backends, lambda backend, _: [(upstreams.upstream(backend, target).host, True)])
        self._collect(Stage(by_service, self._render_service))
        completions = Index(self._parts, lambda _key, part: ((obj.name, obj) for obj in part.completions))
        self._collect(Stage(completions, lambda _name, equals, _: Rendered((_any_of(equals),))))
        limits = Index(self._parts, lambda _key, part: ((repr(limit), limit) for limit in part.rate_limits))
        distinct = self.add(Stage(limits, lambda _key, equals, _: _any_of(equals)))
        self._collect(Stage(Index(distinct, lambda _key, limit: [(None, limit)]), self._render_rate_limits))
        self._copies = Index(self._parts, lambda _key, part: ((copy, True) for copy in part.copies))
        self._objects: Merge[ObjectKey, IstioObject] = Merge()
        self._objects.include(self._parts, lambda _, part: (((o.kind, o.name), o) for o in part.objects))
        self.changes = Changes(self._objects)
        self.report(self._parts)

    def objects(self) -> list[IstioObject]:
        return [self._objects.values[key] for key in sorted(self._objects.values)]

    def copies(self) -> Iterable[Credential]:
        return self._copies.values.keys()

    def _collect(self, stage: Stage[Any, Rendered]) -> None:
        self._parts.include(self.add(stage), lambda key, part: [((stage, key), part)])

    def _gateway(self, reader: Reader) -> IstioGateway:
        settings = reader.get(self._model.settings, INGRESS_GATEWAY) or GatewaySettings()
        return IstioGateway(settings, self._listeners)

    def _served(self, host: Host, reader: Reader) -> ServedHost:
        gateway = reader.get(self._model.gateways, INGRESS_GATEWAY)
        keys = (
            ServerKey(INGRESS_GATEWAY, listener.port, host.name)
            for listener in (gateway.listeners if gateway else ())
            if listener.protocol is ListenerProtocol.TLS and listener.table == INGRESS_TABLE
        )
        return ServedHost.of(host, next((reader.get(self._model.servers, key) for key in keys), None))

    def _is_tls_wildcard(self, _: HostKey, host: Host, reader: Reader) -> bool | None:
        """A stage of its own, so that editing a wildcard's routes does not render the hosts below it."""
        if not host.name.startswith("*"):
            return None
        settings = self._gateway(reader).settings
        return servers.terminates_tls(self._served(host, reader), settings, self._target) or None

    def _render_host(self, _: HostKey, host: Host, reader: Reader) -> Rendered | None:
        unmet = reader.get(self._unmet_plugins, None) or {}
        scopes = tuple((ref, scope) for ref in sorted(unmet) for scope in unmet[ref])
        around = Surroundings(self._gateway(reader), self._wildcards_over(host.name, reader), scopes)
        return hosts.render(self._served(host, reader), around, self._target)

    def _recover_host(self, _: HostKey, host: Host, error: Exception, reader: Reader) -> Rendered | None:
        failure = fault(None, f"rendering {host.name} for Istio", error, Effect.HOST_DENIED)
        plain = IstioGateway(GatewaySettings(), self._listeners)
        around = Surroundings(plain, self._wildcards_over(host.name, reader))
        return hosts.render_shut(host.name, failure, around, self._target)

    def _wildcards_over(self, name: str, reader: Reader) -> tuple[str, ...]:
        wildcards = servers.wildcards_over(name)
        return tuple(other for other in wildcards if reader.get(self._tls_wildcards, ingress_host(other)))

    def _render_gateway(self, _: str, gateway: Gateway, reader: Reader) -> Rendered:
        return shared.render(self._gateway(reader), gateway.listeners, self._target)

    def _render_rate_limits(self, _: None, limits: Mapping[str, RateLimit], reader: Reader) -> Rendered:
        ordered = (limits[key] for key in sorted(limits))
        return Rendered((rate_limits.envoy_filter(ordered, self._gateway(reader), self._target),))

    def _render_service(self, host: str, backends: Mapping[Backend, bool], reader: Reader) -> Rendered:
        objects = [upstreams.destination_rule(host, backends, self._target)]
        for address in sorted({backend.address for backend in backends}, key=repr):
            if isinstance(address, FixedAddress):
                objects.append(upstreams.service_entry(address, address.endpoints, self._target))
            elif isinstance(address, RegistryAddress):
                endpoints = reader.get(self._model.endpoints, address) or ()
                objects.append(upstreams.service_entry(address, endpoints, self._target))
        return Rendered(tuple(filter(None, objects)))


def _any_of(equals: Mapping[Any, V]) -> V:
    return next(iter(equals.values()))


def _unmet_scopes(plugin: Plugin, redacted: bool) -> Iterator[tuple[None, tuple[Scope, ...]]]:
    if scopes := plugins.unmet_scopes(plugin, redacted):
        yield None, scopes
