"""The plugins' filter chains for one kind of Envoy, without what that has failed to start."""

from collections.abc import Iterator

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.engine.memo import Index, Reader, Stage, Table
from pygress.frontends.ingress.stages import Engine
from pygress.model.plugins import Plugin
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.plugins import chain_resource, instance_name
from pygress.xds import Resource


class PluginChains:
    """Envoy rejects a whole chain over one plugin. Sent again without it, the others work."""

    def __init__(self, engine: Engine) -> None:
        self._findings = engine.findings
        self._refused: Table[str, bool] = Table()
        self._instances = Index(engine.plugins, _instances_of)
        self._instances.watch(self._forget_unused)
        self._members = Index(
            engine.plugins, lambda _, plugin: ((name, plugin) for name in filters.PLUGIN_CHAINS)
        )
        self.resources = Stage(self._members, self._render)

    def note_rejection(self, message: str) -> bool:
        """Whether it is news about a plugin, which the next run of the engine then acts on."""
        news = [
            name for name in self._instances.values if name in message and name not in self._refused.values
        ]
        for name in news:
            self._refused.put(name, True)
            self._findings.put((self, name), tuple(self._instances.values[name].values()))
        return bool(news)

    def close(self) -> None:
        for name in tuple(self._refused.values):
            self._forget_unused(name, None, None)
        self._instances.close()
        self._members.close()

    def _forget_unused(self, name: str, _old: object, new: object) -> None:
        if new is None:
            self._refused.put(name, None)
        self._findings.put(
            (self, name),
            tuple(self._instances.values[name].values()) if name in self._refused.values else None,
        )

    def _render(self, name: str, _: object, reader: Reader) -> Resource:
        plugins = sorted(self._members.values[name].values(), key=lambda plugin: plugin.rank)
        refused = {instance for instance in self._instances.values if reader.get(self._refused, instance)}
        return chain_resource(name, plugins, refused)


def _instances_of(_: object, plugin: Plugin) -> Iterator[tuple[str, Diagnostic]]:
    """Each with what to say if it is refused."""
    message = "Envoy cannot start the module with this configuration; its log has the cause"
    effect = Effect.NOT_ENFORCED if plugin.fails_open else Effect.ROUTE_DENIED
    for rule in reversed(plugin.rules):
        if name := instance_name(plugin, rule):
            yield name, Diagnostic(Code.BAD_PLUGIN, plugin.ref, rule.field, message, effect)
