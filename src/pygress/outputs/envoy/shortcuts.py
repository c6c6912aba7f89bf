"""Splits a route by what its requests need, so that the usual ones run no Lua and no test of their body.

Each part is a whole route to Envoy, with a copy of every setting. So a route with many gets fewer parts.
"""

from collections.abc import Callable
from enum import Enum, auto

from msgspec import structs

from pygress.model import regex
from pygress.model.matching import Comparison
from pygress.model.policies import Affinity, Cors
from pygress.model.routes import Forward, Route
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.matches import with_headers
from pygress.outputs.envoy.policies import responses, stickiness
from pygress.outputs.envoy.wire import header_value, plain_format, safe_regex
from pygress.proto.envoy import Fields

_MOST_ORIGIN_CHARACTERS = 1000  # well within the limit on a regex's size


class Aim(Enum):
    FEW_ROUTES = auto()  # one for all methods
    QUICK_REQUESTS = auto()  # one for each kind of method
    UNSCREENED = auto()  # the same, in a table that must look for odd paths and methods itself


def _equals(name: str, value: str) -> Fields:
    return {"name": name, "string_match": {"exact": value}}


_PLAIN_GET = (_equals(":method", "GET"), {"name": "upgrade", "present_match": False})
_PREFLIGHT = _equals(":method", "OPTIONS")
_VARY = header_value("vary", "Origin", append=True)


def drafts_of(route: Route, draft_of: Callable[[Route], Draft]) -> list[Draft]:
    """In the order in which Envoy must try them."""
    if not isinstance(route.action, Forward):
        return [draft_of(route)]
    first, *others = _without_script(route, route.action, draft_of) or [draft_of(route)]
    for draft in others:
        draft.refusals = []
    return [first, *others]


def for_plain_gets(drafts: list[Draft]) -> list[Draft]:
    """Copies that skip the composite body filter. They take every plain GET of the route, or are none."""
    reached = [draft for draft in drafts if _PREFLIGHT not in draft.conditions]
    if not all(map(_affords_copy, reached)):
        return []
    gets = [draft.narrowed(*_PLAIN_GET) for draft in reached]
    for get in gets:
        get.forwarding = get.forwarding | (get.variants[0][1] if get.variants else {})
        get.variants, get.refusals = [], []
        # After the cleaner, which leaves the composite filter on, this gives the host's rule.
        get.filter_configs = get.filter_configs | {filters.BODY: filters.switched_off()}
    gets[0].refusals = [(with_headers(test, *_PLAIN_GET), reply) for test, reply in drafts[0].refusals]
    return gets


def _without_script(route: Route, action: Forward, draft_of: Callable[[Route], Draft]) -> list[Draft] | None:
    """Where CORS or a cookie is the only reason for Lua, Envoy's own fields do the same."""
    reasons = [policy for policy in route.policies if isinstance(policy, Cors | Affinity)]
    if len(reasons) != 1 or not _is_static(policy := reasons[0], action):
        return None
    rest = structs.replace(route, policies=tuple(each for each in route.policies if each is not policy))
    if (bare := draft_of(rest)).scripts:
        return None
    if isinstance(policy, Cors):
        return [draft_of(route).narrowed(_PREFLIGHT), *_by_origin(policy, bare)]
    stickiness.set_cookie(policy, bare, policy.secure)
    if policy.secure:
        return [bare]
    stickiness.set_cookie(policy, over_tls := draft_of(rest), True)
    return [over_tls.narrowed(_equals("x-forwarded-proto", "https")), bare]


def _is_static(policy: Cors | Affinity, action: Forward) -> bool:
    if isinstance(policy, Cors):
        return sum(map(len, policy.origins)) <= _MOST_ORIGIN_CHARACTERS
    depends_on_browser = policy.spare_old_browsers and policy.same_site == "None"
    marks_canary = any(each.edits_messages for each in action.destinations)
    return not (depends_on_browser or policy.ends_with_browser or marks_canary)


def _by_origin(policy: Cors, bare: Draft) -> list[Draft]:
    """The twin of lua/cors.lua, which still answers preflights."""

    def answering(headers: list[Fields], *conditions: Fields) -> Draft:
        draft = bare.narrowed(*conditions)
        added = [*bare.fields.get("response_headers_to_add", ()), *headers]
        draft.fields = bare.fields | {"response_headers_to_add": added}
        return draft

    fixed = [header_value(name, plain_format(text)) for name, text in responses.cors_headers(policy).items()]
    if "*" in policy.origins and not policy.as_envoy:
        return [answering([header_value("access-control-allow-origin", "*"), *fixed])]
    echo = header_value("access-control-allow-origin", "%REQ(origin)%")
    allowed = [answering([echo, *fixed, _VARY], _allowed_origin(policy))] if policy.origins else []
    return [*allowed, answering([_VARY])]


def _allowed_origin(policy: Cors) -> Fields:
    if "*" in policy.origins:
        return {"name": "origin", "present_match": True}
    if len(policy.origins) == 1 and "*" not in policy.origins[0]:
        return {"name": "origin", "string_match": {"exact": policy.origins[0], "ignore_case": True}}
    labels = r"(?:[\w-]+\.)" + "+" * policy.as_envoy
    patterns = (labels.join(map(regex.literal, origin.split("*."))) for origin in policy.origins)
    return {"name": "origin", "string_match": {"safe_regex": safe_regex(f"(?i){'|'.join(patterns)}")}}


def _affords_copy(draft: Draft) -> bool:
    if not isinstance(draft.route.action, Forward) or filters.BODY in draft.filter_configs:
        return False
    conditions = (condition for match in draft.route.matches for condition in match.conditions)
    return not (draft.scripts or draft.metadata or any(c.comparison is Comparison.REGEX for c in conditions))
