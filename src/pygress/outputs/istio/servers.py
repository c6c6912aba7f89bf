"""The Gateway of a host: its ports, and its certificate."""

from collections.abc import Iterator

from pygress.model.routes import ANY_HOST
from pygress.model.settings import GatewaySettings
from pygress.model.tls import TlsParameters, TlsVersion
from pygress.outputs.istio import names
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.objects import GATEWAY, IstioObject, Json, present
from pygress.outputs.istio.served import IstioGateway, ServedHost
from pygress.outputs.istio.target import Target

# The port's name on every HTTPS server but that of "*". EnvoyFilters find their route tables by it.
NAMED_HTTPS = "https-pygress"

_VERSIONS = {
    TlsVersion.V1_0: "TLSV1_0",
    TlsVersion.V1_1: "TLSV1_1",
    TlsVersion.V1_2: "TLSV1_2",
    TlsVersion.V1_3: "TLSV1_3",
}


def object_name(host: str, target: Target) -> str:
    return names.label(host, target.selector)


def tls_gateway_name(host: str, target: Target) -> str:
    """A wildcard's HTTPS server has a Gateway of its own, which the hosts below it bind to as well."""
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


def gateways(host: ServedHost, gateway: IstioGateway, target: Target) -> list[IstioObject]:
    servers = {
        object_name(host.name, target): [server(host.name, gateway.listeners.http.port, "HTTP", "http")]
    }
    if secure := _secure_server(host, gateway, target):
        servers.setdefault(tls_gateway_name(host.name, target), []).append(secure)
    return [gateway_object(name, listed, target) for name, listed in servers.items()]


def gateway_object(name: str, servers: list[Json], target: Target) -> IstioObject:
    return IstioObject(GATEWAY, name, {"selector": dict(target.selector), "servers": servers})


def server(host: str, port: int, protocol: str, port_name: str, tls: Json | None = None) -> Json:
    return present(port={"number": port, "name": port_name, "protocol": protocol}, hosts=[host], tls=tls)


def _secure_server(host: ServedHost, gateway: IstioGateway, target: Target) -> Json | None:
    if host.relay:
        return server(host.name, gateway.listeners.https.port, "TLS", "tls", {"mode": "PASSTHROUGH"})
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
    return server(
        host.name,
        gateway.listeners.https.port,
        "HTTPS",
        "https" if host.name == ANY_HOST else NAMED_HTTPS,
        tls,
    )
