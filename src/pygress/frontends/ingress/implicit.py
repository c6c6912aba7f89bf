"""Routes that no rule spells out."""

from collections.abc import Iterator

from msgspec import structs

from pygress.diagnostics import Ref
from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import PathRule, entries_of, new_entry
from pygress.frontends.ingress.host_tls import oldest_setting
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.frontends.ingress.ownership import of_owner
from pygress.frontends.ingress.path_routes import path_routes
from pygress.frontends.policies.guarding import blocked_clients, shut_reason
from pygress.frontends.resolve import variables
from pygress.frontends.resolve.dialects import NGINX
from pygress.model.headers import HeaderEdits
from pygress.model.matching import EVERYTHING, Match, PathKind, PathMatch
from pygress.model.policies import Cors
from pygress.model.routes import ANY_HOST, Origin, Redirect, Respond, Route
from pygress.objects.ingress import Ingress
from pygress.objects.tenants import tenant_of

_GATEWAY = Ref("Gateway", "", "pygress")
_HEALTH_PATH = "/healthz"
_OWN_DEFAULT = Origin(None, role="default backend")
_HEALTH = Route(
    Origin(None, role="health check"), (Match(PathMatch(PathKind.EXACT, _HEALTH_PATH)),), Respond(200)
)


def spared_health(primaries: list[ParsedIngress], is_shut: bool, context: HostContext) -> tuple[Route, ...]:
    """A balancer's check goes before what a tenant sets for the whole default host."""
    if context.host != ANY_HOST or not primaries:
        return ()
    is_covered = any(own.behaviour.client_certificates or own.behaviour.snippets.host for own in primaries)
    return (_HEALTH,) if is_shut or (is_covered and not _has_health_rule(primaries)) else ()


def host_wide_routes(primaries: list[ParsedIngress], context: HostContext) -> Iterator[Route]:
    yield from blocked_clients(context.defaults, context.lookup.options.config_map)
    if context.host == ANY_HOST and not _has_health_rule(primaries):
        yield _HEALTH
    if redirect := oldest_setting(primaries, lambda own: own.redirects.app_root, "app-root", context):
        owner = next(ingress for ingress in primaries if ingress.behaviour.redirects.app_root)
        yield Route(Origin(owner.ref, role="app-root"), (Match(PathMatch(PathKind.EXACT, "/")),), redirect)


def bare_path_redirects(path_rules: list[PathRule]) -> Iterator[Route]:
    slashed = [item for item in path_rules if item.match.path.value.endswith("/", 1)]
    paths = {item.match.path.value for item in path_rules} if slashed else set()
    for item in slashed:
        bare = item.match.path.value.removesuffix("/")
        if item.entry.ingress.dialect.redirects_bare_path and not item.pattern and bare not in paths:
            paths.add(bare)
            location = (variables.SCHEME, "://", variables.HOST, f"{bare}/")
            origin = Origin(item.entry.ingress.ref, item.entry.field, "redirect to the path with its slash")
            match = structs.replace(item.match, path=PathMatch(PathKind.EXACT, bare))
            yield Route(origin, (match,), Redirect(301, location, keep_query=True))


def takes_everything(item: PathRule) -> bool:
    narrow = item.match.conditions or item.entry.ingress.behaviour.matching.whole_regex
    return item.entry.path == "/" and not narrow and item.match.path.kind is not PathKind.EXACT


def last_resort(primaries: list[ParsedIngress], plain: Behaviour, context: HostContext) -> list[Route]:
    """nginx's implicit `/` has the annotations of the oldest Ingress, and its default backend if any."""
    entitled = primaries if context.host == ANY_HOST else of_owner(primaries)
    owner = next((ingress for ingress in entitled if ingress.source.default_backend), None)
    if context.dialect.nginx_semantics and context.host != ANY_HOST:
        owner = primaries[0]
    if owner is None and context.host == ANY_HOST:
        owner, context = _gateway_as_ingress(plain, context), structs.replace(context, has_tls=False)
    if owner is None:
        return []
    entry = new_entry(owner, ("spec", "defaultBackend"), "/", False, owner.source.default_backend)
    routes = filter(_matters, path_routes(PathRule(entry, EVERYTHING), [], context, role="default backend"))
    is_written = owner.source.rules or entry.backend
    return [route if is_written else structs.replace(route, origin=_OWN_DEFAULT) for route in routes]


def _gateway_as_ingress(plain: Behaviour, context: HostContext) -> ParsedIngress:
    """The gateway's own default route is built like any other, so that the global guards cover it."""
    source = Ingress(context.lookup.options.default_backend or _GATEWAY, None, "", {}, (), (), None)
    shut = shut_reason((*context.defaults.diagnostics, *plain.diagnostics))
    return ParsedIngress(source, tenant_of(source.ref), NGINX, plain, (), (), shut, False)


def _matters(route: Route) -> bool:
    """A plain 404 needs no route."""
    has_effect = any(policy.is_guard or isinstance(policy, HeaderEdits | Cors) for policy in route.policies)
    return has_effect or route.action != Respond(404)


def _has_health_rule(primaries: list[ParsedIngress]) -> bool:
    entries = (entry for own in primaries if not own.shut for entry in entries_of(own, ANY_HOST, []))
    return any(entry.path == _HEALTH_PATH for entry in entries)
