"""What one rule of a built-in plugin does to a route."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, structs

from pygress.model.guards import Authentication, BodyLimit
from pygress.model.headers import HeaderEdits
from pygress.model.matching import Condition
from pygress.model.policies import Cors, RequestBuffering
from pygress.model.policy import Phase, Policy
from pygress.model.quotas import Quotas
from pygress.model.routes import Respond, Route, Shut
from pygress.model.rule_filters import CrossOrigin
from pygress.model.screening import Screening
from pygress.model.transforms import StatusPages, Transformation


class RequestSelection(Struct, frozen=True):
    """A request is selected if it meets all the conditions of any entry."""

    entries: tuple[tuple[Condition, ...], ...] = ()
    is_spared: bool = True  # otherwise all other requests are
    for_spared: tuple[Policy, ...] = ()


class RefusedRequests(NamedTuple):
    conditions: tuple[Condition, ...]  # any one suffices
    answer: Respond


class Effects(Struct, frozen=True):
    policies: tuple[Policy, ...] = ()
    answer: Respond | Shut | None = None  # in place of the route's action
    refusal: RefusedRequests | None = None
    selection: RequestSelection = RequestSelection()

    def route_count(self) -> int:
        """How many of Envoy's routes each one becomes."""
        return 1 + len(self.selection.entries) + (len(self.refusal.conditions) if self.refusal else 0)


class Incompatible(Exception):
    """The route has a guard that cannot be combined with the plugin's."""


def affected(route: Route, effects: Effects) -> Iterator[Route]:
    """The routes that take this one's place. Raises `Incompatible`."""
    if isinstance(effects.answer, Shut):
        yield shut(route, effects.answer)
        return
    if refusal := effects.refusal:
        origin = structs.replace(route.origin, role="blocked URLs", guard="blocked-request")
        matches = tuple(match.narrowed(each) for match in route.matches for each in refusal.conditions)
        kept = (policy for policy in route.policies if isinstance(policy, StatusPages | Cors | CrossOrigin))
        yield Route(origin, matches, refusal.answer, tuple(kept))
    selection = effects.selection
    covered = _with(_answering(route, effects.answer) if effects.answer else route, effects.policies)
    spared = _with(route, selection.for_spared)
    selected, others = (spared, covered) if selection.is_spared else (covered, spared)
    if selection.entries:
        matches = tuple(match.narrowed(*entry) for match in route.matches for entry in selection.entries)
        yield structs.replace(selected, matches=matches)
    yield others


def shut(route: Route, action: Shut) -> Route:
    return Route(route.origin, route.matches, action)


def _answering(route: Route, answer: Respond) -> Route:
    """Its guards and limits stay."""
    kept = (
        policy
        for policy in route.policies
        if policy.phase < Phase.FORWARDING or isinstance(policy, HeaderEdits | Transformation)
    )
    return structs.replace(route, action=answer, policies=tuple(kept))


def _with(route: Route, policies: tuple[Policy, ...]) -> Route:
    for policy in policies:
        if isinstance(policy, CrossOrigin):
            route = structs.replace(
                route, policies=tuple(p for p in route.policies if not isinstance(p, Cors))
            )
        if isinstance(policy, RequestBuffering):  # it is a limit too, and must not raise the route's own
            limits = (policy, route.policy(RequestBuffering), route.policy(BodyLimit))
            policy = RequestBuffering(min(each.max_bytes for each in limits if each))
        route = route.with_policy(_joined(route.policy(type(policy)), policy))
    return route


def _joined(own: Policy | None, added: Policy) -> Policy:
    match own, added:
        case Authentication() as first, Authentication() as second:
            try:
                return Authentication(first.checks, first.any_suffices, first.always + second.always)
            except ValueError:
                raise Incompatible("a route can have only one login") from None
        case Screening(first_screens), Screening(second_screens):
            return Screening(first_screens + second_screens)
        case Quotas(first_quotas), Quotas(second_quotas):
            return Quotas(tuple(dict.fromkeys(first_quotas + second_quotas)))
        case StatusPages(first_pages), StatusPages(second_pages):
            return StatusPages(first_pages + second_pages)
        case HeaderEdits() as first_edits, HeaderEdits() as second_edits:
            return first_edits + second_edits
        case Transformation(early, late, response), Transformation() as later:
            return Transformation(early + later.early, late + later.late, later.response + response)
    return added
