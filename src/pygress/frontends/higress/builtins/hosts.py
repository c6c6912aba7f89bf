"""A host, with the policies of the built-in plugins on the routes that their rules cover."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.higress.builtins.consumers import without_refused
from pygress.frontends.higress.builtins.effects import Effects, Incompatible, affected, shut
from pygress.frontends.higress.builtins.match_list import host_condition
from pygress.frontends.higress.builtins.rules import PluginPolicies, Request
from pygress.model.backends import Address
from pygress.model.matching import PLAIN_HTTP, Condition
from pygress.model.plugins import covers_host
from pygress.model.routes import Forward, Host, Redirect, Route, Shut
from pygress.model.transforms import Transformation

MOST_COPIES = 1024  # of one route

_ANY_TEXT = "\0"  # in a host's name, what no domain spells out

_Choice = tuple[tuple[PluginPolicies, int], ...]


class PluggedHost(NamedTuple):
    host: Host
    diagnostics: tuple[Diagnostic, ...] = ()


class _Names(NamedTuple):
    """Names of a host that all rules treat alike."""

    example: str
    conditions: tuple[Condition, ...] = ()


def plug(
    host: Host, plugins: Sequence[PluginPolicies], is_shared: bool, has_host: Callable[[str], bool]
) -> PluggedHost:
    """Unless the proxies are `is_shared`, a namespace can read them, so only its routes' own rules count."""
    names = list(_names_of(host.name, plugins, has_host)) if is_shared else [_Names("")]
    routes: list[Route] = []
    diagnostics: list[Diagnostic] = []
    for route in host.routes:
        if _is_exempt(route):
            routes.append(route)
            continue
        choices = [(each.conditions, _choice(route, each.example, plugins)) for each in names]
        # Only the last few that agree can go: an earlier one hides those after it.
        while len(choices) > 1 and choices[-2][1] == choices[-1][1]:
            del choices[-2]
        try:
            if sum(prod(p.rules[n][1].route_count() for p, n in own) for _, own in choices) > MOST_COPIES:
                raise Incompatible(f"their domains and lists would make over {MOST_COPIES} routes of one")
            routes += [
                each for conditions, own in choices for each in _applied(route, conditions, own, is_shared)
            ]
        except Incompatible as error:
            message = (
                f"the plugins for {route.origin.ref or 'a route'} on {host.name} cannot be combined: {error}"
            )
            refs = sorted({plugin.ref for _, own in choices for plugin, _ in own})
            is_guarded = any(plugin.is_guard for _, own in choices for plugin, _ in own)
            effect = Effect.PATH_DENIED if is_guarded else Effect.NOT_ENFORCED
            diagnostics += (Diagnostic(Code.BAD_PLUGIN, ref, (), message, effect) for ref in refs)
            routes.append(shut(route, Shut(message, refs[0])) if is_guarded else route)
    is_same = len(routes) == len(host.routes) and all(
        a is b for a, b in zip(routes, host.routes, strict=True)
    )
    plugged = host if is_same else structs.replace(host, routes=tuple(routes))
    return PluggedHost(plugged, tuple(dict.fromkeys(diagnostics)))


def _is_exempt(route: Route) -> bool:
    """A refusal needs no guard, and a password must not be asked for before the redirect to HTTPS."""
    action = route.action
    if isinstance(action, Redirect) and all(PLAIN_HTTP in match.conditions for match in route.matches):
        return True
    is_own_answer = route.origin.ref is None and not isinstance(action, Forward)
    return is_own_answer or isinstance(action, Shut) or bool(route.origin.guard)


def _names_of(
    name: str, plugins: Sequence[PluginPolicies], has_host: Callable[[str], bool]
) -> Iterator[_Names]:
    """The narrowest first. The last takes the rest."""
    if not name.startswith("*"):
        yield _Names(name)
        return
    domains = sorted(
        {domain for plugin in plugins for domain in plugin.domains()}, key=lambda d: (-len(d), d)
    )
    inside = [
        domain for domain in domains if domain != name and covers_host(name, domain) and domain[-1] != "*"
    ]
    for domain in inside:
        if "*" not in domain and not has_host(domain):
            yield _Names(domain, (host_condition(domain),))
    starts = [domain for domain in domains if domain != "*" and domain.endswith("*")]
    ends = [domain for domain in inside if domain.startswith("*")]
    for start, end in product([*starts, ""], [*ends, ""]):
        conditions = tuple(host_condition(domain) for domain in (start, end) if domain)
        yield _Names(start[:-1] + _ANY_TEXT + (end or name)[1:], conditions)


def _choice(route: Route, host: str, plugins: Sequence[PluginPolicies]) -> _Choice:
    """A route that shares its requests among services gets the rule of each."""
    owners = tuple(ref.qualified_name for ref in (route.origin.ref, route.origin.primary) if ref)
    backends = route.action.backends() if isinstance(route.action, Forward) else []
    requests = [Request(host, owners, _service(each.address)) for each in backends] or [Request(host, owners)]
    return tuple(
        (plugin, index)
        for plugin in plugins
        for index in sorted({n for n in map(plugin.rule_for, requests) if n is not None})
    )


def _service(address: Address) -> tuple[str, int | None]:
    name, _, port = str(address).lower().rpartition(":")
    return name, int(port) if port.isdigit() else None


def _applied(
    route: Route, conditions: tuple[Condition, ...], choice: _Choice, is_shared: bool
) -> list[Route]:
    routes = [route.narrowed(*conditions) if conditions else route]
    active = [(plugin, effects) for plugin, n in choice if (effects := plugin.rules[n][1]) != Effects()]
    first_guard = next((n for n, (plugin, _) in enumerate(active) if plugin.is_guard), None)
    for position, (plugin, effects) in enumerate(active):
        is_early = plugin.is_early if first_guard is None else position < first_guard
        timed = _early(effects) if is_early else effects
        timed = timed if is_shared else without_refused(timed)
        routes = [new for old in routes for new in ([old] if _is_exempt(old) else affected(old, timed))]
    return routes


def _early(effects: Effects) -> Effects:
    policies = (
        Transformation(early=policy.late, response=policy.response)
        if isinstance(policy, Transformation)
        else policy
        for policy in effects.policies
    )
    return structs.replace(effects, policies=tuple(policies))
