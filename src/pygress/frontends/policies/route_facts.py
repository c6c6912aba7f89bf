"""Variables such as `$service_name`, which are constant on any one route."""

from collections.abc import Callable, Hashable, Mapping
from functools import cache
from typing import Any, TypeVar, get_args

from msgspec import Struct, structs

from pygress.model.routes import Redirect, Route
from pygress.model.text import Source, Variable

T = TypeVar("T")
_ValueOf = Callable[[Variable], str | Variable]


def with_facts(route: Route, facts: Mapping[str, str]) -> Route:
    return with_values(route, lambda each: facts[each.name] if each.source is Source.ROUTE_FACT else each)


def may_need_facts(route: Route) -> bool:
    """The redirect to HTTPS, which most hosts have, needs none."""
    location = route.action.location if isinstance(route.action, Redirect) else ()
    names_one = any(isinstance(part, Variable) and part.source is Source.ROUTE_FACT for part in location)
    return names_one or _has_variable_policy(route)


def _has_variable_policy(route: Route) -> bool:
    return any(map(_holds_variables, map(type, route.policies)))


def with_values(route: Route, value_of: _ValueOf) -> Route:
    if not (isinstance(route.action, Redirect) or _has_variable_policy(route)):
        return route
    return structs.replace(
        route, action=_bound(route.action, value_of), policies=_bound(route.policies, value_of)
    )


@cache
def _holds_variables(annotation: Hashable) -> bool:
    """Whether a value of this type can have a variable anywhere inside."""
    if annotation is Variable:
        return True
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        return any(_holds_variables(field.type) for field in structs.fields(annotation))
    return any(map(_holds_variables, get_args(annotation)))


def _bound(value: T, value_of: _ValueOf) -> T:
    """Returns the same object where nothing changes, so that routes go on sharing their policies."""
    result: Any = value
    if isinstance(value, Variable):
        result = value_of(value)
    elif isinstance(value, tuple) or (isinstance(value, Struct) and _holds_variables(type(value))):
        items = value if isinstance(value, tuple) else structs.astuple(value)
        bound = tuple([_bound(item, value_of) for item in items])
        if bound != items:
            result = bound if isinstance(value, tuple) else type(value)(*bound)
    return result  # type: ignore[no-any-return]
