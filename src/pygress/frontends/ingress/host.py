"""The third stage: a domain, from its own site or the one that it is another name of."""

import math
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Diagnostic
from pygress.frontends.ingress.site import Site, checked
from pygress.frontends.resolve import variables
from pygress.frontends.resolve.certificates import covers
from pygress.model import regex
from pygress.model.gateway import Server
from pygress.model.guards import ClientCheck
from pygress.model.matching import EVERYTHING, Comparison, Condition, Subject
from pygress.model.routes import ANY_HOST, Host, Origin, Redirect, Respond, Route
from pygress.model.text import Source, Variable
from pygress.model.tls import ServerTls

Sites = Callable[[str], Site | None]


class Claim(IntEnum):
    """The least wins."""

    OWN = 0
    ALIAS = 1
    TWIN = 2


class BuiltHost(NamedTuple):
    host: Host
    server: Server | None  # None is served over TLS like an unknown name
    diagnostics: tuple[Diagnostic, ...] = ()


def names_of(name: str, site: Site) -> Iterator[tuple[str, Claim]]:
    """Where a site names a domain twice, the last stands."""
    if site.claimed:
        yield from [(site.twin, Claim.TWIN)] if site.twin else []
        yield from ((alias, Claim.ALIAS) for alias in site.aliases)
        yield name, Claim.OWN


def build_host(
    name: str, claims: Mapping[str, Claim], sites: Sites, redirect_status: Callable[[], int]
) -> BuiltHost:
    """`claims` says how each site names this domain."""
    rivals = [(claim, site, owner) for owner, claim in claims.items() if (site := sites(owner))]
    claim, site, owner = min(rivals, key=lambda rival: (rival[0], rival[1].age or math.inf, rival[2]))
    if claim is Claim.TWIN:
        location = (variables.SCHEME, f"://{owner}", Variable(Source.TRIMMED_REQUEST_URI))
        route = Route(
            Origin(None, role=f"redirect to {owner}"), (EVERYTHING,), Redirect(redirect_status(), location)
        )
        tls = _tls_for(name, ServerTls(site.tls.certificate if site.tls else None))
        return BuiltHost(Host(name, (route,), site.hsts), Server(name, tls) if tls else None)
    routes = _with_fallbacks(owner, site, sites)
    if name.startswith("*."):
        routes = _deeper_names(name, sites) + routes
    if claim is Claim.OWN and site.passthrough:
        return BuiltHost(Host(name, routes), Server(name, relay=site.passthrough))
    tls = _tls_for(name, site.tls) if claim is Claim.ALIAS else site.tls
    return BuiltHost(Host(name, routes, site.hsts), Server(name, tls) if tls else None)


def _with_fallbacks(name: str, site: Site, sites: Sites) -> tuple[Route, ...]:
    own = site.routes + site.last_resort
    if name == ANY_HOST or not site.dialect.falls_back_to_wildcard or _is_complete(site.routes):
        return own
    wildcard = None if name.startswith("*") else sites(f"*.{name.partition('.')[2]}")
    borrowed = _borrowed(wildcard.routes, site) if wildcard else ()
    for other in (site, wildcard, sites(ANY_HOST)):
        if other and (last := other.last_resort):
            return site.routes + borrowed + (last if other is site else _borrowed(last, site))
    return site.routes + borrowed


def _borrowed(routes: tuple[Route, ...], site: Site) -> tuple[Route, ...]:
    """They come under this host's client check, unless they bring their own."""
    return tuple(
        route if route.policy(ClientCheck) else checked((route,), site.client_certificates)[0]
        for route in routes
    )


def _is_complete(routes: tuple[Route, ...]) -> bool:
    return bool(routes) and EVERYTHING in routes[-1].matches


def _deeper_names(wildcard: str, sites: Sites) -> tuple[Route, ...]:
    one_label = rf"(?i)[^.]+{regex.literal(wildcard[1:])}\.?(?::[0-9]*)?"
    deeper = Condition(Subject.HEADER, ":authority", Comparison.REGEX, one_label, negate=True)
    default = sites(ANY_HOST)
    routes = default.routes + default.last_resort if default else ()
    if not _is_complete(routes):
        routes += (Route(Origin(None, role="a wildcard covers one label"), (EVERYTHING,), Respond(404)),)
    return tuple(route.narrowed(deeper) for route in routes)


def _tls_for(name: str, tls: ServerTls | None) -> ServerTls | None:
    if tls and tls.certificate and not covers(tls.certificate.names, name):
        tls = structs.replace(tls, certificate=None)
    return None if tls == ServerTls() else tls
