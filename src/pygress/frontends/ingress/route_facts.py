"""Variables such as `$service_name`, which are constant on any one route."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec import Struct, structs

from pygress.model.backends import Backend
from pygress.model.guards import Authentication, Passwords
from pygress.model.headers import HeaderEdits
from pygress.model.policies import Hashing, HostRewrite, PathRewrite, ResponseRewrites
from pygress.model.routes import Redirect, Route
from pygress.model.text import Source, Variable

T = TypeVar("T")

_HOLD_TEXT = (HeaderEdits, Authentication, PathRewrite, HostRewrite, Hashing, ResponseRewrites)


def with_facts(route: Route, facts: Mapping[str, str]) -> Route:
    if not isinstance(route.action, Redirect) and not any(isinstance(p, _HOLD_TEXT) for p in route.policies):
        return route
    return structs.replace(route, action=_bound(route.action, facts), policies=_bound(route.policies, facts))


def _bound(value: T, facts: Mapping[str, str]) -> T:
    """Returns the same object where nothing changes, so that routes go on sharing their policies."""
    result: Any = value
    if isinstance(value, Variable):
        result = facts[value.name] if value.source is Source.ROUTE_FACT else value
    elif isinstance(value, tuple | Struct) and not isinstance(value, Backend | Passwords):
        items = value if isinstance(value, tuple) else structs.astuple(value)
        bound = tuple([_bound(item, facts) for item in items])
        if bound != items:
            result = bound if isinstance(value, tuple) else type(value)(*bound)
    return result  # type: ignore[no-any-return]
