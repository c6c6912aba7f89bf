"""The plugins' filter chains for one kind of Envoy, without what that has failed to start."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.engine.memo import Reader, Stage, Table, Untracked
from pygress.engine.model import Model
from pygress.engine.views import Index
from pygress.model.plugins import Plugin
from pygress.outputs.envoy import filters, trials
from pygress.outputs.envoy.plugins import chain_config, chain_resource, instance_name
from pygress.outputs.envoy.stages.selection import Selection
from pygress.outputs.xds_output import XdsOutput
from pygress.xds import Resource


class _RefusedInstance(NamedTuple):
    diagnostics: tuple[Diagnostic, ...]


class PluginChains:
    """Envoy rejects a whole chain over one plugin. Sent again without it, the others work."""

    def __init__(self, output: XdsOutput, model: Model, own: Selection) -> None:
        self._own, self._plugins = own, model.plugins
        self._refused: Table[str, bool] = Table()
        self._instances = output.add(Index(model.plugins, _instances_of))
        self._instances.watch(lambda name, _old, new: None if new else self._refused.put(name, None))
        output.report(output.add(Stage(self._refused, self._explain)))
        members = output.add(
            Index(model.plugins, lambda _, plugin: ((name, plugin) for name in filters.PLUGIN_CHAINS))
        )
        output.publish(output.add(Stage(members, self._render)))

    def note_rejection(self, message: str) -> bool:
        """Whether it is news about a plugin, which the next run of the engine then acts on."""
        return self.refuse(name for name in self._instances.values if name in message)

    def running(self) -> list[str]:
        return sorted(self._instances.values.keys() - self._refused.values.keys())

    def trial_of(self, instances: Collection[str]) -> Resource:
        plugins = self._in_order(self._plugins.values.values(), Untracked())
        others = self._instances.values.keys() - set(instances)
        return trials.of_http_filters(chain_config(name, plugins, others) for name in filters.PLUGIN_CHAINS)

    def refuse(self, instances: Iterable[str]) -> bool:
        news = set(instances).intersection(self.running())
        for name in news:
            self._refused.put(name, True)
        return bool(news)

    def _in_order(self, plugins: Iterable[Plugin], reader: Reader) -> list[Plugin]:
        if (routes := self._own.settings(reader).plugins_only_for) is not None:
            plugins = (own for plugin in plugins if (own := plugin.only_for(routes)).rules)
        return sorted(plugins, key=lambda plugin: plugin.rank)

    def _explain(self, name: str, _: bool, reader: Reader) -> _RefusedInstance:
        return _RefusedInstance(tuple((reader.get(self._instances, name) or {}).values()))

    def _render(self, name: str, members: Mapping[Ref, Plugin], reader: Reader) -> Resource | None:
        if not self._own.settings(reader).runs_plugins:
            return None
        plugins = self._in_order(members.values(), reader)
        instances = (instance for plugin in plugins for instance, _ in _instances_of(None, plugin))
        return chain_resource(name, plugins, {each for each in instances if reader.get(self._refused, each)})


def _instances_of(_: object, plugin: Plugin) -> Iterator[tuple[str, Diagnostic]]:
    """Each with what to say if it is refused."""
    message = "Envoy cannot start the module with this configuration; its log has the cause"
    effect = Effect.NOT_ENFORCED if plugin.fails_open else Effect.ROUTE_DENIED
    for rule in reversed(plugin.rules):
        if name := instance_name(plugin, rule):
            yield name, Diagnostic(Code.BAD_PLUGIN, plugin.ref, rule.field, message, effect)
