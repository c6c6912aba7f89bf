"""What belongs to no host: the listeners' filters, relayed ports, and the gateway's own settings."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.model.backends import Backend
from pygress.model.gateway import Listener, ListenerProtocol
from pygress.model.routes import ANY_HOST
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy.profile import COMPANION_CLUSTER
from pygress.outputs.istio import filters, names, patches, scripts, servers
from pygress.outputs.istio.objects import VIRTUAL_SERVICE, IstioObject, Json
from pygress.outputs.istio.rendered import Rendered
from pygress.outputs.istio.served import IstioGateway
from pygress.outputs.istio.target import Target
from pygress.outputs.istio.upstreams import upstream

# Settings of listeners, which are Istio's and may serve other teams too: what to set there instead.
# None stands for a setting that is carried over.
SETTINGS: dict[str, str | None] = {
    "default_certificate": None,
    "tls": None,
    "runs_plugins": None,
    "plugins_only_for": None,  # set only for the Gateway API, which istiod serves itself
    "forwarding": "gatewayTopology beside it, which decides whose address the lists and limits see",
    "clients": "an EnvoyFilter on the connection manager",
    "upstreams": "a DestinationRule's connectionPool",
    "compression": "an EnvoyFilter with Envoy's compressor",
    "tracing": "a Telemetry resource",
    "generates_request_id": "proxyHeaders.requestId",
    "access_log": "a Telemetry resource",
    "log_format": "the mesh's accessLogFormat",
    "nginx_metrics": "Istio's own metrics",
}


def render(gateway: IstioGateway, listeners: Iterable[Listener], target: Target) -> Rendered:
    """Of `listeners`, which are those of our own proxies, the relayed ports are carried over."""
    relays = {listener: listener.relay.backend for listener in listeners if listener.relay}
    served = {listener: backend for listener, backend in relays.items() if not _obstacle(listener, gateway)}
    shared_patches = list(_patches(gateway, target))
    common = patches.envoy_filter(names.label("filters", target.selector), shared_patches, target)
    objects = (
        common,
        servers.http_gateway(gateway, target),
        *(obj for listener in served for obj in _relay(listener.port, served[listener], target)),
    )
    return Rendered(objects, tuple(_differences(gateway, relays)), frozenset(served.values()))


def _patches(gateway: IstioGateway, target: Target) -> Iterator[Json]:
    yield from map(patches.add_http_filter, filters.http_filters())
    yield from map(patches.add_extension, filters.extensions())
    yield from scripts.placements(gateway, target)
    # Browsers reuse a connection for every name on its certificate. Istio answers 404; on 421 they reconnect.
    misdirected = {"match": {"prefix": "/"}, "direct_response": {"status": 421}}
    for port_name in servers.PORT_NAMES.values():
        yield patches.remove_virtual_host(port_name, f"blackhole:{gateway.listeners.https.port}")
        yield patches.add_virtual_host(
            port_name, {"name": "pygress-misdirected", "domains": ["*"], "routes": [misdirected]}
        )
    if target.companion_socket:
        endpoint = {"endpoint": {"address": {"pipe": {"path": target.companion_socket}}}}
        assignment = {"cluster_name": COMPANION_CLUSTER, "endpoints": [{"lb_endpoints": [endpoint]}]}
        yield patches.add_cluster(
            {"name": COMPANION_CLUSTER, "connect_timeout": "5s", "load_assignment": assignment}
        )


def _relay(port: int, backend: Backend, target: Target) -> tuple[IstioObject, IstioObject]:
    name = names.label(f"port-{port}", "tcp", target.selector)
    route = {"route": [{"destination": upstream(backend, target).destination()}]}
    spec = {"hosts": [ANY_HOST], "gateways": [name], "exportTo": ["."], "tcp": [route]}
    server = servers.server([ANY_HOST], port, "TCP", "tcp")
    return servers.gateway_object(name, [server], target), IstioObject(VIRTUAL_SERVICE, name, spec)


def _obstacle(listener: Listener, gateway: IstioGateway) -> str:
    if listener.protocol is ListenerProtocol.UDP:
        return "Istio does not relay UDP"
    if listener.expects_proxy_protocol:
        return "Istio takes the PROXY protocol on all of a gateway's ports or on none"
    return (
        "it is the Istio gateway's own" if any(listener.port == own.port for own in gateway.listeners) else ""
    )


def _differences(gateway: IstioGateway, relays: Iterable[Listener]) -> Iterator[Diagnostic]:
    for listener in relays:
        if obstacle := _obstacle(listener, gateway):
            place, message = ("data", str(listener.port)), f"port {listener.port}: {obstacle}"
            yield Diagnostic(Code.ISTIO_UNSUPPORTED, listener.origin, place, message, Effect.NOT_SERVED)
    plain = structs.asdict(GatewaySettings())
    for name, value in structs.asdict(gateway.settings).items():
        if value != plain[name] and (instead := SETTINGS.get(name, "Istio's own means")):
            message = (
                f"the gateway-wide setting for {name.replace('_', ' ')} does not reach Istio; use {instead}"
            )
            yield Diagnostic(Code.ISTIO_UNSUPPORTED, None, (), message, Effect.IGNORED)
