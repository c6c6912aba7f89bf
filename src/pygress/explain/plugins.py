"""The plugins that cover a route, and whether they can run. `lua/plugins_choose.lua` chooses alike."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.engine.model import Model
from pygress.explain.explanation import Check
from pygress.explain.knowledge import Knowledge
from pygress.model.backends import Backend
from pygress.model.plugins import Plugin, PluginPhase, Rule, Scope, covers_host
from pygress.model.policy import Phase
from pygress.model.routes import Forward, Route

_FAILURES = (Effect.ROUTE_DENIED, Effect.NOT_ENFORCED)


class PluginState(Enum):
    RUNS = auto()
    UNFETCHED = auto()  # a one-off command does not fetch its module
    SKIPPED = auto()  # it cannot run, and fails open
    SHUTS = auto()


class Cover(NamedTuple):
    plugin: Plugin
    state: PluginState
    causes: tuple[Diagnostic, ...]  # why it cannot run; none while its module is being fetched
    is_partial: bool  # it covers only some of the route's backends

    @property
    def problem(self) -> str:
        cause = self.causes[0].message if self.causes else "its module has not been fetched yet"
        return f"{self.plugin.ref} cannot run: {cause}"


def plugins_of(model: Model, gateway: str) -> list[Plugin]:
    """In the order in which they run."""
    settings = model.settings.values.get(gateway)
    plugins = list(model.plugins.values.values()) if settings and settings.runs_plugins else []
    if settings and settings.plugins_only_for is not None:
        plugins = [plugin.only_for(settings.plugins_only_for) for plugin in plugins]
    return sorted(plugins, key=lambda plugin: plugin.rank)


def covers(plugins: list[Plugin], host: str, route: Route | None, knowledge: Knowledge) -> Iterator[Cover]:
    """`host` is a request's, in lower case."""
    targets: list[Backend | None] = [None]
    if route and isinstance(route.action, Forward):
        targets = [destination.backend for destination in route.action.destinations]
    for plugin in plugins:
        rules = [
            next((rule for rule in plugin.rules if _fits(rule.scope, host, route, target)), None)
            for target in targets
        ]
        states = {rule: _state(plugin, rule, knowledge) for rule in rules if rule}
        for state, causes in dict(states.values()).items():
            yield Cover(plugin, state, causes, not all(rule and states[rule][0] is state for rule in rules))


def plugin_check(cover: Cover) -> tuple[Phase, Check]:
    ref = cover.plugin.ref
    phase = Phase.ADDRESSES if cover.plugin.phase is PluginPhase.AUTHN else Phase.AUTHENTICATION
    demand = f"the consent of {ref}"
    if cover.state is PluginState.SKIPPED:
        return phase, Check(f"nothing of a plugin that fails open, since {cover.problem}", True)
    if cover.state is PluginState.SHUTS and cover.is_partial:
        return phase, Check.open(demand, f"which backend is drawn; for some, {cover.problem}", 503)
    if cover.state is PluginState.SHUTS:
        return phase, Check(demand, False, 503, f"the route is shut: {cover.problem}")
    fetching = f"whether the module of {ref} can be fetched, and " * (cover.state is PluginState.UNFETCHED)
    return phase, Check.open(demand, f"{fetching}what {'it' if fetching else ref} does with the request")


def _state(plugin: Plugin, rule: Rule, knowledge: Knowledge) -> tuple[PluginState, tuple[Diagnostic, ...]]:
    failures = [each for each in knowledge.about(plugin.ref) if each.effect in _FAILURES]
    fields = {other.field for other in plugin.rules}
    own = [each for each in failures if each.field == rule.field]
    causes = (*own, *(each for each in failures if each.field not in fields))
    if plugin.module and rule.configuration and not any(each.code is Code.BAD_PLUGIN for each in own):
        return PluginState.RUNS, ()
    if knowledge.offline and rule.configuration and not causes:
        return PluginState.UNFETCHED, ()
    return PluginState.SKIPPED if plugin.fails_open else PluginState.SHUTS, causes


def _fits(scope: Scope, host: str, route: Route | None, backend: Backend | None) -> bool:
    owners = (route.origin.ref, route.origin.primary) if route else ()
    service, _, port = str(backend.address).lower().rpartition(":") if backend else ("", "", "")
    return (
        (not scope.ingresses or any(ref and ref.qualified_name in scope.ingresses for ref in owners))
        and (not scope.domains or any(covers_host(domain, host) for domain in scope.domains))
        and (
            not scope.services
            or any(name == service and str(own or port) == port for name, own in scope.services)
        )
    )
