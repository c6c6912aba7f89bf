"""The second stage: all the Ingresses that name one host, merged."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec import Struct, structs

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.engine.memo import Stepwise
from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.annotations.configmap.defaults import ACME_PATH, Defaults
from pygress.frontends.annotations.families.client_certificates import ClientCertificates
from pygress.frontends.ingress import implicit
from pygress.frontends.ingress.automatic_tls import (
    WantedCertificate,
    implied_secret,
    provided_certificate,
    wanted_certificates,
)
from pygress.frontends.ingress.bystanders import answering_for, with_bystanders
from pygress.frontends.ingress.challenges import is_challenge, with_open_solver
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import (
    Entry,
    PathRule,
    by_age,
    entries_of,
    in_match_order,
    settle_conflicts,
)
from pygress.frontends.ingress.host_tls import host_certificate, oldest_setting
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.frontends.ingress.ownership import confine_guests, demands, of_owner, without_guests
from pygress.frontends.ingress.pairing import paired_canaries
from pygress.frontends.ingress.passthrough import passthrough_of
from pygress.frontends.ingress.path_routes import path_routes
from pygress.frontends.ingress.recall import Recall, afresh
from pygress.frontends.ingress.rewriting import with_headers
from pygress.frontends.ingress.seniority import with_elders_first
from pygress.frontends.ingress.server_snippets import settle_snippets, with_server_snippets
from pygress.frontends.ingress.shared_services import with_shared_affinity
from pygress.frontends.resolve.dialects import NGINX, Dialect
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.gateway import Relay
from pygress.model.headers import HeaderEdits
from pygress.model.matching import EVERYTHING, PLAIN_HTTP, PathKind
from pygress.model.routes import ANY_HOST, Origin, Redirect, Route, Shut
from pygress.model.tls import ServerTls, TlsParameters
from pygress.objects.core import Secret
from pygress.objects.tenants import Tenant

_PATHS_PER_STEP = 50
_INGRESSES_PER_STEP = 500


class MergedHost(Struct, frozen=True, gc=False):
    """A host before it borrows from others. Only canaries named it if it is not `claimed`."""

    dialect: Dialect
    routes: tuple[Route, ...]
    last_resort: tuple[Route, ...]  # for requests that no rule takes
    diagnostics: tuple[Diagnostic, ...]
    claimed: bool = True
    tls: ServerTls | None = None
    client_certificates: ClientCertificates | None = None
    passthrough: Relay | None = None
    hsts: str = ""
    aliases: tuple[str, ...] = ()
    www_counterpart: str = ""  # the name with or without `www.` that redirects here
    age: float | None = None
    oldest: Ref | None = None  # the Ingress whose tenant owns the host
    wanted: tuple[WantedCertificate, ...] = ()


def merge_host(
    host: str,
    claims: Iterable[ParsedIngress],
    plain: Behaviour,
    defaults: Defaults,
    lookup: Lookup,
    has_wildcard_tls: Callable[[Tenant], bool] = lambda _: False,
    recall: Recall = afresh,
) -> Stepwise[MergedHost]:
    """`plain` is the behaviour of an Ingress without annotations, for routes that no Ingress owns."""
    ingresses = by_age(claims)
    primaries = [ingress for ingress in ingresses if not ingress.behaviour.canary]
    dialect = primaries[0].dialect if primaries else NGINX
    owner = primaries[0].tenant if primaries else None
    owners = of_owner(primaries)
    has_tls = any(own.source.tls for own in owners)
    has_tls = has_tls or (dialect is NGINX and owner is not None and has_wildcard_tls(owner))
    automatic = implied_secret(owners, host, lookup)
    has_tls = has_tls or bool(automatic and lookup.find(Secret, automatic.namespace, automatic.name))
    context = HostContext(host, dialect, has_tls, defaults, lookup, [])
    diagnostics = context.diagnostics
    if owner is not None and lookup.options.exclusive_hosts:
        ingresses, primaries = list(without_guests(ingresses, owner, context)), owners
    diagnostics += _mixed_dialects(primaries, context)
    clients, primaries = _client_certificates(confine_guests(primaries, context), context)
    primaries = settle_snippets(primaries, context)
    claimed: list[Entry] = []
    for count, each in enumerate(primaries, 1):
        claimed += entries_of(each, host, diagnostics)
        if count % _INGRESSES_PER_STEP == 0:
            yield
    pauses = (None,) * (len(claimed) >= _PATHS_PER_STEP)
    kept = settle_conflicts(claimed, host, diagnostics)
    entries = with_shared_affinity([with_open_solver(entry, plain) for entry in kept])
    yield from pauses
    canaries = paired_canaries(ingresses, entries, context)
    if not primaries and host != ANY_HOST:
        return MergedHost(dialect, (), (), tuple(diagnostics), claimed=False)
    tenants = list(dict.fromkeys(ingress.tenant for ingress in primaries))
    path_rules = with_elders_first(
        in_match_order(entries, dialect, owner, diagnostics, recall), tenants, diagnostics
    )
    yield from pauses
    routes = [*implicit.host_wide_routes(primaries, context), *implicit.bare_path_redirects(path_rules)]
    routes += yield from _routes(path_rules, canaries, context, recall)
    if (rivals := claimed if len(kept) < len(claimed) else ()) or canaries:
        routes = with_bystanders(routes, kept, chain(rivals, *canaries.values()))
    last_resort = (
        []
        if any(map(implicit.takes_everything, path_rules))
        else implicit.last_resort(primaries, plain, context)
    )
    routes, last_resort = with_server_snippets(routes, last_resort, primaries, plain.snippets, context)
    passthrough = passthrough_of(primaries, entries, context)
    tls = _tls(primaries, clients, context)
    wanted = wanted_certificates(of_owner(primaries), context)
    if reason := _host_shut_reason(primaries, context):
        own = [entry for entry in entries if entry.ingress.tenant == owner and is_challenge(entry)]
        routes = yield from _routes(in_match_order(own, dialect, owner, []), {}, context, afresh)
        routes.append(answering_for(_shut(reason, diagnostics), (each.ref for each in ingresses)))
        last_resort, clients, passthrough = [], None, None
    oldest_aliases = oldest_setting(primaries, lambda behaviour: behaviour.names.aliases, "aliases", context)
    return MergedHost(
        dialect,
        implicit.spared_health(primaries, bool(reason), context) + checked(routes, clients),
        checked(last_resort, clients),
        tuple(diagnostics),
        tls=tls,
        client_certificates=clients,
        passthrough=passthrough,
        hsts=defaults.hsts
        if (dialect.hsts if defaults.hsts_enabled is None else defaults.hsts_enabled)
        else "",
        aliases=oldest_aliases or (),
        www_counterpart=_www_counterpart(host)
        if any(ingress.behaviour.names.redirects_www for ingress in primaries)
        else "",
        age=primaries[0].source.created if primaries else None,
        oldest=primaries[0].ref if primaries else None,
        wanted=wanted,
    )


def shut_host(dialect: Dialect, reason: str, diagnostics: tuple[Diagnostic, ...]) -> MergedHost:
    return MergedHost(dialect, (_shut(reason, diagnostics),), (), diagnostics)


def _shut(reason: str, diagnostics: Iterable[Diagnostic]) -> Route:
    culprit = next(
        (diagnostic.ref for diagnostic in diagnostics if diagnostic.effect is Effect.HOST_DENIED), None
    )
    return Route(Origin(culprit), (EVERYTHING,), Shut(reason))


def _routes(
    path_rules: list[PathRule], canaries: dict[object, list[Entry]], context: HostContext, recall: Recall
) -> Stepwise[list[Route]]:
    """A guest's `tls` redirects only its own paths to HTTPS."""

    def routes_of(
        rule: PathRule, own: list[Entry], has_tls: bool, dialect: Dialect, diagnostics: list[Diagnostic]
    ) -> list[Route]:
        return path_routes(
            rule,
            own,
            HostContext(context.host, dialect, has_tls, context.defaults, context.lookup, diagnostics),
        )

    asking = {rule.entry.ingress.tenant for rule in path_rules if rule.entry.ingress.source.tls}
    routes: list[Route] = []
    for count, rule in enumerate(path_rules, 1):
        has_tls = context.has_tls or (bool(asking) and rule.entry.ingress.tenant in asking)
        own = canaries.get(rule.entry.key, []) if canaries else []
        routes += recall(
            routes_of, rule.entry.place, (rule, own, has_tls, context.dialect), context.diagnostics
        )
        if count % _PATHS_PER_STEP == 0:
            yield
    return routes


def checked(routes: Iterable[Route], clients: ClientCertificates | None) -> tuple[Route, ...]:
    """Plain HTTP may still be redirected to HTTPS, and ACME challenges answered."""
    if clients is None:
        return tuple(routes)
    result = []
    for route in routes:
        match = route.matches[0]
        to_https = PLAIN_HTTP in match.conditions and isinstance(route.action, Redirect)
        is_regex = match.path.kind is PathKind.REGEX
        is_challenge = route.acme_regex if is_regex else match.path.value.startswith(ACME_PATH)
        if not (to_https or isinstance(route.action, Shut)):
            route = with_headers(route, HeaderEdits(request=clients.headers))
            route = route.with_policy(clients.check) if clients.check and not is_challenge else route
        result.append(route)
    return tuple(result)


def _mixed_dialects(primaries: list[ParsedIngress], context: HostContext) -> Iterator[Diagnostic]:
    for ingress in primaries:
        if ingress.dialect is not context.dialect:
            message = (
                f"{primaries[0].ref} is older, so the {context.dialect.name} dialect decides regexes, "
                f"fallback and HSTS for {context.host}"
            )
            yield Diagnostic(
                Code.MIXED_DIALECTS, ingress.ref, ("spec", "ingressClassName"), message, Effect.SERVED
            )


def _client_certificates(
    primaries: list[ParsedIngress], context: HostContext
) -> tuple[ClientCertificates | None, list[ParsedIngress]]:
    """The oldest check applies to the host. An Ingress that asks for another cannot have it, and is shut."""
    asking = [(ingress, own) for ingress in primaries if (own := ingress.behaviour.client_certificates)]
    if not asking:
        return None, primaries
    first, clients = next(((ingress, own) for ingress, own in asking if own.check), asking[0])
    refused = {}
    for ingress, own in asking:
        if own.check and demands(own) != demands(clients):
            message = f"{first.ref} has already set another client certificate check for {context.host}"
            field = ("metadata", "annotations")
            context.diagnostics.append(
                Diagnostic(Code.HOST_CONFLICT, ingress.ref, field, message, Effect.ROUTE_DENIED)
            )
            refused[ingress.ref] = structs.replace(ingress, shut=message)
    return clients, [refused.get(ingress.ref, ingress) for ingress in primaries]


def _tls(
    primaries: list[ParsedIngress], clients: ClientCertificates | None, context: HostContext
) -> ServerTls | None:
    # A guest's certificate can replace only the self-signed one, which no client trusts.
    is_provided = context.has_tls or context.lookup.options.default_certificate
    certificate = host_certificate(primaries, context, guests_count=not is_provided)
    certificate = certificate or provided_certificate(of_owner(primaries), context)
    parameters = oldest_setting(
        primaries, lambda behaviour: behaviour.host_tls.parameters, "TLS settings", context
    )
    authority = clients.check.authority if clients and clients.check else None
    return (
        ServerTls(certificate, parameters or TlsParameters(), authority)
        if certificate or parameters or authority
        else None
    )


def _host_shut_reason(primaries: list[ParsedIngress], context: HostContext) -> str:
    own = [diagnostic for ingress in primaries if ingress.shuts_host for diagnostic in ingress.diagnostics]
    for denial in (*own, *context.diagnostics):
        if denial.effect is Effect.HOST_DENIED:
            if denial not in context.diagnostics:
                context.diagnostics.append(denial)
            return f"{denial.code}: {denial.message}"
    return ""


def _www_counterpart(host: str) -> str:
    if host.startswith("*"):
        return ""
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
