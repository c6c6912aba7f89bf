"""What belongs to no host: the listeners' filters, relayed ports, and the gateway's own settings."""

from collections.abc import Iterator

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.model.gateway import Gateway, PortForward
from pygress.model.routes import ANY_HOST
from pygress.outputs.envoy.profile import COMPANION_CLUSTER
from pygress.outputs.istio import filters, names, patches, servers
from pygress.outputs.istio.objects import VIRTUAL_SERVICE, IstioObject, Json
from pygress.outputs.istio.rendered import Rendered
from pygress.outputs.istio.target import Target
from pygress.outputs.istio.upstreams import upstream

# Settings of listeners, which are Istio's and may serve other teams too: what to set there instead.
# None stands for a setting that is carried over.
SETTINGS: dict[str, str | None] = {
    "default_certificate": None,
    "tls": None,
    "ports": None,
    "runs_plugins": None,
    "forwarding": "gatewayTopology, which also decides whose address the lists and limits see",
    "clients": "an EnvoyFilter on the connection manager",
    "upstreams": "a DestinationRule's connectionPool",
    "compression": "an EnvoyFilter with Envoy's compressor",
    "tracing": "a Telemetry resource",
    "generates_request_id": "proxyHeaders.requestId",
    "access_log": "a Telemetry resource",
}


def render(gateway: Gateway, target: Target) -> Rendered:
    relayed = [forward for forward in gateway.ports if not _obstacle(forward, target)]
    common = patches.envoy_filter(names.label("filters", target.selector), list(_patches(target)), target)
    objects = (common, *(obj for forward in relayed for obj in _relay(forward, target)))
    return Rendered(
        objects, tuple(_differences(gateway, target)), frozenset(each.backend for each in relayed)
    )


def _patches(target: Target) -> Iterator[Json]:
    yield from map(patches.add_http_filter, filters.http_filters())
    yield from map(patches.add_extension, filters.scripts())
    yield patches.merge_route(filters.ODD_PATHS, filters.cleaner_route())
    # Browsers reuse a connection for every name on its certificate. Istio answers 404; on 421 they reconnect.
    misdirected = {"match": {"prefix": "/"}, "direct_response": {"status": 421}}
    yield patches.remove_virtual_host(servers.NAMED_HTTPS, f"blackhole:{target.https_port}")
    yield patches.add_virtual_host(
        servers.NAMED_HTTPS, {"name": "pygress-misdirected", "domains": ["*"], "routes": [misdirected]}
    )
    if target.companion_socket:
        endpoint = {"endpoint": {"address": {"pipe": {"path": target.companion_socket}}}}
        assignment = {"cluster_name": COMPANION_CLUSTER, "endpoints": [{"lb_endpoints": [endpoint]}]}
        yield patches.add_cluster(
            {"name": COMPANION_CLUSTER, "connect_timeout": "5s", "load_assignment": assignment}
        )


def _relay(forward: PortForward, target: Target) -> tuple[IstioObject, IstioObject]:
    name = names.label(f"port-{forward.port}", "tcp", target.selector)
    route = {"route": [{"destination": upstream(forward.backend, target).destination()}]}
    spec = {"hosts": [ANY_HOST], "gateways": [name], "exportTo": ["."], "tcp": [route]}
    server = servers.server(ANY_HOST, forward.port, "TCP", "tcp")
    return servers.gateway_object(name, [server], target), IstioObject(VIRTUAL_SERVICE, name, spec)


def _obstacle(forward: PortForward, target: Target) -> str:
    if forward.udp:
        return "Istio does not relay UDP"
    if forward.expects_proxy_protocol:
        return "Istio takes the PROXY protocol on all of a gateway's ports or on none"
    return "it is the Istio gateway's own" if forward.port in (target.http_port, target.https_port) else ""


def _differences(gateway: Gateway, target: Target) -> Iterator[Diagnostic]:
    for forward in gateway.ports:
        if obstacle := _obstacle(forward, target):
            place, message = ("data", str(forward.port)), f"port {forward.port}: {obstacle}"
            yield Diagnostic(Code.ISTIO_UNSUPPORTED, forward.origin, place, message, Effect.NOT_SERVED)
    plain = structs.asdict(Gateway())
    for name, value in structs.asdict(gateway).items():
        if value != plain[name] and (instead := SETTINGS.get(name, "Istio's own means")):
            message = (
                f"the gateway-wide setting for {name.replace('_', ' ')} does not reach Istio; use {instead}"
            )
            yield Diagnostic(Code.ISTIO_UNSUPPORTED, None, (), message, Effect.IGNORED)
