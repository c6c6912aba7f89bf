"""Session persistence: a client stays with its endpoint, and so with its share of a weighted rule."""

import hashlib
import math
import re

from msgspec import structs

from pygress.diagnostics import Code, Effect, Field
from pygress.frontends.gateway_api.context import ApiContext, NotUsable
from pygress.frontends.gateway_api.filters import UNSUPPORTED_VALUE
from pygress.model import regex
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import Comparison, Condition, Subject
from pygress.model.policies import Affinity
from pygress.model.routes import Destination, Forward, Route
from pygress.model.rule_filters import HeaderAffinity
from pygress.objects.gateway_api.routes import SessionPersistence
from pygress.objects.gateway_api.schema import seconds

_TOKEN = re.compile(r"[-A-Za-z0-9!#$&'*+.^_`|~]+")


def stickiness(
    spec: SessionPersistence, rule: Field, shares: int, context: ApiContext
) -> Affinity | HeaderAffinity:
    """Raises `NotUsable`."""
    at = (*rule, "sessionPersistence")
    name = spec.session_name or f"session-{_tag(f'{context.ref} {rule[-1]}')}"
    if not _TOKEN.fullmatch(name) or name.lower() == "host":
        raise NotUsable(UNSUPPORTED_VALUE, Code.BAD_VALUE, "its sessionName cannot name a cookie or a header")
    unmet = {
        "idleTimeout is not supported": spec.idle_timeout,
        "a session by header has no absoluteTimeout": spec.type == "Header" and spec.absolute_timeout,
        "a session by header does not choose among backendRefs": spec.type == "Header" and shares > 1,
    }
    for message in filter(unmet.get, unmet):
        context.report(Code.UNSUPPORTED_SETTING, at, message, Effect.SERVED)
    if spec.type == "Header":
        return HeaderAffinity(name.lower())
    lifetime = math.ceil(seconds(spec.absolute_timeout)) or None
    return Affinity(name, "/", lifetime, pinned=True, ends_with_browser=not spec.is_permanent)


def pinned_to_shares(route: Route) -> list[Route]:
    """Envoy picks the share before it reads the session, so a second cookie remembers the share."""
    affinity = route.policy(Affinity)
    if not (affinity and isinstance(route.action, Forward) and len(route.action.destinations) > 1):
        return [route]
    lifetime = "" if affinity.ends_with_browser or not affinity.max_age else f"; Max-Age={affinity.max_age}"
    returning, newcomers = [], []
    for share in route.action.destinations:
        if share.backend is None:
            newcomers.append(share)
            continue
        cookie = f"{affinity.cookie}-backend={_tag(str(share.backend.address))}"
        has_cookie = Condition(
            Subject.HEADER, "cookie", Comparison.REGEX, rf"(?:.*; ?)?{regex.literal(cookie)}(?:;.*)?"
        )
        returning.append(_forwarding(route, share).narrowed(has_cookie))
        remember = HeaderEdit(Operation.APPEND, "set-cookie", (f"{cookie}; Path=/; HttpOnly{lifetime}",))
        newcomers.append(structs.replace(share, headers=share.headers + HeaderEdits(response=(remember,))))
    return [*returning, _forwarding(route, *newcomers)]


def _forwarding(route: Route, *shares: Destination) -> Route:
    return structs.replace(route, action=Forward(shares))


def _tag(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
