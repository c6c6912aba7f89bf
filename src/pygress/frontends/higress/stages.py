"""From WasmPlugins to the model's plugins."""

from pygress.diagnostics import Effect, Ref
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.frontends.higress.plugins.plugin import ParsedPlugin, parse_plugin
from pygress.frontends.resolve.stages import Resolver
from pygress.model.plugins import Plugin, Rule, Scope
from pygress.objects.higress import WasmPlugin


class PluginStages(StageGroup):
    def __init__(self, resolver: Resolver, model: Model) -> None:
        super().__init__()
        parsed = self.add(
            Stage(
                resolver.inputs.of_kind(WasmPlugin.__name__),
                lambda _, source, reader: parse_plugin(source, resolver.lookup(reader)),
                _plugin_failed,
            )
        )
        self.report(parsed)
        model.plugins.include(parsed, lambda ref, result: [(ref, result.plugin)])


def _plugin_failed(ref: Ref, _: WasmPlugin, error: Exception, __: Reader) -> ParsedPlugin:
    """What it covers is unknown, so it covers everything."""
    return ParsedPlugin(
        Plugin(ref, (Rule(Scope(), None),)), (fault(ref, "reading it", error, Effect.ROUTE_DENIED),)
    )
