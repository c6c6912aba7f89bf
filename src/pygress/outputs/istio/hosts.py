"""A host as a VirtualService, a Gateway for its certificate, and what it shares with other hosts."""

from collections.abc import Iterator

from msgspec import structs

from pygress.diagnostics import Diagnostic
from pygress.model.matching import EVERYTHING
from pygress.model.routes import ANY_HOST, Forward, Origin, Route, Shut
from pygress.model.settings import GatewaySettings
from pygress.outputs.istio import servers, upstreams
from pygress.outputs.istio.adapting import Surroundings, adapt
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.objects import VIRTUAL_SERVICE, IstioObject, Json, present
from pygress.outputs.istio.rendered import Rendered
from pygress.outputs.istio.routes import RouteTable
from pygress.outputs.istio.served import ServedHost
from pygress.outputs.istio.target import Target


def render(host: ServedHost, around: Surroundings, target: Target) -> Rendered | None:
    gateway = around.gateway
    if host.name == ANY_HOST and not _is_wanted(host, gateway.settings):
        return None
    adapted, diagnostics = adapt(host, around, target)
    if adapted is None:
        return Rendered(diagnostics=diagnostics)
    host = adapted
    # A request for this host on a wildcard's connection must meet this host's guards, not those routes.
    shared = [servers.tls_gateway_name(wildcard, target) for wildcard in around.wildcards]
    table = RouteTable(host, gateway, shared, target)
    own = servers.tls_gateway(host, table.scripts, gateway, target)
    gateways = [own] if own else []
    spec = present(
        hosts=servers.spellings(host.name),
        gateways=[servers.http_gateway_name(target), *(each.name for each in gateways), *shared],
        exportTo=["."],
        http=table.routes,
        tls=_passthrough(host, gateway.listeners.https.port, target),
    )
    return Rendered(
        (*gateways, IstioObject(VIRTUAL_SERVICE, servers.object_name(host.name, target), spec)),
        diagnostics,
        frozenset(host.backends()),
        frozenset(_copies(host, gateway.settings, target)),
        tuple(table.completions.values()),
        tuple(table.rate_limits),
    )


def render_shut(name: str, fault: Diagnostic, around: Surroundings, target: Target) -> Rendered | None:
    """For a host that could not be rendered. Left out, its requests would go to a wildcard."""
    host = ServedHost(name, (Route(Origin(None), (EVERYTHING,), Shut(fault.message)),))
    rendered = render(host, around, target) or Rendered()
    return structs.replace(rendered, diagnostics=(fault,))


def _is_wanted(fallback: ServedHost, settings: GatewaySettings) -> bool:
    """The gateway may be shared, so unknown names are claimed only to do something with them."""
    return servers.credential(fallback, settings) is not None or any(
        isinstance(route.action, Forward | Shut) or (route.origin.ref and route.origin.ref.kind == "Ingress")
        for route in fallback.routes
    )


def _passthrough(host: ServedHost, port: int, target: Target) -> list[Json]:
    if host.relay is None:
        return []
    destination = upstreams.upstream(host.relay.backend, target).destination()
    return [
        {
            "match": [{"sniHosts": [host.name], "port": port}],
            "route": [{"destination": destination}],
        }
    ]


def _copies(host: ServedHost, settings: GatewaySettings, target: Target) -> Iterator[Credential]:
    used = (
        servers.credential(host, settings),
        *(upstreams.credential(backend.tls) for backend in host.backends()),
    )
    return (secret for secret in used if secret and target.copies_secrets and secret.needs_copy(target))
