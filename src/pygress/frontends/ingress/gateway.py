"""The gateway that serves Ingresses: its settings and its listeners."""

from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Diagnostic, Effect
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage, singleton
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index
from pygress.frontends.annotations.configmap.connections import UNDERSCORES
from pygress.frontends.annotations.configmap.gateway import read_settings
from pygress.frontends.annotations.configmap.ports import relay_listeners
from pygress.frontends.annotations.configmap.reader import read_controller
from pygress.frontends.higress.config import with_higress_config
from pygress.frontends.resolve.dialects import dialect_for
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import INGRESS_GATEWAY, Listener
from pygress.model.settings import GatewaySettings
from pygress.objects.ingress import IngressClass


class _BuiltGateway(NamedTuple):
    settings: GatewaySettings
    listeners: tuple[Listener, ...]
    diagnostics: tuple[Diagnostic, ...]


def _serves_only_higress(lookup: Lookup) -> bool:
    options = lookup.options
    dialects = [dialect_for(*chosen) for chosen in options.classes.items()]
    if options.controller_class and all(dialect.higress_semantics for dialect in dialects):
        ours = (
            each.ref.name
            for each in lookup.all_of(IngressClass)
            if each.controller == options.controller_class
        )
        dialects += (dialect_for(name, options.classes.get(name)) for name in ours)
    return bool(dialects) and all(dialect.higress_semantics for dialect in dialects)


class IngressGateway(StageGroup):
    def __init__(self, resolver: Resolver, model: Model) -> None:
        super().__init__()
        self._resolver = resolver
        self._any_plugin = Index(model.plugins, lambda _, __: [(None, True)])
        built = self.add(Stage(singleton(), self._build, self._failed))
        self.report(built)
        model.settings.include(built, lambda _, gateway: [(INGRESS_GATEWAY, gateway.settings)])
        model.listeners.include(
            built, lambda _, gateway: ((each.key(INGRESS_GATEWAY), each) for each in gateway.listeners)
        )

    def _build(self, _: None, __: bool, reader: Reader) -> _BuiltGateway:
        lookup = self._resolver.lookup(reader)
        diagnostics: list[Diagnostic] = []
        settings = with_higress_config(read_settings(lookup, diagnostics), lookup, diagnostics)
        if _serves_only_higress(lookup) and not read_controller(lookup).own.has(UNDERSCORES):
            clients = structs.replace(settings.clients, allows_underscores=True)
            settings = structs.replace(settings, clients=clients)
        listeners = (*lookup.listeners, *relay_listeners(lookup, diagnostics))
        return _BuiltGateway(self._with_plugins(settings, reader), listeners, tuple(diagnostics))

    def _failed(self, _: None, __: bool, error: Exception, reader: Reader) -> _BuiltGateway:
        options = self._resolver.options
        failure = fault(options.config_map, "reading the gateway's settings", error, Effect.IGNORED)
        settings = self._with_plugins(GatewaySettings(options.fallback_certificate), reader)
        return _BuiltGateway(settings, self._resolver.listeners, (failure,))

    def _with_plugins(self, settings: GatewaySettings, reader: Reader) -> GatewaySettings:
        return structs.replace(settings, runs_plugins=bool(reader.get(self._any_plugin, None)))
