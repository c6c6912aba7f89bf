"""The third stage: a domain, from its own merged host or the one that it is another name of."""

import math
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from operator import itemgetter
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.ingress.merging import MergedHost, checked
from pygress.frontends.resolve import variables
from pygress.frontends.resolve.certificates import covers
from pygress.frontends.resolve.dialects import NGINX
from pygress.model import regex
from pygress.model.acme import NameKey, NameRequest
from pygress.model.gateway import Server
from pygress.model.guards import ClientCheck
from pygress.model.matching import EVERYTHING, Comparison, Condition, Subject
from pygress.model.routes import ANY_HOST, Host, Origin, Redirect, Respond, Route
from pygress.model.text import Source, Variable
from pygress.model.tls import ServerTls
from pygress.objects.tenants import Tenant, tenant_of

MergedHosts = Callable[[str], MergedHost | None]


class Claim(IntEnum):
    """The least wins."""

    OWN = 0
    ALIAS = 1
    WWW_REDIRECT = 2


_Rival = tuple[Claim, MergedHost, str]  # with the merged host's own name


class BuiltHost(NamedTuple):
    host: Host
    server: Server | None  # None is served over TLS like an unknown name
    diagnostics: tuple[Diagnostic, ...] = ()
    certificate_names: tuple[tuple[NameKey, NameRequest], ...] = ()


def names_of(name: str, merged: MergedHost) -> Iterator[tuple[str, Claim]]:
    """Where a merged host names a domain twice, the last stands."""
    if merged.claimed:
        if merged.www_counterpart:
            yield merged.www_counterpart, Claim.WWW_REDIRECT
        for alias in merged.aliases:
            yield alias, Claim.ALIAS
        yield name, Claim.OWN


def build_host(
    name: str, claims: Mapping[str, Claim], merged_hosts: MergedHosts, redirect_status: Callable[[], int]
) -> BuiltHost:
    """`claims` says how each merged host names this domain."""
    rivals = [(claim, merged, owner) for owner, claim in claims.items() if (merged := merged_hosts(owner))]
    diagnostics: tuple[Diagnostic, ...] = ()
    claim, merged, owner = rivals[0]
    if len(rivals) > 1:
        (claim, merged, owner), diagnostics = _contest(name, rivals)
    names = [entry for wanted in merged.wanted for entry in wanted.entries(name)]
    host, server = _built(name, claim, merged, owner, merged_hosts, redirect_status)
    return BuiltHost(host, server, diagnostics, tuple(names))


def _contest(name: str, rivals: list[_Rival]) -> tuple[_Rival, tuple[Diagnostic, ...]]:
    rivals.sort(key=lambda rival: (math.inf if rival[1].age is None else rival[1].age, rival[0], rival[2]))
    # Only within the tenant that came first does a real host beat an alias.
    first = _tenant(rivals[0][1])
    winner = min((rival for rival in rivals if _tenant(rival[1]) == first), key=itemgetter(0))
    message = f"{name} is already a name of {winner[2]}, which belongs to the namespace {first}"
    return winner, tuple(
        Diagnostic(Code.FOREIGN_HOST, loser.oldest, ("spec", "rules"), message, Effect.NOT_SERVED)
        for lost, loser, _ in rivals
        if lost is Claim.OWN and loser is not winner[1]
    )


def _tenant(merged: MergedHost) -> Tenant | None:
    return tenant_of(merged.oldest) if merged.oldest else None


def _owner(merged: MergedHost) -> str:
    if merged.oldest is None:
        return ""
    refs = {route.origin.ref for route in merged.routes + merged.last_resort}
    tenants = set(map(tenant_of, filter(None, refs)))
    return merged.oldest.namespace if tenants - {tenant_of(merged.oldest)} else ""


def _built(
    name: str,
    claim: Claim,
    merged: MergedHost,
    owner: str,
    merged_hosts: MergedHosts,
    redirect_status: Callable[[], int],
) -> tuple[Host, Server | None]:
    if claim is Claim.WWW_REDIRECT:
        location = (variables.SCHEME, f"://{owner}", Variable(Source.TRIMMED_REQUEST_URI))
        route = Route(
            Origin(None, role=f"redirect to {owner}"), (EVERYTHING,), Redirect(redirect_status(), location)
        )
        tls = _tls_for(name, ServerTls(merged.tls.certificate if merged.tls else None))
        return Host(name, (route,), merged.hsts), Server(name, tls) if tls else None
    routes = _with_fallbacks(owner, merged, merged_hosts)
    is_nginx = merged.dialect is NGINX
    goes_deep = merged.dialect.wildcard_covers_many_labels or (is_nginx and claim is Claim.ALIAS)
    if name.startswith("*.") and not goes_deep:
        routes = _deeper_names(name, merged_hosts) + routes
    if claim is Claim.OWN and merged.passthrough:
        return Host(name, routes), Server(name, relay=merged.passthrough)
    tls = _tls_for(name, merged.tls) if claim is Claim.ALIAS else merged.tls
    return (
        Host(name, routes, merged.hsts, is_nginx and merged.oldest is not None, owner=_owner(merged)),
        Server(name, tls) if tls else None,
    )


def _with_fallbacks(name: str, merged: MergedHost, merged_hosts: MergedHosts) -> tuple[Route, ...]:
    own = merged.routes + merged.last_resort
    if name == ANY_HOST or not merged.dialect.falls_back_to_wildcard or _is_complete(merged.routes):
        return own
    wildcard = _wildcard_over(name, merged, merged_hosts)
    borrowed = _borrowed(wildcard.routes, merged) if wildcard else ()
    for other in (merged, wildcard, merged_hosts(ANY_HOST)):
        if other and (last := other.last_resort):
            return merged.routes + borrowed + (last if other is merged else _borrowed(last, merged))
    return merged.routes + borrowed


def _wildcard_over(name: str, merged: MergedHost, merged_hosts: MergedHosts) -> MergedHost | None:
    labels = name.split(".")
    for depth in range(1, len(labels) if merged.dialect.wildcard_covers_many_labels else 2):
        wildcard = ".".join(("*", *labels[depth:]))
        other = merged_hosts(wildcard) if wildcard not in (name, ANY_HOST) else None
        if other and (depth == 1 or other.dialect.wildcard_covers_many_labels):
            return other
    return None


def _borrowed(routes: tuple[Route, ...], merged: MergedHost) -> tuple[Route, ...]:
    """They come under this host's client check, unless they bring their own."""
    return tuple(
        route if route.policy(ClientCheck) else checked((route,), merged.client_certificates)[0]
        for route in routes
    )


def _is_complete(routes: tuple[Route, ...]) -> bool:
    return bool(routes) and EVERYTHING in routes[-1].matches


def _deeper_names(wildcard: str, merged_hosts: MergedHosts) -> tuple[Route, ...]:
    one_label = rf"(?i)[^.]+{regex.literal(wildcard[1:])}\.?(?::[0-9]*)?"
    deeper = Condition(Subject.HEADER, ":authority", Comparison.REGEX, one_label, negate=True)
    default = merged_hosts(ANY_HOST)
    routes = default.routes + default.last_resort if default else ()
    if not _is_complete(routes):
        routes += (Route(Origin(None, role="a wildcard covers one label"), (EVERYTHING,), Respond(404)),)
    return tuple(route.narrowed(deeper) for route in routes)


def _tls_for(name: str, tls: ServerTls | None) -> ServerTls | None:
    if tls and tls.certificate and not covers(tls.certificate.names, name):
        tls = structs.replace(tls, certificate=None)
    return None if tls == ServerTls() else tls
