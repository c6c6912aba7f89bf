"""Everything that talks to a Kubernetes cluster, wired together."""

import asyncio
import contextlib
import secrets
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import TYPE_CHECKING, Any

from pygress.app.settings import Settings, StartupError
from pygress.app.translation import Translation
from pygress.delivery.feeds import Feeds
from pygress.delivery.rounds import Rounds
from pygress.kube.client import KubeClient
from pygress.kube.config import load_config
from pygress.kube.errors import KubeError
from pygress.kube.lease import Election
from pygress.operator.status.addresses import PublishedService, StatusWriter
from pygress.operator.status.events import EventWriter
from pygress.operator.status.policies import PolicyStatusWriter
from pygress.sources.kubernetes import KubernetesSource, WatchScope
from pygress.sources.kubernetes.remote import RemoteSource
from pygress.sources.store import Store

if TYPE_CHECKING:
    from pygress.app.acme import AutomaticCertificates

Duty = Callable[[], Coroutine[Any, Any, None]]  # of the holder of the Lease


def follow_remote_clusters(
    settings: Settings, store: Store, tasks: asyncio.TaskGroup
) -> list[asyncio.Task[None]]:
    """Returns what to wait for before the first round."""
    wishes = settings.cluster
    scope = WatchScope("", wishes.watch_namespaces, wishes.watch_namespace_selector, wishes.ingress_selector)
    sources = [RemoteSource(store, each, scope) for each in settings.options.remote_clusters]
    for source in sources:
        tasks.create_task(source.run())
    return [tasks.create_task(source.first_try()) for source in sources]


async def read_once(settings: Settings, store: Store) -> None:
    async with _connected(settings) as client:
        await KubernetesSource(store, client, _scope(settings, client)).read_once()


class Cluster:
    """Sets `synced` once the store holds the cluster. The caller sets `ready` once the engine does."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        engine: Translation,
        rounds: Rounds,
        feeds: Feeds,
        acme: "AutomaticCertificates | None" = None,
    ) -> None:
        self.synced = asyncio.Event()
        self.ready = asyncio.Event()
        self._settings = settings
        self._store = store
        self._engine = engine
        self._rounds = rounds
        self._feeds = feeds
        self._acme = acme
        if settings.cluster.publish_service and settings.cluster.publish_addresses:
            raise StartupError("--publish-service and --publish-address exclude each other")

    async def run(self) -> None:
        """Until cancelled, which gives up the Lease."""
        async with _connected(self._settings) as client, contextlib.AsyncExitStack() as stack:
            scope = _scope(self._settings, client)
            source = KubernetesSource(self._store, client, scope)
            duties = self._gateway_duties(client, source)
            await self._serve_webhook(stack, source)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(source.run())
                await source.synced.wait()
                self.synced.set()
                await self.ready.wait()
                if self._settings.cluster.events:
                    tasks.create_task(
                        EventWriter(client, self._store, self._engine.findings, source.statuses).run()
                    )
                policies = self._engine.policies.statuses
                tasks.create_task(PolicyStatusWriter(client, policies, source.stored_statuses).run())
                duties += self._ingress_duties(tasks, client, source)
                duties += [self._acme.in_cluster(client, tasks).run] if self._acme else []
                if duties:
                    tasks.create_task(self._stand_for_election(client, scope.controller_namespace, duties))

    def _gateway_duties(self, client: KubeClient, source: KubernetesSource) -> list[Duty]:
        if not self._settings.cluster.gateway_api:
            return []
        from pygress.app.gateway_operator import GatewayOperator

        return [GatewayOperator(self._settings, client, source, self._engine, self._rounds, self._feeds).lead]

    def _ingress_duties(
        self, tasks: asyncio.TaskGroup, client: KubeClient, source: KubernetesSource
    ) -> list[Duty]:
        wishes = self._settings.cluster
        if not (wishes.publish_service or wishes.publish_addresses):
            return []
        writer = StatusWriter(client, self._engine.model.ingresses, source.statuses)
        writer.publish(wishes.publish_addresses)
        if wishes.publish_service:
            tasks.create_task(PublishedService(client, wishes.publish_service, writer.publish).run())
        return [writer.run]

    async def _stand_for_election(self, client: KubeClient, namespace: str, duties: list[Duty]) -> None:
        async def lead() -> None:
            async with asyncio.TaskGroup() as tasks:
                for duty in duties:
                    tasks.create_task(duty())

        identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        await Election(client, namespace, self._settings.cluster.election_id, identity).run(lead)

    async def _serve_webhook(self, stack: contextlib.AsyncExitStack, source: KubernetesSource) -> None:
        wishes = self._settings.cluster
        port = wishes.validating_webhook_port
        certificate, key = wishes.validating_webhook_certificate, wishes.validating_webhook_key
        if not (port or certificate or key):
            return
        if not (port and certificate and key):
            raise StartupError("--validating-webhook-port, -certificate and -key go together")
        from pygress.kube.reviews import AdmissionVerdict, CertificateError, Review, serve_reviews
        from pygress.operator.admission import Validator

        validator = Validator(self._engine.ingress.review, source)

        async def validate(review: Review) -> AdmissionVerdict:
            await self.ready.wait()
            return await validator(review)

        host = self._settings.bind
        server = serve_reviews(
            {"/validate": validate}, host=host, port=port, certificate=certificate, key=key
        )
        try:
            await stack.enter_async_context(server)
        except (CertificateError, OSError) as error:
            raise StartupError(f"cannot serve the validating webhook on port {port}: {error}") from None


@contextlib.asynccontextmanager
async def _connected(settings: Settings) -> AsyncIterator[KubeClient]:
    try:
        async with KubeClient(load_config(settings.kubeconfig, settings.cluster.kube_context)) as client:
            yield client
    except KubeError as error:
        raise StartupError(str(error)) from None


def _scope(settings: Settings, client: KubeClient) -> WatchScope:
    options, wishes = settings.options, settings.cluster
    home = options.controller_namespace or client.config.namespace
    named = {*options.named_objects(), options.default_backend}
    return WatchScope(
        home,
        wishes.watch_namespaces,
        wishes.watch_namespace_selector,
        wishes.ingress_selector,
        frozenset(ref for ref in named if ref),
        options.shared_namespaces,
        wishes.gateway_api,
    )
