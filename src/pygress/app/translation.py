"""An engine with the front ends attached."""

from pygress.engine.engine import Engine
from pygress.frontends.higress.stages import PluginStages
from pygress.frontends.ingress.gateway import IngressGateway
from pygress.frontends.ingress.stages import IngressFrontEnd
from pygress.frontends.policies.defaults import DefaultsStage
from pygress.frontends.resolve.options import Options
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import DEFAULT_LISTENERS, WebListeners


class Translation(Engine):
    def __init__(self, options: Options, listeners: WebListeners = DEFAULT_LISTENERS) -> None:
        super().__init__()
        self.resolver = resolver = Resolver(self.inputs, self.model, options, listeners)
        defaults = DefaultsStage(resolver)
        self.ingress = IngressFrontEnd(resolver, defaults, self.model)
        self.attach(resolver, PluginStages(resolver, self.model), defaults)
        self.attach(IngressGateway(resolver, self.model), self.ingress)
