"""A route while it is divided between a VirtualService and a patch, and whether its host needs Lua."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from pygress.model.guards import BodyLimit, ClientRateLimit, IpAccess, SharedRateLimit
from pygress.model.headers import HeaderEdits
from pygress.model.policies import Captures, HostRewrite, PathRewrite
from pygress.model.policy import Policy
from pygress.model.routes import Forward, Redirect, Respond, Route
from pygress.model.settings import GatewaySettings
from pygress.model.text import Source, Variable, constant
from pygress.outputs.envoy.filters import PREPARE
from pygress.outputs.istio import filters, forwarding, matches, odd_paths, rate_limits, wrapping
from pygress.outputs.istio.envoy_json import CONFIGS, http_type
from pygress.outputs.istio.objects import Json
from pygress.outputs.istio.support import may_serve_unpatched
from pygress.outputs.istio.target import Target

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_BARRIERS = (IpAccess, ClientRateLimit, SharedRateLimit)  # what turns clients away without Lua
_HOST = Variable(Source.HOST)
_WHOLE_URI = (Variable(Source.REQUEST_URI), Variable(Source.TRIMMED_REQUEST_URI))


class Piece(NamedTuple):
    route: Route
    native: list[Json] | None  # its matches, if a VirtualService can spell them
    patch: Json
    limits: list[rate_limits.RateLimit]
    retries: Json
    port: int = 0  # the only one on which it is served, if any

    @property
    def waits(self) -> bool:
        return self.native is None or not may_serve_unpatched(self.route)

    @property
    def to_https(self) -> Json | None:
        """Istio's own redirect, which is all that the HTTPS port gets. For HTTP, a patch makes it exact."""
        action = self.route.action
        if self.waits or not isinstance(action, Redirect) or action.status not in _REDIRECT_STATUSES:
            return None
        usual = action.location[:-1] == ("https://", _HOST) and action.location[-1] in _WHOLE_URI
        return {"redirect": {"scheme": "https", "redirectCode": action.status}} if usual else None

    @property
    def exact_redirect(self) -> Json:
        """A lighter patch for `to_https`: istiod copies filters' settings whole, but metadata by fields."""
        action = self.route.action
        has_policies = not all(isinstance(policy, BodyLimit) for policy in self.route.policies)
        if not isinstance(action, Redirect) or action.keep_query or has_policies:
            return self.patch
        uri = next(each.source.value for each in _WHOLE_URI if each == action.location[-1])
        context = {"to_https": {"status": str(action.status), "uri": uri}}
        return {CONFIGS: {PREPARE: {"@type": http_type("lua.v3.LuaPerRoute"), "filter_context": context}}}

    @property
    def tolerant_matches(self) -> list[Json]:
        return joined([odd_paths.tolerant(match) for match in self.route.matches])

    @property
    def takes_all_paths(self) -> bool:
        return all(odd_paths.takes_all(match.path) for match in self.route.matches)


def pieces_of(route: Route, settings: GatewaySettings, target: Target) -> Iterator[Piece]:
    """A patch reaches every match of a route, so a match that needs one gets a route of its own."""
    alternatives = [matches.native(match) for match in route.matches]
    parts: list[tuple[Route, list[Json] | None]] = [(route, joined(alternatives))]
    if None in alternatives:
        singles = (structs.replace(route, matches=(match,)) for match in route.matches)
        parts = list(zip(singles, alternatives, strict=True))
    for part, native in parts:
        patch, limits = wrapping.wrap(part, settings, target)
        if native is not None:
            del patch["match"]
        retries = {"retries": forwarding.retries(part, patch)} if isinstance(part.action, Forward) else {}
        yield Piece(part, native, patch, limits, retries)


def joined(alternatives: list[list[Json] | None]) -> list[Json]:
    return [match for spellings in alternatives for match in spellings or ()]


def are_simple(pieces: Sequence[Piece]) -> bool:
    """Whether a host needs no Lua, and an odd path gains nothing by slipping past its route to another."""
    later_barriers: set[tuple[Policy, ...]] = set()
    for piece in reversed(pieces):
        own = tuple(policy for policy in piece.route.policies if isinstance(policy, _BARRIERS))
        if not _is_simple(piece) or (own and later_barriers - {own} and not piece.takes_all_paths):
            return False
        if isinstance(piece.route.action, Forward):
            later_barriers.add(own)
    buckets = [repr(limit) for piece in pieces for limit in piece.limits for _ in piece.tolerant_matches]
    return len(set(buckets)) == len(buckets)  # only a table with scripts has some that routes can share


def _is_simple(piece: Piece) -> bool:
    route = piece.route
    rest = structs.replace(
        route, policies=tuple(p for p in route.policies if not _holds_without_lua(p, route))
    )
    if not may_serve_unpatched(rest) or None in map(odd_paths.tolerant, route.matches):
        return False
    if piece.to_https:
        return True
    if piece.native is None or not piece.patch.get(CONFIGS, {}).keys().isdisjoint(filters.SCRIPTS):
        return False
    # A user's answer may be there to hide a path, unless it says that a backend is missing.
    is_own = route.origin.ref is None and isinstance(route.action, Respond)  # such as an ACME challenge's
    return (
        isinstance(route.action, Forward) or route.action == Respond(503) or is_own or piece.takes_all_paths
    )


def _holds_without_lua(policy: Policy, route: Route) -> bool:
    match policy:
        case PathRewrite():  # Envoy skips it for a path that misses its pattern, as bytes outside UTF-8 do
            has_regex = not any(odd_paths.takes_all(match.path) for match in route.matches)
            return has_regex and constant(policy.path) is not None and not route.policy(Captures)
        case HeaderEdits():  # a client could forge an edited header by its underscored name
            return not policy.request
    return isinstance(policy, (*_BARRIERS, HostRewrite))
