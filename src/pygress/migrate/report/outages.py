"""The objects whose requests get no further than the gateway, as the model's routes show them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, Severity
from pygress.engine.model import Model
from pygress.explain import Knowledge
from pygress.explain.plugins import PluginState, covers, plugins_of
from pygress.explain.request import path_fits
from pygress.frontends.gateway_api.routes import SERVED
from pygress.migrate.compare.samples import samples
from pygress.migrate.report.orphans import Orphans
from pygress.model.gateway import HostKey
from pygress.model.hostnames import names_covering
from pygress.model.matching import Match, PathKind
from pygress.model.plugins import Plugin
from pygress.model.routes import Host, Route, Shut
from pygress.model.status import RouteStatus

_DENIALS = (Effect.ROUTE_DENIED, Effect.HOST_DENIED)
_ANY_LABEL = "z0-q7"


class Outage(NamedTuple):
    ref: Ref
    host: str  # empty where a whole listener is out
    reason: str
    causes: tuple[Diagnostic, ...]


class _Closure(NamedTuple):
    reason: str
    causes: tuple[Diagnostic, ...]


class OutageFinder:
    """What is shut only for want of one of the `absences` counts as open: that object is assumed to exist."""

    def __init__(self, model: Model, diagnostics: list[Diagnostic], absences: Collection[Diagnostic]) -> None:
        self._model, self._absences = model, set(absences)
        errors = [each for each in (*diagnostics, *absences) if each.severity is Severity.ERROR]
        self._knowledge = Knowledge(lambda: errors, offline=True)
        self._of_settings = [
            each
            for each in errors
            if each.effect in _DENIALS and (not each.ref or each.ref.kind == "ConfigMap")
        ]
        self._of_listeners = [each for each in errors if each.ref and each.ref.kind == "Gateway"]
        self._plugins = {  # only one with an error can shut anything
            gateway: [plugin for plugin in plugins_of(model, gateway) if self._knowledge.about(plugin.ref)]
            for gateway in model.gateways.values
        }
        wide = (host for key, host in model.hosts.values.items() if key.name.startswith("*"))
        self._lent = {(route.origin.ref, route.origin.field) for host in wide for route in host.routes}

    def outages(self, orphans: Orphans) -> Iterator[Outage]:
        for key, host in self._model.hosts.values.items():
            yield from self._of_host(key, host, orphans)
        for ref, status in self._model.statuses.values.items():
            if isinstance(status, RouteStatus):
                yield from self._of_parents(ref, status)

    def _of_host(self, key: HostKey, host: Host, orphans: Orphans) -> Iterator[Outage]:
        plugins = self._plugins.get(key.gateway, [])
        names = list(self._names_served(key, plugins))
        earlier: list[tuple[Match, _Closure]] = []
        for route in host.routes:
            origin = route.origin
            closures = list(self._by_plugins(route, plugins, names))
            if own := self._by_action(route):
                closures.append(own)
                earlier += ((_reach(route, match, host), own) for match in route.matches)
            elif earlier and (host.name.startswith("*") or (origin.ref, origin.field) not in self._lent):
                closures += _taking(route, earlier)
            adopted = orphans.get((key, origin.ref, origin.field), ())
            for ref in (origin.ref, *origin.others, *adopted) if closures else ():
                yield from (Outage(ref, host.name, *closure) for closure in closures if ref)

    def _by_action(self, route: Route) -> _Closure | None:
        origin, about = route.origin, self._knowledge.about
        if not isinstance(route.action, Shut):  # Istio's output shuts more than the model does
            refusals = (each for each in about(origin.ref) if each.code is Code.ISTIO_UNSUPPORTED)
            causes = [each for each in refusals if each.effect in _DENIALS]
            return self._closure(causes[0].message, causes) if causes else None
        causes = [each for each in about(origin.ref) if origin.ref and _may_shut(each, route)]
        causes += (each for ref in origin.others for each in about(ref) if each.effect is Effect.HOST_DENIED)
        by_plugin = about(route.action.by) if route.action.by else ()
        causes += (each for each in by_plugin if each.effect in (*_DENIALS, Effect.PATH_DENIED))
        causes += self._of_settings if origin.ref or not origin.others else self._of_listeners
        return self._closure(route.action.reason, causes)

    def _by_plugins(self, route: Route, plugins: list[Plugin], names: list[str]) -> Iterator[_Closure]:
        for name in names:
            for cover in covers(plugins, name, route, self._knowledge):
                if cover.state is PluginState.SHUTS and (
                    closure := self._closure(cover.problem, cover.causes)
                ):
                    yield closure

    def _names_served(self, key: HostKey, plugins: list[Plugin]) -> Iterator[str]:
        """One name of the host's for each way in which the plugins' domains can take it."""
        domains = {domain for plugin in plugins for rule in plugin.rules for domain in rule.scope.domains}
        yield from [key.name.replace("*", _ANY_LABEL)] if plugins else ()
        for domain in sorted(domains) if key.name.startswith("*") else ():
            rest = _ANY_LABEL + key.name[1:] if domain.endswith("*") else _ANY_LABEL
            for name in {domain.replace("*", rest), domain.replace("*", key.name[2:] or _ANY_LABEL)}:
                keys = (key._replace(name=each) for each in names_covering(name))
                if next(filter(self._model.hosts.values.get, keys), None) == key:
                    yield name

    def _of_parents(self, ref: Ref, status: RouteStatus) -> Iterator[Outage]:
        for parent in status.parents:
            errors = self._knowledge.about(parent.parent)
            idle = [
                each
                for each in parent.conditions
                if (each.type, each.reason) == (SERVED, "ListenerNotServing")
            ]
            causes = [each for each in errors if idle or each.effect is Effect.NOT_PROVISIONED]
            if (idle or causes) and (closure := self._closure((idle or causes)[0].message, causes)):
                yield Outage(ref, "", *closure)

    def _closure(self, reason: str, causes: Collection[Diagnostic]) -> _Closure | None:
        real = tuple(dict.fromkeys(each for each in causes if each not in self._absences))
        return _Closure(reason, real) if real or not causes else None


def _may_shut(error: Diagnostic, route: Route) -> bool:
    place = route.origin.field
    is_here = error.field[: len(place)] == place or error.field[:1] == ("metadata",)
    return error.effect in _DENIALS or (error.effect is Effect.PATH_DENIED and is_here)


def _reach(shut: Route, match: Match, host: Host) -> Match:
    """A rule's conditions pick requests of its own. Those of a server snippet pick anybody's."""
    if shut.origin.field:
        return match
    deeper = (each for each in match.conditions if each.name == ":authority" and each.negate)
    return Match(match.path, tuple(deeper) if host.name.startswith("*.") else ())


def _taking(route: Route, earlier: list[tuple[Match, _Closure]]) -> list[_Closure]:
    """The first of the earlier shut routes that takes all the paths that stand for this one."""
    path, conditions = route.matches[0].path, set(route.matches[0].conditions)
    paths = samples(path.value) if path.kind is PathKind.REGEX else (path.value,)
    if path.kind in (PathKind.PREFIX, PathKind.SEGMENTS):
        paths += (f"{path.value.rstrip('/')}/{_ANY_LABEL}",)
    for match, closure in earlier if paths else ():
        if conditions.issuperset(match.conditions) and all(path_fits(match.path, each) for each in paths):
            return [closure]
    return []
