"""Gateways: one for plain HTTP, and one for each host's certificate."""

from collections.abc import Iterator

from pygress.model.backends import is_ip
from pygress.model.routes import ANY_HOST
from pygress.model.settings import GatewaySettings
from pygress.model.tls import TlsParameters, TlsVersion
from pygress.outputs.istio import names
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.filters import Scripts
from pygress.outputs.istio.objects import GATEWAY, IstioObject, Json, present
from pygress.outputs.istio.served import IstioGateway, ServedHost
from pygress.outputs.istio.target import Target

# The names of HTTPS ports, by which EnvoyFilters find the route tables of a whole class of servers.
PORT_NAMES = {
    Scripts.NONE: "https-pygress",
    Scripts.FIRST: "https-pygress-lua",
    Scripts.ALL: "https-pygress-all",
}
_FALLBACK = "https-pygress-any"  # for the host "*"
SCRIPTS_BY_PORT_NAME = {name: held for held, name in PORT_NAMES.items() if held} | {_FALLBACK: Scripts.ALL}

_VERSIONS = {
    TlsVersion.V1_0: "TLSV1_0",
    TlsVersion.V1_1: "TLSV1_1",
    TlsVersion.V1_2: "TLSV1_2",
    TlsVersion.V1_3: "TLSV1_3",
}


def object_name(host: str, target: Target) -> str:
    return names.label(host, target.selector)


def tls_gateway_name(host: str, target: Target) -> str:
    """The hosts below a wildcard bind to its Gateway as well."""
    return names.label(f"{host}-tls", "tls", target.selector) if host[0] == "*" else object_name(host, target)


def wildcards_over(name: str) -> Iterator[str]:
    """Every wildcard whose TLS connections could carry a request for this name."""
    labels = name.removeprefix("*.").split(".")
    if name != ANY_HOST:
        yield from (".".join(("*", *labels[start:])) for start in range(1, len(labels) + 1))


def credential(host: ServedHost, settings: GatewaySettings) -> Credential | None:
    """The built-in self-signed certificate is in no Secret, so Istio cannot serve it."""
    if host.relay or not (host.tls or host.name == ANY_HOST):
        return None
    certificate = (host.tls and host.tls.certificate) or settings.default_certificate
    if certificate is None or not certificate.secret.namespace:
        return None
    return Credential(certificate, host.tls.client_authority if host.tls else None)


def terminates_tls(host: ServedHost, settings: GatewaySettings, target: Target) -> bool:
    secret = credential(host, settings)
    return secret is not None and secret.is_reachable(target)


def spellings(host: str) -> list[str]:
    """Without its own entry, a name with a final dot would get past the host's guards, to the host `*`."""
    return [host] if host == ANY_HOST or is_ip(host) else [host, f"{host}."]


def http_gateway(gateway: IstioGateway, target: Target) -> IstioObject:
    """One for all hosts. It claims no name: only the VirtualServices that are bound to it do."""
    plain = server([f"./{ANY_HOST}"], gateway.listeners.http.port, "HTTP", "http")
    return gateway_object(http_gateway_name(target), [plain], target)


def http_gateway_name(target: Target) -> str:
    return names.label("http", "http", target.selector)


def tls_gateway(
    host: ServedHost, scripts: Scripts, gateway: IstioGateway, target: Target
) -> IstioObject | None:
    secure = _secure_server(host, _port_name(host.name, scripts), gateway, target)
    return gateway_object(tls_gateway_name(host.name, target), [secure], target) if secure else None


def _port_name(host: str, scripts: Scripts) -> str:
    if host == ANY_HOST:
        return _FALLBACK
    return PORT_NAMES[Scripts.ALL if host[0] == "*" else scripts]  # a wildcard carries the hosts below it


def gateway_object(name: str, servers: list[Json], target: Target) -> IstioObject:
    return IstioObject(GATEWAY, name, {"selector": dict(target.selector), "servers": servers})


def server(hosts: list[str], port: int, protocol: str, port_name: str, tls: Json | None = None) -> Json:
    return present(port={"number": port, "name": port_name, "protocol": protocol}, hosts=hosts, tls=tls)


def _secure_server(host: ServedHost, port_name: str, gateway: IstioGateway, target: Target) -> Json | None:
    if host.relay:
        return server([host.name], gateway.listeners.https.port, "TLS", "tls", {"mode": "PASSTHROUGH"})
    secret = credential(host, gateway.settings)
    if secret is None or not secret.is_reachable(target):
        return None
    settled = (host.tls.parameters if host.tls else TlsParameters()).over(gateway.settings.tls)
    tls = present(
        mode="OPTIONAL_MUTUAL" if secret.authority else "SIMPLE",  # the route decides, and can answer
        credentialName=secret.name(target),
        minProtocolVersion=settled.minimum and _VERSIONS[settled.minimum],
        maxProtocolVersion=settled.maximum and _VERSIONS[settled.maximum],
        cipherSuites=list(settled.ciphers),
    )
    return server(spellings(host.name), gateway.listeners.https.port, "HTTPS", port_name, tls)
