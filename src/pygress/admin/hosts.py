"""Hosts as the API finds and judges them: who has a part in each, and what fails there."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from pygress.admin.search import Search
from pygress.admin.state import State
from pygress.diagnostics import Code, Diagnostic, Effect, Ref, Severity
from pygress.model.backends import Address, Endpoint, FixedAddress, RegistryAddress, ServiceAddress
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
        own = [
            each.message for each in self._by_object.get(ingress, ()) if each.severity is not Severity.INFO
        ]
        shut = [fault.text for key in keys for fault in self.faults(key) if fault.kind == "shut"]
        services = (self._claimants.get(key.name, {}).get(ingress, ()) for key in keys)
        idle = [ref for refs in services for ref in sorted(refs) if not self._has_endpoints(ref)]
        return own or shut or [f"{service} has no ready endpoints" for service in idle]

    def shut_reason(self, key: HostKey, route: Route) -> str | None:
        return route.action.reason if isinstance(route.action, Shut) else None

    def faults(self, key: HostKey) -> list[Fault]:
        faults = [fault for route in self._hosts[key].routes for fault in self._route_faults(key, route)]
        if not any(fault.kind == "shut" for fault in faults):  # a proxy's refusal is not in the model
            own = (each for ref in sorted(self._served(key)) for each in self._by_object.get(ref, ()))
            faults += (Fault(each.code, each.message) for each in own if each.code is Code.PROXY_REJECTED)
        return list(dict.fromkeys(faults))

    def diagnostics(self, key: HostKey) -> set[Diagnostic]:
        """Those of its objects, and where a route is shut, of the settings that may have shut it."""
        found = {each for ref in self._objects(key) for each in self._by_object.get(ref, ())}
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
        return found.union(*(self._by_object.get(ingress, ()) for ingress in users))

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
        routes = self._hosts[key].routes
        served = {route.origin.ref for route in routes if route.origin.ref}
        # A weighted canary is a share of another's route.
        services = self._services(key)
        for claimant, backends in self._claimants.get(key.name, {}).items():
            if backends and backends <= services:
                served.add(claimant)
        return served

    def _services(self, key: HostKey) -> set[Ref]:
        addresses = (backend.address for backend in self._hosts[key].backends())
        return {Ref("Service", at.namespace, at.name) for at in addresses if isinstance(at, ServiceAddress)}

    def _objects(self, key: HostKey) -> set[Ref]:
        objects = self._services(key)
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
    def _by_object(self) -> dict[Ref | None, list[Diagnostic]]:
        by_object = defaultdict(list)
        for diagnostic in self._state.diagnostics():
            by_object[diagnostic.ref].append(diagnostic)
        return by_object

    @cached_property
    def _shutting_settings(self) -> list[Diagnostic]:
        routes = self._model.attachments.values
        others = (each for ref, found in self._by_object.items() if ref not in routes for each in found)
        return [each for each in others if each.effect in _SHUTTING]
