"""What takes the place of the parts of the model that Envoy has refused.

A stand-in covers at least what the part covered, so no request falls to another route or a wildcard, and as
little more as can be. Envoy may refuse a stand-in too, and then the next, plainer one is taken.
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple, TypeVar

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref
from pygress.model import regex
from pygress.model.backends import Backend
from pygress.model.gateway import Listener, Relay, Server
from pygress.model.guards import ClientCheck
from pygress.model.matching import ANY_PATH, EVERYTHING, Match, PathKind, PathMatch
from pygress.model.routes import Host, Origin, Route, Shut
from pygress.model.tls import Authority, Certificate
from pygress.xds import Resource

Part = Route | Host | Server | Listener | Backend | Certificate | Authority
P = TypeVar("P", Route, Host, Server)

_SHUT = Shut("quarantined: a proxy rejected it")
_ALL_SHUT = Route(Origin(None), (EVERYTHING,), _SHUT)


class Refusal(NamedTuple):
    part: Part  # a host stands for itself without its routes
    cause: str
    trial: Resource  # what Envoy refused, for asking another one


class Refusals:
    """Parts are known by value, so any change to one ends its quarantine."""

    def __init__(self) -> None:
        self._by_place: dict[Hashable, list[Refusal]] = {}
        self._used: set[int] = set()

    def __iter__(self) -> Iterator[Refusal]:
        return (refusal for refusals in self._by_place.values() for refusal in refusals)

    def __bool__(self) -> bool:
        return bool(self._by_place)

    def add(self, refusal: Refusal) -> None:
        self._by_place.setdefault(_place(refusal.part), []).append(refusal)

    def keep(self, refusals: Iterable[Refusal]) -> None:
        kept, self._by_place, self._used = list(refusals), {}, set()
        for refusal in kept:
            self.add(refusal)

    def used(self) -> list[Refusal]:
        """Those that have been asked about since the last `keep`."""
        return [refusal for refusal in self if id(refusal) in self._used]

    def cause(self, *parts: Part | None) -> str | None:
        """Why Envoy refused the first of these that it refused."""
        for part in filter(None, parts):
            for refusal in self._by_place.get(_place(part), ()):
                if refusal.part == part:
                    self._used.add(id(refusal))
                    return refusal.cause
        return None

    def first_accepted(self, candidates: Iterable[P]) -> P | None:
        return next((candidate for candidate in candidates if self.cause(candidate) is None), None)


def screened_host(host: Host, refusals: Refusals, diagnostics: list[Diagnostic]) -> Host | None:
    screened = [_screened_route(route, refusals, diagnostics) for route in host.routes]
    for index in reversed(range(len(screened)) if host.owner else ()):
        if screened[index].matches != host.routes[index].matches:
            _give_way(screened, index, host.owner, refusals)
    routes = tuple(screened)
    frame = structs.replace(host, routes=())
    if (cause := refusals.cause(frame)) is None:
        return structs.replace(host, routes=routes)
    plain = refusals.first_accepted([structs.replace(frame, hsts="")])
    effect = Effect.IGNORED if plain else Effect.HOST_DENIED
    subject = "the Strict-Transport-Security value" if plain else "a host"
    diagnostics += (_rejected(subject, cause, effect, route.origin.ref) for route in host.routes)
    if plain:
        return structs.replace(plain, routes=routes)
    # A name that Envoy cannot hold is one that no request can have.
    return None if refusals.cause(Host(host.name, ())) else Host(host.name, (_ALL_SHUT,))


def screened_server(server: Server, refusals: Refusals, diagnostics: list[Diagnostic]) -> Server | None:
    subject = f"the TLS settings of {server.hostname!r}"
    closed = Server(server.hostname, relay=Relay())
    candidates = [closed]
    if (tls := server.tls) and (server.relay or server.is_told_apart or tls.other_certificates):
        # Its gateway may have no default certificate to serve instead.
        if cause := refusals.cause(tls.certificate, *tls.other_certificates, tls.client_authority):
            diagnostics.append(_rejected(subject, cause, Effect.NOT_SERVED, None))
            return closed
    elif tls:
        if tls.certificate and (cause := refusals.cause(tls.certificate)):
            effect = Effect.DEFAULT_CERTIFICATE
            diagnostics.append(_rejected("its certificate", cause, effect, tls.certificate.secret))
            tls = structs.replace(tls, certificate=None)
        if tls.client_authority and (cause := refusals.cause(tls.client_authority)):
            effect = Effect.ROUTE_DENIED  # `_screened_route` shuts those that hold its check
            diagnostics.append(_rejected("its authority", cause, effect, tls.client_authority.secret))
            tls = structs.replace(tls, client_authority=None)
        server = structs.replace(server, tls=tls)
        usual_ciphers = structs.replace(tls, parameters=structs.replace(tls.parameters, ciphers=()))
        candidates.insert(0, structs.replace(server, tls=usual_ciphers))
    if (cause := refusals.cause(server, *_needs(server.backends()))) is None:
        return server
    stand_in = refusals.first_accepted(candidates)
    effect = Effect.IGNORED if stand_in and stand_in.tls else Effect.NOT_SERVED
    diagnostics.append(_rejected(subject, cause, effect, None))
    return stand_in


def screened_listener(
    listener: Listener, refusals: Refusals, diagnostics: list[Diagnostic]
) -> Listener | None:
    if (cause := refusals.cause(listener, *_needs(listener.backends()))) is None:
        return listener
    diagnostics.append(_rejected(f"port {listener.port}", cause, Effect.NOT_SERVED, listener.origin))
    return None


def _screened_route(route: Route, refusals: Refusals, diagnostics: list[Diagnostic]) -> Route:
    check = route.policy(ClientCheck)
    cause = refusals.cause(route, check.authority if check else None, *_needs(route.backends()))
    if cause is None:
        return route
    origin = route.origin
    diagnostics.append(_rejected("a route", cause, Effect.PATH_DENIED, origin.ref, origin.field))
    return refusals.first_accepted(_shut_routes(route)) or _ALL_SHUT


def _give_way(routes: list[Route], index: int, owner: str, refusals: Refusals) -> None:
    """Moves a guest's widened stand-in after the owner's routes that it would hide.

    The guest's routes that it passes are shut, or they would get the requests of the refused one.
    """
    stand_in = routes[index]
    leads = tuple(_covering_prefix(match.path).value.lower() for match in stand_in.matches)
    hidden = [
        place
        for place, route in enumerate(routes)
        if place > index
        and _namespace(route) == owner != _namespace(stand_in)
        and any(_covering_prefix(match.path).value.lower().startswith(leads) for match in route.matches)
    ]
    for place in range(index, max(hidden, default=index)):
        passed = routes[place + 1]
        if _namespace(passed) == _namespace(stand_in):
            passed = refusals.first_accepted(_shut_routes(passed)) or stand_in
        routes[place : place + 2] = passed, stand_in


def _namespace(route: Route) -> str | None:
    return route.origin.ref and route.origin.ref.namespace


def _shut_routes(route: Route) -> Iterator[Route]:
    def shut(matches: Iterable[Match]) -> Route:
        return Route(route.origin, tuple(matches), _SHUT)

    def of_host_only(match: Match) -> Match:
        """Without these conditions, a route that a wildcard holds for other names would take its own."""
        return Match(match.path, tuple(each for each in match.conditions if each.name == ":authority"))

    yield shut(route.matches)
    yield shut(map(of_host_only, route.matches))
    widened = [Match(_covering_prefix(match.path), match.conditions) for match in route.matches]
    yield shut(widened)
    yield shut(map(of_host_only, widened))
    yield shut(Match(match.path) for match in widened)


def _covering_prefix(path: PathMatch) -> PathMatch:
    if path.kind is not PathKind.REGEX:
        return PathMatch(PathKind.PREFIX, path.value, path.ignore_case)
    bounds = zip(*regex.match_range(path.value.removeprefix("(?i)")), strict=False)
    lead = bytes(least for least, _ in takewhile(lambda pair: pair[0] == pair[1] < 0x80, bounds))
    return PathMatch(PathKind.PREFIX, lead.decode(), True) if lead else ANY_PATH


def _needs(backends: Iterable[Backend]) -> Iterator[Part | None]:
    for backend in backends:
        yield backend
        if backend.tls:
            yield from (backend.tls.certificate, backend.tls.authority)


def _place(part: Part) -> Hashable:
    """Cheap to hash, where the part itself may be large."""
    match part:
        case Route():
            return part.origin
        case Backend():
            return part.address
        case Certificate() | Authority():
            return part.secret
        case Server():
            return part.hostname
    return part.name


def _rejected(subject: str, cause: str, effect: Effect, ref: Ref | None, field: Field = ()) -> Diagnostic:
    message = f"a proxy rejected {subject}, which is quarantined until it changes: {cause}"
    return Diagnostic(Code.PROXY_REJECTED, ref, field, message, effect)
