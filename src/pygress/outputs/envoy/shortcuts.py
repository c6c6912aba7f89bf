"""Splits a route by what its requests need, so that the usual ones run no Lua and no test of their body.

Each part is a whole route to Envoy, with a copy of every setting. So a route with many is kept in one piece.
"""

from collections.abc import Callable
from enum import Enum, auto

from msgspec import structs

from pygress.model import regex
from pygress.model.matching import Comparison
from pygress.model.policies import Affinity, Cors
from pygress.model.routes import Forward, Route
from pygress.outputs.envoy import bodies, filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.policies import resilience, responses, stickiness
from pygress.outputs.envoy.wire import header_value, plain_format, safe_regex
from pygress.proto.envoy import Fields

_MOST_ORIGIN_CHARACTERS = 1000  # well within the limit on a regex's size


class Aim(Enum):
    FEW_ROUTES = auto()
    BALANCE = auto()
    QUICK_REQUESTS = auto()  # one more route, for a GET


def _equals(name: str, value: str) -> Fields:
    return {"name": name, "string_match": {"exact": value}}


_PLAIN_GET = (_equals(":method", "GET"), {"name": "upgrade", "present_match": False})
_VARY = header_value("vary", "Origin", append=True)


def drafts_of(
    route: Route, draft_of: Callable[[Route], Draft], usual: bodies.BodyRule, aim: Aim
) -> list[Draft]:
    """In the order in which Envoy must try them. `usual` is the host's rule."""
    if not isinstance(route.action, Forward):
        return [draft_of(route)]
    parts = _without_script(route, route.action, draft_of) or [draft_of(route)]
    first, *others = (draft for part in parts for draft in _by_method(part, usual, aim))
    for draft in others:
        draft.refusals = []
    return [first, *others]


def _without_script(route: Route, action: Forward, draft_of: Callable[[Route], Draft]) -> list[Draft] | None:
    """Where CORS or a cookie is the only reason for Lua, Envoy's own fields do the same."""
    reasons = [policy for policy in route.policies if isinstance(policy, Cors | Affinity)]
    if len(reasons) != 1 or not _is_static(policy := reasons[0], action):
        return None
    rest = structs.replace(route, policies=tuple(each for each in route.policies if each is not policy))
    if (bare := draft_of(rest)).scripts:
        return None
    if isinstance(policy, Cors):
        return [draft_of(route).narrowed(_equals(":method", "OPTIONS")), *_by_origin(policy, bare)]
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


def _by_method(draft: Draft, usual: bodies.BodyRule, aim: Aim) -> list[Draft]:
    if aim is Aim.FEW_ROUTES or _is_heavy(draft):
        return [resilience.without_variant(draft)]
    # After the cleaner, a route that has switched the composite filter off gets the host's rule.
    if aim is Aim.BALANCE or filters.BODY in draft.filter_configs or not (bare := bodies.bare_config(usual)):
        return [draft]
    get = draft.narrowed(*_PLAIN_GET)
    get.variants = []
    get.forwarding = draft.forwarding | (draft.variants[0][1] if draft.variants else {})
    get.filter_configs = draft.filter_configs | {filters.BODY: filters.switched_off(), filters.GET_BODY: bare}
    return [get, draft]


def _is_heavy(draft: Draft) -> bool:
    conditions = (condition for match in draft.route.matches for condition in match.conditions)
    return bool(draft.scripts or draft.metadata) or any(c.comparison is Comparison.REGEX for c in conditions)
