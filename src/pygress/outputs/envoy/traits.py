"""What a virtual host needs to know of all its routes before it can spell any."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from pygress.model.guards import BodyLimit
from pygress.model.policies import Retry
from pygress.model.routes import Forward, Route, Shut
from pygress.outputs.envoy import bodies
from pygress.outputs.envoy.policies import login, resilience

MANY_ROUTES = 200  # from here on, a host's routes are remembered one by one
MOST_REMEMBERED = 8192

T = TypeVar("T")


class Traits(NamedTuple):
    body_rule: bodies.BodyRule | None  # the commonest among the routes that forward
    retry: Retry | None  # the commonest
    asks_if_repeatable: bool
    has_login: bool
    is_guarded: bool


def traits_of(routes: Sequence[Route]) -> Traits:
    counts = Counter(map(_remembered if len(routes) > MANY_ROUTES else _of_route, routes))
    rules: Counter[bodies.BodyRule] = Counter()
    retries: Counter[Retry] = Counter()
    for each, count in counts.items():
        rules.update({each.body_rule: count} if each.body_rule else {})
        retries.update({each.retry: count} if each.retry else {})
    return Traits(
        _commonest(rules),
        _commonest(retries),
        any(each.asks_if_repeatable for each in counts),
        any(each.has_login for each in counts),
        any(each.is_guarded for each in counts),
    )


def _commonest(counts: Counter[T]) -> T | None:
    return max(counts, key=counts.__getitem__, default=None)


def _of_route(route: Route) -> Traits:
    retry = route.policy(Retry)
    has_guard = any(policy.is_guard and not isinstance(policy, BodyLimit) for policy in route.policies)
    return Traits(
        bodies.body_rule(route) if isinstance(route.action, Forward) else None,
        retry,
        resilience.asks_table(retry),
        login.login_of(route) is not None,
        has_guard or isinstance(route.action, Shut),
    )


_remembered = lru_cache(maxsize=MOST_REMEMBERED)(_of_route)
