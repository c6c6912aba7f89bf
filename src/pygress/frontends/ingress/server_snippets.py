"""Which server snippet a host gets, and whether its paths' snippets can work there."""

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.annotations.snippets.reading import Snippets
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.frontends.ingress.snippet_routes import host_routes, inherit
from pygress.frontends.policies.route_facts import with_facts
from pygress.frontends.resolve.variables import ROUTE_FACTS
from pygress.model.matching import EVERYTHING
from pygress.model.routes import Origin, Respond, Route

_NO_FACTS = dict.fromkeys(ROUTE_FACTS, "")
_ANNOTATIONS = ("metadata", "annotations")


def settle_snippets(ingresses: list[ParsedIngress], context: HostContext) -> list[ParsedIngress]:
    """The same Ingresses, oldest first, but shut where a snippet cannot do here what it would in nginx."""
    if not any(each.behaviour.snippets.host or each.behaviour.snippets.path for each in ingresses):
        return ingresses
    first = _owner(ingresses)
    return [_settled(ingress, first, ingresses, context) for ingress in ingresses]


def with_server_snippets(
    routes: list[Route],
    last_resort: list[Route],
    ingresses: list[ParsedIngress],
    shared: Snippets,
    context: HostContext,
) -> tuple[list[Route], list[Route]]:
    owner = _owner(ingresses)
    for snippet, ref in (
        (shared.every_host, context.lookup.options.config_map),
        (owner.behaviour.snippets.host, owner.ref) if owner else (None, None),
    ):
        if snippet:
            origin = Origin(ref, role="server-snippet")
            if context.dialect.nginx_semantics and not last_resort:  # the snippet also covers the 404
                last_resort = [Route(origin, (EVERYTHING,), Respond(404))]
            routes = host_routes(routes, last_resort, snippet, origin, context.diagnostics)
            last_resort = [inherit(route, snippet) for route in last_resort]
            routes, last_resort = (
                [with_facts(route, _NO_FACTS) for route in part] for part in (routes, last_resort)
            )
    return routes, last_resort


def _owner(ingresses: list[ParsedIngress]) -> ParsedIngress | None:
    return next((ingress for ingress in ingresses if ingress.behaviour.snippets.host), None)


def _settled(
    ingress: ParsedIngress, owner: ParsedIngress | None, ingresses: list[ParsedIngress], context: HostContext
) -> ParsedIngress:
    own = ingress.behaviour.snippets
    if own.host and owner and own.host != owner.behaviour.snippets.host:
        code, shuts = Code.HOST_CONFLICT, own.host.may_refuse()
        message = f"{owner.ref} has already set the server-snippet of {context.host}"
    elif (
        own.path
        and own.path.matches_again()
        and (owner or own.every_host or not _has_one_route(ingress, ingresses, context.host))
    ):
        code, shuts = Code.UNSUPPORTED_SNIPPET, True
        message = "configuration-snippet has a rewrite without `break`, whose result another path could take"
    else:
        return ingress
    waived = ingress.ref.qualified_name in context.lookup.options.snippet_waivers
    effect = Effect.SUPERSEDED if not shuts else Effect.NOT_ENFORCED if waived else Effect.ROUTE_DENIED
    context.diagnostics.append(Diagnostic(code, ingress.ref, _ANNOTATIONS, message, effect))
    if effect is Effect.ROUTE_DENIED:
        return structs.replace(ingress, shut=message)
    dropped = structs.replace(own, path=None) if code is Code.UNSUPPORTED_SNIPPET else own
    return structs.replace(ingress, behaviour=structs.replace(ingress.behaviour, snippets=dropped))


def _has_one_route(own: ParsedIngress, ingresses: list[ParsedIngress], host: str) -> bool:
    """Other tenants' paths do not count, or adding one would shut this Ingress."""
    rules = (
        rule
        for item in ingresses
        if item.tenant == own.tenant
        for rule, name in zip(item.source.rules, item.rule_hosts, strict=True)
        if name == host
    )
    paths = [(path.path or "/", path.path_type == "Exact") for rule in rules for path in rule.paths]
    return paths == [("/", False)]
