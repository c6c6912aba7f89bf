"""From WasmPlugins to the model's plugins, and from built-in ones to the policies of its hosts."""

from collections.abc import Iterator

from pygress.diagnostics import Effect, Ref
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index
from pygress.frontends.higress.builtins.hosts import PluggedHost, plug
from pygress.frontends.higress.builtins.rules import PluginPolicies
from pygress.frontends.higress.plugins.plugin import ParsedPlugin, parse_plugin
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import INGRESS_GATEWAY, HostKey
from pygress.model.matching import EVERYTHING
from pygress.model.plugins import Plugin, Rule, Scope
from pygress.model.routes import Host, Origin, Route, Shut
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
        self._built_ins = Index(parsed, _built_in)
        self._offered = model.offered_hosts
        plugged = self.add(Stage(self._offered, self._plug, _host_failed, eager=True))
        plugged.depend_on(self._built_ins)
        self.report(plugged)
        model.hosts.include(plugged, lambda key, result: [(key, result.host)])

    def _plug(self, key: HostKey, host: Host, reader: Reader) -> PluggedHost:
        if not (built_ins := self._built_ins.values.get(None)):
            return PluggedHost(host)
        return plug(
            host,
            sorted(built_ins.values(), key=lambda plugin: plugin.rank),
            key.gateway == INGRESS_GATEWAY,
            lambda name: reader.get(self._offered, key._replace(name=name)) is not None,
        )


def _built_in(_: Ref, parsed: ParsedPlugin) -> Iterator[tuple[None, PluginPolicies]]:
    if parsed.policies:
        yield None, parsed.policies


def _plugin_failed(ref: Ref, _: WasmPlugin, error: Exception, __: Reader) -> ParsedPlugin:
    """What it covers is unknown, so it covers everything."""
    return ParsedPlugin(
        Plugin(ref, (Rule(Scope(), None),)), (fault(ref, "reading it", error, Effect.ROUTE_DENIED),)
    )


def _host_failed(_: HostKey, host: Host, error: Exception, __: Reader) -> PluggedHost:
    failure = fault(None, f"applying plugins to {host.name}", error, Effect.HOST_DENIED)
    return PluggedHost(
        Host(host.name, (Route(Origin(None), (EVERYTHING,), Shut(failure.message)),)), (failure,)
    )
