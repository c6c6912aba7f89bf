"""Backends as Istio sees them: a service, a port, and a subset that carries the settings."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from pygress.model.backends import (
    Address,
    Backend,
    Balancer,
    Endpoint,
    FixedAddress,
    Protocol,
    RegistryAddress,
    ServiceAddress,
    is_ip,
)
from pygress.model.tls import BackendTls
from pygress.outputs.istio import names
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.objects import (
    DESTINATION_RULE,
    SERVICE_ENTRY,
    IstioObject,
    Json,
    duration,
    present,
)
from pygress.outputs.istio.target import Target

_OWN_DOMAIN = "pygress.internal"
# An Ingress can name any host, and a ServiceEntry for a real one would hide it from other teams' routes.
_REGISTRY_DOMAINS = (".static", ".dns", ".consul", ".eureka", ".nacos", ".zookeeper")
_ONLY_HERE = ["."]

_BALANCERS: dict[Balancer, Json] = {
    Balancer.ROUND_ROBIN: {"simple": "ROUND_ROBIN"},
    Balancer.LEAST_REQUEST: {"simple": "LEAST_REQUEST"},
    Balancer.RANDOM: {"simple": "RANDOM"},
    Balancer.HASH: {"consistentHash": {"ringHash": {}}},  # each route names its own key
}
_PROTOCOLS: dict[Protocol, Json] = {
    Protocol.HTTP1: {"h2UpgradePolicy": "DO_NOT_UPGRADE"},
    Protocol.HTTP2: {"h2UpgradePolicy": "UPGRADE"},
    Protocol.RAW: {},
}


class IstioDestination(Struct, frozen=True):
    host: str
    port: int  # 0 while the Service is unknown
    subset: str

    @property
    def cluster(self) -> str:
        """What istiod calls it in Envoy."""
        return f"outbound|{self.port}|{self.subset}|{self.host}"

    def destination(self) -> Json:
        return present(host=self.host, subset=self.subset, port=present(number=self.port))


def upstream(backend: Backend, target: Target) -> IstioDestination:
    host, port = _host_and_port(backend.address, target)
    policy = _traffic_policy(backend, target)
    return IstioDestination(host, port, f"pygress-{names.digest(policy)}" if policy else "")


def destination_rule(host: str, backends: Iterable[Backend], target: Target) -> IstioObject | None:
    """Subsets without labels: each covers all endpoints, and no route's settings reach another route."""
    policies = {upstream(backend, target).subset: _traffic_policy(backend, target) for backend in backends}
    subsets = [{"name": name, "trafficPolicy": policies[name]} for name in sorted(policies) if name]
    if not subsets:
        return None
    spec = {"host": host, "exportTo": _ONLY_HERE, "subsets": subsets}
    return IstioObject(DESTINATION_RULE, names.label(host, target.selector), spec)


def service_entry(
    address: RegistryAddress | FixedAddress, endpoints: Sequence[Endpoint], target: Target
) -> IstioObject:
    host, port = _host_and_port(address, target)
    name = f"http-{port}"  # a gateway relays TCP to such a port too
    spec = {
        "hosts": [host],
        "exportTo": _ONLY_HERE,
        "ports": [{"number": port, "name": name, "protocol": "HTTP"}],
        "resolution": "STATIC" if all(is_ip(endpoint.address) for endpoint in endpoints) else "DNS",
    }
    listed = [{"address": e.address, "ports": {name: e.port}, "weight": e.weight} for e in endpoints]
    return IstioObject(
        SERVICE_ENTRY, names.label(host, port, target.selector), spec | present(endpoints=listed)
    )


def credential(tls: BackendTls | None) -> Credential | None:
    return Credential(tls.certificate, tls.authority) if tls and (tls.certificate or tls.authority) else None


def _host_and_port(address: Address, target: Target) -> tuple[str, int]:
    if isinstance(address, ServiceAddress):
        host = f"{address.name}.{address.namespace}.svc.{target.cluster_domain}"
        if isinstance(address.port, int) and names.is_dns_name(host):
            return host, address.port
        return f"{names.label(str(address))}.{_OWN_DOMAIN}", 0
    if isinstance(address, RegistryAddress):
        usable = names.is_dns_name(address.host) and address.host.endswith(_REGISTRY_DOMAINS)
        return address.host if usable else f"{names.label(address.host)}.{_OWN_DOMAIN}", address.port
    # Never the DNS name itself, which would change how the rest of the mesh reaches it.
    return f"{names.label(address.label, address.endpoints)}.{_OWN_DOMAIN}", 80


def _traffic_policy(backend: Backend, target: Target) -> Json:
    """A backend that asks for nothing is left to the mesh's own rules."""
    if backend in (Backend(backend.address), Backend(backend.address, Protocol.RAW)):
        return {}
    http = _PROTOCOLS[backend.protocol] | present(
        idleTimeout=duration(backend.idle_timeout),
        maxRequestsPerConnection=backend.max_requests_per_connection,
    )
    return present(
        loadBalancer=_BALANCERS[backend.balancer],
        connectionPool=present(tcp=present(connectTimeout=duration(backend.connect_timeout)), http=http),
        tls=backend.tls and _client_tls(backend.tls, target),
        proxyProtocol=backend.sends_proxy_protocol and {"version": "V1"},
    )


def _client_tls(tls: BackendTls, target: Target) -> Json:
    secret = credential(tls)
    return present(
        mode="MUTUAL" if tls.certificate else "SIMPLE",
        sni=tls.sni,
        credentialName=secret and secret.name(target),
        subjectAltNames=tls.authority and tls.expected_name and [tls.expected_name],
        insecureSkipVerify=tls.authority is None,
    )
