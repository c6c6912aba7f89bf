"""Canaries: routes that are the primary's in all but their backend."""

import math
from collections.abc import Iterator

from msgspec import Struct, structs

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations.families.canary import Canary
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.destinations import NoBackend, available, destinations_of
from pygress.frontends.ingress.entries import Entry
from pygress.frontends.resolve.patterns import with_presence
from pygress.model import regex
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import Comparison, Condition, Subject
from pygress.model.policies import Affinity, Hashing
from pygress.model.routes import Destination, Forward, Origin, Route

_MAX_WEIGHT_SUM = 2**32 - 1


class _ActiveCanary(Struct, frozen=True):
    entry: Entry
    rules: Canary
    destinations: tuple[Destination, ...]


def split(route: Route, primary: Entry, canaries: list[Entry], context: HostContext) -> list[Route]:
    """By header, then by cookie, then by weight. A canary without endpoints gets nothing."""
    if not isinstance(route.action, Forward):
        return [route]
    nginx = not primary.ingress.dialect.weighs_all_canaries
    for extra in canaries[1:] if nginx else ():
        message = f"{canaries[0].ingress.ref} is already the canary of this path"
        context.diagnostics.append(extra.finding(Code.PATH_CONFLICT, message, Effect.SUPERSEDED))
    sides = [
        side for entry in (canaries[:1] if nginx else canaries) if (side := _side(entry, primary, context))
    ]
    routes = []
    for side in sides:
        for condition, to_canary in _conditions(side.rules, nginx):
            routes.append((_to(side, route) if to_canary else route).narrowed(*with_presence(condition)))
    weighted = [side for side in sides if side.rules.weight]
    if not weighted:
        return [*routes, route]
    own = route.action.destinations
    affinity = route.policy(Affinity) if primary.ingress.behaviour.balancing.sticks_to_canary else None
    if affinity and weighted[0].rules.weight < weighted[0].rules.total:
        routes += _returning_clients(route, weighted, affinity)
        own = _marked(own, affinity, 0)
        weighted = [
            structs.replace(side, destinations=_marked(side.destinations, affinity, number))
            for number, side in enumerate(weighted, start=1)
        ]
    for side in weighted:
        route = _with_hashing(route, side, unless_set=True)
    return [*routes, structs.replace(route, action=Forward(_weighed(own, weighted)))]


def _side(entry: Entry, primary: Entry, context: HostContext) -> _ActiveCanary | None:
    behaviour, main = entry.ingress.behaviour, primary.ingress.behaviour
    _report_lost_guards(entry, primary, context)
    balancing = main.balancing if main.balancing.affinity else behaviour.balancing
    nginx = primary.ingress.dialect.nginx_semantics
    try:
        destinations = destinations_of(
            entry, main.upstream if nginx else behaviour.upstream, balancing.balancer, context
        )
    except NoBackend:
        return None
    if not nginx:
        destinations = tuple(
            structs.replace(destination, headers=behaviour.backend_headers) for destination in destinations
        )
    usable = available(destinations, context)
    if entry.ingress.shut or not (usable and behaviour.canary):
        return None
    return _ActiveCanary(entry, behaviour.canary, usable)


def _report_lost_guards(entry: Entry, primary: Entry, context: HostContext) -> None:
    enforced = primary.ingress.behaviour.guards()
    if any(guard not in enforced for guard in entry.ingress.behaviour.guards()):
        message = f"this canary has a guard of its own, but only those of {primary.ingress.ref} apply to it"
        context.diagnostics.append(entry.finding(Code.INACTIVE_ANNOTATION, message, Effect.NOT_ENFORCED))


def _conditions(rules: Canary, nginx: bool) -> Iterator[tuple[Condition, bool]]:
    """Each with whether it leads to the canary."""
    # nginx reads the header through a variable, in whose name a dash and an underscore are the same.
    names = {rules.header, rules.header.replace("_", "-")} if nginx else {rules.header}
    for name in sorted(names) if rules.header else ():
        yield from _by_header(":authority" if name == "host" else name, rules, nginx)
    if rules.cookie:
        yield _cookie(rules.cookie, "always", nginx), True
        if nginx:
            yield _cookie(rules.cookie, "never", nginx), False


def _by_header(name: str, rules: Canary, nginx: bool) -> Iterator[tuple[Condition, bool]]:
    if rules.header_pattern and not rules.header_value:
        yield Condition(Subject.HEADER, name, Comparison.REGEX, rules.header_pattern), True
        return
    if nginx:
        choices = {rules.header_value: True} if rules.header_value else {"always": True, "never": False}
    else:
        choices = {rules.header_value or "always": True, "always": True}
    for value, to_canary in choices.items():
        yield Condition(Subject.HEADER, name, Comparison.EXACT, value), to_canary


def _cookie(name: str, value: str, any_case: bool = False) -> Condition:
    spelling = f"(?i:{regex.literal(name)})" if any_case else regex.literal(name)
    pattern = rf"(?:.*[;,]\s*)?{spelling}={value}\s*(?:[;,].*)?"
    return Condition(Subject.HEADER, "cookie", Comparison.REGEX, pattern)


def _to(side: _ActiveCanary, route: Route) -> Route:
    origin = Origin(side.entry.ingress.ref, side.entry.field, "canary", path=side.entry.path)
    return _with_hashing(structs.replace(route, origin=origin, action=Forward(side.destinations)), side)


def _with_hashing(route: Route, side: _ActiveCanary, unless_set: bool = False) -> Route:
    hashing = side.entry.ingress.behaviour.balancing.hashing
    keeps_own = route.policy(Affinity) or (unless_set and route.policy(Hashing))
    return route.with_policy(hashing) if hashing and not keeps_own else route


def _returning_clients(route: Route, sides: list[_ActiveCanary], affinity: Affinity) -> Iterator[Route]:
    for number, target in enumerate([route, *(_to(side, route) for side in sides)]):
        yield target.narrowed(_cookie(f"{affinity.cookie}-canary", str(number)))


def _marked(
    destinations: tuple[Destination, ...], affinity: Affinity, number: int
) -> tuple[Destination, ...]:
    cookie = f"{affinity.cookie}-canary={number}; Path={affinity.path}; HttpOnly"
    cookie += f"; Max-Age={affinity.max_age}" if affinity.max_age else ""
    cookie += f"; Domain={affinity.domain}" if affinity.domain else ""
    cookie += f"; SameSite={affinity.same_site}" if affinity.same_site else ""
    mark = HeaderEdits(response=(HeaderEdit(Operation.APPEND, "set-cookie", (cookie,)),))
    return tuple(
        structs.replace(destination, headers=destination.headers + mark) for destination in destinations
    )


def _weighed(own: tuple[Destination, ...], sides: list[_ActiveCanary]) -> tuple[Destination, ...]:
    """The oldest canary fixes the total. If the shares exceed it, they divide all the traffic among them."""
    rest = max(sides[0].rules.total - sum(side.rules.weight for side in sides), 0)
    groups = [(rest, own), *((side.rules.weight, side.destinations) for side in sides)]
    scale = min(
        math.lcm(*(_total(group) for _, group in groups)), _MAX_WEIGHT_SUM // sum(w for w, _ in groups)
    )
    return tuple(
        structs.replace(destination, weight=weight)
        for share, group in groups
        for destination in group
        if (weight := share * scale * destination.weight // _total(group))
    )


def _total(destinations: tuple[Destination, ...]) -> int:
    return sum(destination.weight for destination in destinations)
