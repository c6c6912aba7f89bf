"""An engine with the front ends attached."""

from collections.abc import Callable, Mapping

from pygress.diagnostics import Ref
from pygress.engine.engine import Engine
from pygress.engine.memo import Table
from pygress.frontends.higress.stages import PluginStages
from pygress.frontends.ingress.gateway import IngressGateway
from pygress.frontends.ingress.stages import IngressFrontEnd
from pygress.frontends.policies.defaults import DefaultsStage
from pygress.frontends.policies.stages import PolicyStages
from pygress.frontends.resolve.acme import AcmeStages
from pygress.frontends.resolve.options import Options
from pygress.frontends.resolve.remote_hosts import UnreadCluster
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import DEFAULT_LISTENERS, WebListeners
from pygress.objects import Object


class Translation(Engine):
    def __init__(
        self,
        options: Options,
        listeners: WebListeners = DEFAULT_LISTENERS,
        may_use_loopback: Callable[[Ref], bool] | None = None,
    ) -> None:
        """Without `may_use_loopback`, every object may."""
        super().__init__()
        self._may_use_loopback = may_use_loopback
        self.inputs.loopback_users = Table() if may_use_loopback else None
        self.resolver = resolver = Resolver(self.inputs, self.model, options, listeners)
        defaults = DefaultsStage(resolver, self.model)
        self.ingress = IngressFrontEnd(resolver, defaults, self.model)
        self.policies = PolicyStages(resolver)
        self.attach(resolver, self.policies, PluginStages(resolver, self.model), defaults)
        self.attach(IngressGateway(resolver, self.model), self.ingress)
        if options.gateway_controller:
            from pygress.frontends.gateway_api.stages import gateway_api_stages

            self.attach(*gateway_api_stages(resolver, defaults, self.model))
        self.attach(AcmeStages(resolver, self.model))
        self.attach(
            *(UnreadCluster(each, resolver, self.model) for each in options.remote_clusters if each.domains)
        )

    def may_use_loopback(self, ref: Ref) -> bool:
        return self._may_use_loopback is None or self._may_use_loopback(ref)

    def apply(self, changes: Mapping[Ref, Object | None]) -> None:
        super().apply(changes)
        if self._may_use_loopback and (users := self.inputs.loopback_users):
            for ref in changes:
                users.put(ref, self._may_use_loopback(ref) or None)
