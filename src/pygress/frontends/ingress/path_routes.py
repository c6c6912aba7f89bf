"""The routes of one path, in the order in which nginx would decide."""

from collections.abc import Callable

from msgspec import structs

from pygress.frontends.annotations.configmap.defaults import ACME_PATH
from pygress.frontends.ingress import canary, destinations, rpc
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import Entry, PathRule
from pygress.frontends.ingress.error_backends import error_pages, fallback_headers
from pygress.frontends.ingress.rewriting import rewritten, rewritten_unmatched, with_headers
from pygress.frontends.ingress.snippet_routes import path_variants, with_auth_headers
from pygress.frontends.policies.guarding import GuardContext, GuardedPath, Unguardable, guards_of
from pygress.frontends.policies.route_facts import may_need_facts, with_facts
from pygress.frontends.resolve import variables
from pygress.frontends.resolve.patterns import has_regex_syntax
from pygress.model.guards import BodyLimit
from pygress.model.headers import HeaderEdits
from pygress.model.matching import PLAIN_HTTP
from pygress.model.paths import rule_path
from pygress.model.policies import Captures, Cors, Telemetry
from pygress.model.policy import Policy
from pygress.model.routes import (
    ANY_HOST,
    Action,
    Destination,
    Forward,
    Origin,
    Redirect,
    Respond,
    Route,
    RouteFacts,
    Shut,
)
from pygress.model.text import Source, Variable
from pygress.objects.ingress import ServiceBackend

# A redirect is decided before any guard, and has no backend for the other policies to act on.
_ON_REDIRECTS = (BodyLimit, Captures, Cors, Telemetry)


def path_routes(
    path_rule: PathRule, canaries: list[Entry], context: HostContext, role: str = ""
) -> list[Route]:
    routes = _routes(path_rule, canaries, context, role)
    if not context.defaults.wants_route_facts:
        return routes
    named = facts_of(path_rule.entry)
    namespace, ingress, service, port, path = (named[name] for name in variables.ROUTE_FACTS)
    facts = RouteFacts(namespace, ingress, service, port, path, bool(canaries))
    return [structs.replace(route, origin=structs.replace(route.origin, facts=facts)) for route in routes]


def _routes(path_rule: PathRule, canaries: list[Entry], context: HostContext, role: str) -> list[Route]:
    entry = path_rule.entry
    origin = Origin(entry.ingress.ref, entry.field, role, path=entry.path)
    try:
        if reason := entry.ingress.shut or path_rule.problem:
            return [Route(origin, (path_rule.match,), Shut(reason))]
        route = Route(origin, (path_rule.match,), _action(entry, context), _policies(entry, context))
    except (destinations.NoBackend, Unguardable) as problem:
        return [Route(origin, (path_rule.match,), Shut(str(problem)))]
    route = with_headers(route, fallback_headers(entry, route.action, context))
    snippets = entry.ingress.behaviour.snippets
    route = with_auth_headers(route, snippets.auth_headers) if snippets.auth_headers else route
    routes = []
    for variant, goes_on in (
        path_variants(route, snippets.path, path_rule.pattern) if snippets.path else [(route, True)]
    ):
        if goes_on and not role:
            variant = rewritten(variant, path_rule)
        elif goes_on and context.host != ANY_HOST:
            variant = rewritten_unmatched(variant, entry)
        if isinstance(variant.action, Redirect):
            routes.append(as_redirect(variant, variant.action))
        else:
            answered = not (goes_on or isinstance(variant.action, Forward))
            routes += [] if answered else _to_https(variant, entry, context)
            routes += _served(variant, entry, canaries, context)
    routes = [with_facts(route, facts_of(entry)) if may_need_facts(route) else route for route in routes]
    routes = rpc.bridged(routes, entry, context)
    if (
        path_rule.pattern and entry.path.startswith(ACME_PATH) and "|" not in entry.path
    ):  # `|` adds other paths
        return [structs.replace(route, acme_regex=True) for route in routes]
    return routes


def as_redirect(route: Route, redirect: Redirect) -> Route:
    kept = tuple(policy for policy in route.policies if isinstance(policy, _ON_REDIRECTS))
    edits = route.policy(HeaderEdits) or HeaderEdits()
    return with_headers(
        Route(route.origin, route.matches, redirect, kept), HeaderEdits(response=edits.response)
    )


def facts_of(entry: Entry) -> dict[str, str]:
    service = entry.backend if isinstance(entry.backend, ServiceBackend) else None
    return {
        "namespace": entry.ingress.ref.namespace,
        "ingress_name": entry.ingress.ref.name,
        "service_name": rule_path(service.name) if service else "",
        "service_port": rule_path(str(service.port)) if service else "",
        "location_path": rule_path(entry.path),
    }


def _action(entry: Entry, context: HostContext) -> Action:
    behaviour = entry.ingress.behaviour
    if behaviour.redirects.everything:
        return behaviour.redirects.everything
    if entry.backend is None:
        backend = destinations.gateway_default_backend(context)
        return Forward((Destination(backend),)) if backend else Respond(404)
    own = destinations.destinations_of(entry, behaviour.upstream, behaviour.balancing.balancer, context)
    return Forward(destinations.with_fallback(own, entry, context))


def _policies(entry: Entry, context: HostContext) -> tuple[Policy, ...]:
    behaviour = entry.ingress.behaviour
    affinity = behaviour.balancing.affinity
    if affinity and not affinity.path:
        is_plain = not has_regex_syntax(entry.path.replace(".", "")) and ";" not in entry.path
        affinity = structs.replace(affinity, path=rule_path(entry.path) if is_plain else "/")
    stickiness = (affinity, behaviour.balancing.hashing, behaviour.balancing.mcp_session)
    path = GuardedPath(entry.ingress.ref, entry.path, entry.key[0])
    around = GuardContext(context.host, context.defaults, context.lookup, context.diagnostics)
    extra = (*guards_of(behaviour, path, around), *stickiness, error_pages(entry, context))
    return behaviour.policies + tuple(filter(None, (*extra, behaviour.headers)))


def _to_https(route: Route, entry: Entry, context: HostContext) -> list[Route]:
    redirects = entry.ingress.behaviour.redirects
    wanted = redirects.to_https or (redirects.to_https_if_tls and context.has_tls)
    if not wanted or entry.path.startswith(context.defaults.paths_without_https):
        return []
    port = (f":{context.lookup.listeners.https.public_port}",) if redirects.names_port else ()
    uri = variables.REQUEST_URI if redirects.keeps_slash else Variable(Source.TRIMMED_REQUEST_URI)
    redirect = Redirect(context.defaults.redirect_status, ("https://", variables.HOST, *port, uri))
    kept = tuple(policy for policy in route.policies if isinstance(policy, BodyLimit | Cors | Telemetry))
    origin = structs.replace(route.origin, role="redirect to HTTPS")
    plain = Route(origin, route.matches, redirect, kept).narrowed(PLAIN_HTTP)
    edits = route.policy(HeaderEdits) if entry.ingress.dialect.nginx_semantics else None
    return [with_headers(plain, HeaderEdits(response=edits.response)) if edits else plain]


def _served(route: Route, entry: Entry, canaries: list[Entry], context: HostContext) -> list[Route]:
    behaviour = entry.ingress.behaviour
    if canaries and not entry.ingress.dialect.nginx_semantics:
        route = _each_destination(route, lambda own: structs.replace(own, headers=behaviour.backend_headers))
    else:
        route = with_headers(route, behaviour.backend_headers)
    routes = [route]
    if canaries:
        routes = [
            _on_behalf_of(entry, _hoisted(split)) for split in canary.split(route, entry, canaries, context)
        ]
    if behaviour.upstream.tls_follows_client:
        return [
            variant
            for route in routes
            for variant in (_each_destination(route, _plain).narrowed(PLAIN_HTTP), route)
        ]
    return routes


def _on_behalf_of(entry: Entry, route: Route) -> Route:
    if route.origin.ref == entry.ingress.ref:
        return route
    return structs.replace(route, origin=structs.replace(route.origin, primary=entry.ingress.ref))


def _each_destination(route: Route, change: Callable[[Destination], Destination]) -> Route:
    if not isinstance(route.action, Forward):
        return route
    return structs.replace(route, action=Forward(tuple(map(change, route.action.destinations))))


def _plain(destination: Destination) -> Destination:
    return destination.with_backend(tls=None)


def _hoisted(route: Route) -> Route:
    """A lone destination's headers become the route's."""
    if not isinstance(route.action, Forward) or len(route.action.destinations) > 1:
        return route
    (only,) = route.action.destinations
    return with_headers(structs.replace(route, action=Forward((Destination(only.target),))), only.headers)
