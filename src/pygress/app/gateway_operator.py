"""Status and provisioning for Gateway API, wired to the rounds and to the xDS server."""

import asyncio
import logging
from pathlib import Path

from pygress import xds
from pygress.app.cluster_settings import ClusterSettings
from pygress.app.settings import Settings, StartupError
from pygress.delivery.feed import ProxyGroup
from pygress.delivery.feeds import Feeds, gateway_served
from pygress.delivery.rounds import Rounds
from pygress.engine.engine import Engine
from pygress.kube.client import KubeClient
from pygress.kube.follow import Collection, Sink
from pygress.kube.resources import ENDPOINT_SLICE
from pygress.kube.watches import LoggedWatches
from pygress.model.gateway import INGRESS_GATEWAY
from pygress.operator.provisioning.manifests import BadTemplate, ProxyTemplate
from pygress.operator.provisioning.orders import Orders
from pygress.operator.provisioning.provisioner import Applied, Provisioner
from pygress.operator.provisioning.tokens import TokenReviewer
from pygress.operator.status.addresses import PublishedService
from pygress.operator.status.gateway_api import GatewayStatusWriter
from pygress.operator.status.serving import Serving, SharedProxies
from pygress.sources.kubernetes import KubernetesSource

log = logging.getLogger(__name__)

CONNECTIONS_POLL_SECONDS = 0.5


class GatewayOperator:
    """Made before the first round. Every replica checks tokens, and only the leader writes."""

    def __init__(
        self,
        settings: Settings,
        client: KubeClient,
        source: KubernetesSource,
        engine: Engine,
        rounds: Rounds,
        feeds: Feeds,
    ) -> None:
        self._settings = settings.cluster
        self._client = client
        self._feeds = feeds
        self._template = _template(settings.cluster.proxy_template)
        self._authority = ""
        self._applied: Applied = {}
        self._connected: set[str] = set()
        self._orders = Orders(engine, source, self._dismiss)
        self._writer = GatewayStatusWriter(
            client, engine, source.stored_statuses, settings.options.gateway_controller
        )
        rounds.after += [self._orders.settle, self._writer.settle]
        if self._template:
            feeds.identities.by_token = TokenReviewer(client, self._orders.named).gateway_of

    async def lead(self) -> None:
        shared = SharedProxies(lambda: self._writer.review(INGRESS_GATEWAY))
        shared.publish(self._settings.publish_addresses)
        endpoints = LoggedWatches(self._client, _endpoint_sinks(self._settings, shared))
        provisioner = self._provisioner()

        def serving(gateway: str) -> Serving:
            if gateway == INGRESS_GATEWAY:
                return shared.serving(gateway in self._connected)
            return provisioner.serving(gateway) if provisioner else Serving(gateway in self._connected)

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._follow_connections())
            tasks.create_task(endpoints.run())
            service = self._settings.publish_service or self._settings.gateway_service
            if service and not self._settings.publish_addresses:
                tasks.create_task(PublishedService(self._client, service, shared.publish).run())
            # A new leader that wrote before it had looked would call every Gateway pending.
            if provisioner:
                tasks.create_task(provisioner.run())
                await provisioner.watches.listed.wait()
            await endpoints.listed.wait()
            await self._writer.run(serving)

    def _provisioner(self) -> Provisioner | None:
        if self._template is None:
            return None
        namespaces = self._settings.watch_namespaces or ("",)
        return Provisioner(
            self._client,
            self._orders,
            self._template,
            self._read_authority,
            namespaces,
            self._writer.review,
            self._applied,
        )

    def _read_authority(self) -> str:
        """In mid-rotation, the last one stays."""
        assert self._settings.proxy_authority is not None
        try:
            self._authority = self._settings.proxy_authority.read_text() or self._authority
        except OSError as error:
            log.warning("cannot read %s: %s", self._settings.proxy_authority, error.strerror)
        return self._authority

    async def _follow_connections(self) -> None:
        while True:
            before = self._connected
            self._connected = {gateway_served(each) for each in self._feeds.server.clients() if _serves(each)}
            for gateway in before ^ self._connected:
                self._writer.review(gateway)
            await asyncio.sleep(CONNECTIONS_POLL_SECONDS)

    def _dismiss(self, gateway: str) -> None:
        """A stream outlives its token, and must not be there when someone else takes the Gateway's name."""
        for client in self._feeds.server.clients():
            if gateway_served(client) == gateway:
                client.evict(xds.Refused(f"the Gateway {gateway} is gone"))


def _serves(client: xds.Client) -> bool:
    has_listeners = all(rejection.type_url != xds.LISTENER for rejection in client.rejections())
    return isinstance(client.group, ProxyGroup) and client.applied > 0 and has_listeners


def _endpoint_sinks(settings: ClusterSettings, shared: SharedProxies) -> dict[Collection, Sink]:
    if (service := settings.gateway_service) is None:
        return {}
    return {
        Collection(ENDPOINT_SLICE, service.namespace, f"kubernetes.io/service-name={service.name}"): shared
    }


def _template(path: Path | None) -> ProxyTemplate | None:
    try:
        return ProxyTemplate(path.read_bytes()) if path else None
    except (OSError, BadTemplate) as error:
        raise StartupError(f"cannot use --proxy-template {path}: {error}") from None
