"""The settings of provisioned proxies. Their namespace can read all that they are sent."""

from collections.abc import Iterator

from msgspec import structs

from pygress.diagnostics import Ref
from pygress.engine.memo import Reader, Stage, Table
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, as_is
from pygress.frontends.gateway_api.routes import BoundRoute
from pygress.model.gateway import INGRESS_GATEWAY
from pygress.model.plugins import Plugin
from pygress.model.settings import Forwarding, GatewaySettings


class SettingsStages(StageGroup):
    def __init__(self, model: Model, routes: Table[Ref, BoundRoute]) -> None:
        super().__init__()
        self._model, self._routes = model, routes
        served = self.add(Stage(Index(model.plugins, _routes_named), self._gateways_of))
        self._named_on = Index(served, lambda _, gateways: ((gateway, True) for gateway in gateways))
        model.settings.include(self.add(Stage(model.infrastructure, self._settings)), as_is)

    def _gateways_of(self, name: str, _: object, reader: Reader) -> frozenset[str]:
        namespace, _, route = name.partition("/")
        bound = (reader.get(self._routes, Ref(kind, namespace, route)) for kind in ("HTTPRoute", "GRPCRoute"))
        return frozenset(each.key.slot.port.gateway for own in bound if own for each in own.placements)

    def _settings(self, gateway: str, _: object, reader: Reader) -> GatewaySettings:
        """Those of the proxies for Ingresses, without their secrets and their trust in a balancer."""
        common = reader.get(self._model.settings, INGRESS_GATEWAY) or GatewaySettings()
        named = tuple(sorted(reader.get(self._named_on, gateway) or ()))
        return structs.replace(
            common,
            default_certificate=None,
            forwarding=Forwarding(),
            tracing=None if common.tracing and common.tracing.token else common.tracing,
            runs_plugins=bool(named),
            plugins_only_for=named,
        )


def _routes_named(_: Ref, plugin: Plugin) -> Iterator[tuple[str, bool]]:
    return ((name, True) for rule in plugin.rules for name in rule.scope.ingresses)
