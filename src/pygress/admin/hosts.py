"""Hosts as the API finds and judges them: who has a part in each, and what fails there."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from pygress.admin.search import Search
from pygress.admin.state import State
from pygress.diagnostics import Code, Diagnostic, Effect, Ref, Severity
from pygress.explain.knowledge import Knowledge
from pygress.explain.plugins import Cover, PluginState, covers, plugins_of
from pygress.model.backends import Address, Backend, Endpoint, FixedAddress, RegistryAddress, ServiceAddress
from pygress.model.gateway import INGRESS_GATEWAY, HostKey
from pygress.model.routes import Forward, Route, Shut

_SHUTTING = (Effect.HOST_DENIED, Effect.ROUTE_DENIED, Effect.PATH_DENIED)
_LACKS = {Code.MISSING_SERVICE: "does not exist", Code.MISSING_PORT: "has no such port"}


class Fault(Struct, frozen=True):
    kind: str  # `shut`, `no-endpoints`, or a diagnostic's code
    text: str


class Hosts:
    """Good for one request, since it keeps what it has gathered."""

    def __init__(self, state: State) -> None:
        self._state, self._model = state, state.model
        self._hosts = state.model.hosts.values
        self._knowledge = Knowledge(state.diagnostics)

    def found_by(self, search: Search) -> list[HostKey]:
        keys = sorted(self._hosts)
        if not search.text:
            return keys
        found = [key for key in keys if search.finds_host(key.name) or self._mentions(key, search)]
        found.sort(key=lambda key: key.name != search.host)
        return found or [key for key in keys if search.falls_to(key.name)]

    def owners(self, key: HostKey) -> set[Ref]:
        """With the Ingresses that name the host but have no route there."""
        claimants = self._claimants.get(key.name, ()) if key.gateway == INGRESS_GATEWAY else ()
        return self._served(key).union(claimants)

    def left_out(self, key: HostKey) -> list[Ref]:
        return sorted(self.owners(key) - self._served(key))

    def causes_of_absence(self, keys: list[HostKey], ingress: Ref) -> list[str]:
        own = [each.message for each in self._knowledge.about(ingress) if each.severity is not Severity.INFO]
        shut = [fault.text for key in keys for fault in self.faults(key) if fault.kind == "shut"]
        services = (self._claimants.get(key.name, {}).get(ingress, ()) for key in keys)
        idle = [ref for refs in services for ref in sorted(refs) if not self._has_endpoints(ref)]
        return own or shut or [f"{service} has no ready endpoints" for service in idle]

    def shut_reason(self, key: HostKey, route: Route) -> str | None:
        if isinstance(route.action, Shut):
            return route.action.reason
        return next((cover.problem for cover in self._broken_plugins(key, route)), None)

    def faults(self, key: HostKey) -> list[Fault]:
        faults = [fault for route in self._hosts[key].routes for fault in self._route_faults(key, route)]
        if not any(fault.kind == "shut" for fault in faults):  # a proxy's refusal is not in the model
            own = (each for ref in sorted(self._served(key)) for each in self._knowledge.about(ref))
            faults += (Fault(each.code, each.message) for each in own if each.code is Code.PROXY_REJECTED)
        return list(dict.fromkeys(faults))

    def diagnostics(self, key: HostKey) -> set[Diagnostic]:
        """Those of its objects, and where a route is shut, of the settings that may have shut it."""
        found = {each for ref in self._objects(key) for each in self._knowledge.about(ref)}
        is_shut = any(self.shut_reason(key, route) for route in self._hosts[key].routes)
        if is_shut and not any(each.severity is Severity.ERROR for each in found):
            found.update(self._shutting_settings)
        return found

    def diagnostics_found_by(self, search: Search) -> set[Diagnostic]:
        """All of a host that is named, but of a Service only those of the Ingresses that use it."""
        keys = [key for key in self._hosts if search.host and search.finds_host(key.name)]
        keys = keys or [key for key in self._hosts if search.falls_to(key.name)]
        claims = (claim for claimants in self._claimants.values() for claim in claimants.items())
        users = [ingress for ingress, services in claims if search.finds_object(services)]
        # A host whose Ingresses are all refused is not in the model.
        users += (ref for name, refs in self._claimants.items() if name == search.host for ref in refs)
        found = {each for key in keys for each in self.diagnostics(key)}
        return found.union(*(self._knowledge.about(ingress) for ingress in users))

    def endpoints(self, address: Address) -> tuple[Endpoint, ...]:
        if isinstance(address, FixedAddress):
            return address.endpoints
        return self._model.endpoints.values.get(address, ())

    def backend_fault(self, address: Address) -> Fault | None:
        if self.endpoints(address):
            return None
        if isinstance(address, ServiceAddress) and (code := self._state.inventory.lack_of(address)):
            return Fault(code, f"Service {address} {_LACKS[code]}")
        return Fault("no-endpoints", f"{address} has no ready endpoints")

    def _broken_plugins(self, key: HostKey, route: Route) -> Iterator[Cover]:
        found = covers(plugins_of(self._model, key.gateway), key.name, route, self._knowledge)
        return (cover for cover in found if cover.state is PluginState.SHUTS)

    def _route_faults(self, key: HostKey, route: Route) -> Iterator[Fault]:
        if reason := self.shut_reason(key, route):
            yield Fault("shut", reason)
        elif isinstance(route.action, Forward):
            yield from filter(None, (self.backend_fault(each.address) for each in route.action.backends()))

    def _has_endpoints(self, service: Ref) -> bool:
        return any(
            endpoints and isinstance(at, ServiceAddress) and (at.namespace, at.name) == service[1:]
            for at, endpoints in self._model.endpoints.values.items()
        )

    def _mentions(self, key: HostKey, search: Search) -> bool:
        host = self._hosts[key]
        texts = [match.path.value.lower() for route in host.routes for match in route.matches]
        texts += (str(each.address) for each in host.backends() if isinstance(each.address, RegistryAddress))
        return any(search.text in text for text in texts) or search.finds_object(self._objects(key))

    def _served(self, key: HostKey) -> set[Ref]:
        served: set[Ref] = set()
        claimants = self._claimants.get(key.name, {})
        for route in self._hosts[key].routes:
            # Of the others whose path it answers, a weighted canary has a share in it.
            services = _services(route.backends())
            served.update(ref for ref in route.origin.others if claimants.get(ref, set()) & services)
            served.update(filter(None, [route.origin.ref]))
        return served

    def _objects(self, key: HostKey) -> set[Ref]:
        objects = _services(self._hosts[key].backends())
        objects.update(route.origin.ref for route in self._hosts[key].routes if route.origin.ref)
        if key.gateway == INGRESS_GATEWAY:
            for claimant, backends in self._claimants.get(key.name, {}).items():
                objects |= {claimant, *backends}
        server = self._model.server_of(key)
        if server and server.tls and server.tls.certificate:
            objects.add(server.tls.certificate.secret)
        return objects

    @cached_property
    def _claimants(self) -> dict[str, dict[Ref, set[Ref]]]:
        return self._state.inventory.claimants()

    @cached_property
    def _shutting_settings(self) -> list[Diagnostic]:
        routes = self._model.attachments.values
        return [
            each for each in self._state.diagnostics() if each.effect in _SHUTTING and each.ref not in routes
        ]


def _services(backends: Iterable[Backend]) -> set[Ref]:
    addresses = (backend.address for backend in backends)
    return {Ref("Service", at.namespace, at.name) for at in addresses if isinstance(at, ServiceAddress)}
