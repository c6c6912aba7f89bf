"""From the name of a Service, or of a registry's service, to an address; and from there to endpoints."""

from collections.abc import Iterable

from msgspec import Struct, structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref, quoted
from pygress.frontends.resolve.domains import domain
from pygress.frontends.resolve.lookup import Lookup, RegistryEntry
from pygress.frontends.resolve.loopback import LoopbackRefused, fixed_address, is_loopback
from pygress.model.backends import (
    Address,
    Backend,
    Endpoint,
    FixedAddress,
    Protocol,
    RegistryAddress,
    ServiceAddress,
    is_ip,
)
from pygress.model.tls import BackendTls
from pygress.objects.clusters import cluster_of, in_cluster
from pygress.objects.core import EndpointSet, Member, Readiness, Service, ServicePort
from pygress.objects.higress import DiscoveredService, discovered_ref

_MAX_WEIGHT = 1_000_000  # Envoy refuses endpoints whose weights add up to more than 32 bits


class ServiceName(Struct, frozen=True):
    """A Service as some object names it. A port of None is its first."""

    namespace: str
    name: str
    port: int | str | None
    named_by: Ref
    field: Field
    udp: bool = False


def resolve(
    name: ServiceName, lookup: Lookup, diagnostics: list[Diagnostic], effect: Effect, cluster_ip: bool = False
) -> Address:
    """A Service that is missing still has an address, one without endpoints."""
    service = lookup.find(Service, name.namespace, name.name)
    port = _port(service, name.port, name.udp) if service else None
    address = ServiceAddress(name.namespace, name.name, port.port if port else name.port or 80, name.udp)
    if _local_endpoints(address, port, lookup):
        return address
    if service and port and not (service.external_name or cluster_ip):
        return address
    ref = Ref("Service", name.namespace, name.name)
    if service is None and any(_port_of(each, lookup) for each in remote_addresses(address, lookup)):
        return address
    if service is None:
        message = f"Service {quoted(ref.qualified_name, 320)} does not exist"
        diagnostics.append(
            Diagnostic(Code.MISSING_SERVICE, name.named_by, name.field, message, effect, about=ref)
        )
    elif service.external_name and isinstance(address.port, int):
        problem = "is not a host name"
        if host := _dns_name(service.external_name):
            endpoint = Endpoint(host, (port and port.target_port) or address.port)
            try:
                return fixed_address(str(address), (endpoint,), lookup.may_use_loopback(ref))
            except LoopbackRefused as error:
                problem = str(error)
        message = f"{ref} has an externalName that {problem}"
        diagnostics.append(Diagnostic(Code.BAD_BACKEND, name.named_by, name.field, message, effect))
    elif port is None:
        message = f"{ref} has no port {quoted(str(name.port))}" if name.port else f"{ref} has no ports"
        diagnostics.append(Diagnostic(Code.MISSING_PORT, name.named_by, name.field, message, effect))
    elif cluster_ip and is_ip(service.cluster_ip):
        return FixedAddress(str(address), (Endpoint(service.cluster_ip, port.port),))
    return address


def registry_backend(host: str, port: int | None, lookup: Lookup) -> Backend | None:
    if (entry := lookup.registry_entry(host)) is None:
        return None
    port = port or entry.port or 80
    address: Address = RegistryAddress(host, port)
    if entry.named_endpoints:
        address = fixed_address(
            str(address), entry.named_endpoints, lookup.may_use_loopback(discovered_ref(host))
        )
    protocol = Protocol.HTTP2 if entry.protocol in ("http2", "grpc", "grpcs") else Protocol.HTTP1
    return Backend(address, protocol, BackendTls(entry.sni) if entry.protocol in ("https", "grpcs") else None)


def is_available(address: Address, lookup: Lookup) -> bool:
    if isinstance(address, RegistryAddress):
        entry = lookup.registry_entry(address.host)
        return entry is not None and entry.available
    if isinstance(address, FixedAddress):
        return True
    return any(_has_endpoints(each, lookup) for each in (address, *remote_addresses(address, lookup)))


def remote_addresses(address: ServiceAddress, lookup: Lookup) -> list[ServiceAddress]:
    """The same Service in the other clusters."""
    clusters = lookup.options.remote_clusters
    if not clusters or cluster_of(address.namespace) or _cluster_use(address, lookup) == "local":
        return []
    return [structs.replace(address, namespace=in_cluster(address.namespace, each.name)) for each in clusters]


def joined_endpoints(address: ServiceAddress, lookup: Lookup) -> tuple[Endpoint, ...]:
    own = service_endpoints(address, lookup)
    if not lookup.options.remote_clusters:
        return own
    remote = {
        each for other in remote_addresses(address, lookup) for each in service_endpoints(other, lookup)
    }
    is_standby = bool(remote) and _cluster_use(address, lookup) != "spread"
    return (*own, *(structs.replace(each, is_standby=is_standby) for each in sorted(remote.difference(own))))


def _cluster_use(address: ServiceAddress, lookup: Lookup) -> str:
    service = lookup.find(Service, address.namespace, address.name)
    return service.clusters if service else ""


def _has_endpoints(address: ServiceAddress, lookup: Lookup) -> bool:
    port = _port_of(address, lookup)
    ports = lookup.available_ports(Ref("Service", address.namespace, address.name))
    if _local_endpoints(address, port, lookup):
        return True
    return port is not None and (port.name in ports or bool(ports and (port.target_port or not port.name)))


def available_ports(sets: Iterable[EndpointSet]) -> frozenset[str]:
    return frozenset(
        m.port_name
        for endpoint_set in sets
        for m in endpoint_set.members
        if m.readiness is not Readiness.NOT_READY
    )


def service_endpoints(address: ServiceAddress, lookup: Lookup) -> tuple[Endpoint, ...]:
    """Terminating pods that still serve are the last resort, as they are for kube-proxy."""
    port = _port_of(address, lookup)
    if (local := _local_endpoints(address, port, lookup)) or port is None:
        return local
    members = [
        m
        for each in lookup.endpoint_sets(Ref("Service", address.namespace, address.name))
        for m in _members_for(port, each)
        if m.port and is_ip(m.address) and _may_lead_to(m.address, each.ref, lookup)
    ]
    for wanted in (Readiness.READY, Readiness.DRAINING):
        if endpoints := {Endpoint(m.address, m.port) for m in members if m.readiness is wanted}:
            return tuple(sorted(endpoints))
    return ()


def registry_endpoints(service: DiscoveredService, lookup: Lookup) -> tuple[Endpoint, ...]:
    weights = {
        (i.address, i.port): i.weight for i in service.instances if i.weight > 0 and 0 < i.port < 65536
    }
    return tuple(
        Endpoint(address, port, min(weight, _MAX_WEIGHT))
        for (address, port), weight in sorted(weights.items())
        if _dns_name(address) and _may_lead_to(address, service.ref, lookup)
    )


def registry_entry(service: DiscoveredService, lookup: Lookup) -> RegistryEntry:
    endpoints = registry_endpoints(service, lookup)
    named = () if all(is_ip(endpoint.address) for endpoint in endpoints) else endpoints
    return RegistryEntry(service.port, service.protocol, service.sni, bool(endpoints), named)


def _may_lead_to(address: str, named_by: Ref, lookup: Lookup) -> bool:
    return not is_loopback(address) or lookup.may_use_loopback(named_by)


def _members_for(port: ServicePort, endpoints: EndpointSet) -> list[Member]:
    """A slice written by hand may name its port otherwise than the Service, or have none."""
    named = [member for member in endpoints.members if member.port_name == port.name and member.port]
    if named:
        return named
    return [
        member if member.port and not port.name else structs.replace(member, port=port.target_port or 0)
        for member in endpoints.members
    ]


def _port_of(address: ServiceAddress, lookup: Lookup) -> ServicePort | None:
    service = lookup.find(Service, address.namespace, address.name)
    return _port(service, address.port, address.udp) if service else None


def _port(service: Service, wanted: int | str | None, udp: bool) -> ServicePort | None:
    for port in service.ports:
        if (port.protocol == "UDP") == udp and (wanted is None or wanted in (port.port, port.name)):
            return port
    for port in service.ports:  # ingress-nginx also takes the target port's number or name
        if (port.protocol == "UDP") == udp and wanted in (port.target_port, port.target_name):
            return port
    return None


def _local_endpoints(
    address: ServiceAddress, port: ServicePort | None, lookup: Lookup
) -> tuple[Endpoint, ...]:
    if not lookup.options.local_backends:
        return ()
    return tuple(
        local.endpoint
        for local in lookup.options.local_backends
        if local.name == address.name
        and local.namespace in (None, address.namespace)
        and local.port in (None, address.port, port and port.name)
    )


def _dns_name(text: str) -> str | None:
    if is_ip(text):
        return text
    try:
        return None if text.startswith("*") else domain(text)
    except ValueError:
        return None
