"""Feeds the engine's output to the xDS cache: one output for each kind of client that is connected."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from pygress import xds
from pygress.admin.metrics import Metrics
from pygress.delivery.feed import Feed, ProxyGroup
from pygress.delivery.identity import Identities
from pygress.delivery.rejections import Rejections, type_name
from pygress.delivery.rounds import Rounds
from pygress.delivery.versions import OutdatedProxies
from pygress.diagnostics import Ref
from pygress.engine.engine import Engine
from pygress.model.gateway import INGRESS_GATEWAY
from pygress.outputs.envoy.bootstrap import requested_profile
from pygress.outputs.envoy.profile import COMPANION_CLUSTER, XDS_CLUSTER, Profile
from pygress.outputs.envoy.stages.output import EnvoyOutput
from pygress.outputs.envoy.trials import is_only_trials
from pygress.sources.store import Store

log = logging.getLogger(__name__)

GRPC_CLIENTS = "grpc"
# An Envoy that merely reconnects should not cost a rebuild of everything.
LINGER_SECONDS = 30.0
PUSH_PATIENCE_SECONDS = 30.0
FIRST_BUILD_SECONDS = 120.0  # a proxy that waits for less is no cause for alarm
MAX_GATEWAY_PROXIES = 500  # a tenant holds those credentials

_KNOWN_TYPES = {xds.LISTENER, xds.ROUTE_CONFIGURATION, xds.SCOPED_ROUTE_CONFIGURATION}
_KNOWN_TYPES |= {xds.CLUSTER, xds.ENDPOINTS, xds.SECRET, xds.EXTENSION_CONFIG}


def gateway_served(client: xds.Client) -> str:
    return client.group.gateway if isinstance(client.group, ProxyGroup) else INGRESS_GATEWAY


def _has_answered(client: xds.Client) -> bool:
    return all(each.state in (xds.SyncState.SYNCED, xds.SyncState.ERROR) for each in client.status().values())


class Feeds(xds.Callbacks):
    def __init__(self, store: Store, engine: Engine, rounds: Rounds, metrics: Metrics, base: Profile) -> None:
        self.cache = xds.Cache(
            assign_group=self._group_of,
            static=[(xds.CLUSTER, XDS_CLUSTER), (xds.CLUSTER, COMPANION_CLUSTER)],
            hold_back=False,  # tenants share tables, so holding one back would delay the others' guards
        )
        self.server = xds.Server(self.cache, self, xds.Limits(unpublished_warning=FIRST_BUILD_SECONDS))
        self.identities = Identities()
        self.serves_grpc_clients = False
        self.on_loss: Callable[[], None] = lambda: None  # told when a client or an output is let go
        self._engine = engine
        self._rounds = rounds
        self._metrics = metrics
        self._base = base
        self._feeds: dict[Hashable, Feed] = {}
        self._users: Counter[Hashable] = Counter()
        self._abandoned: dict[Hashable, asyncio.TimerHandle] = {}
        self._expired: set[Hashable] = set()
        self._settled: set[xds.Client] = set()
        self._rejecters: set[xds.Client] = set()  # now or earlier, as Envoy can acknowledge a failed plugin
        self._published = asyncio.Event()
        self._rejections = Rejections(store, self._origins)
        self._outdated = OutdatedProxies(store)
        rounds.before.append(self._open_and_close)
        rounds.after.append(self._publish)

    def hold(self, group: Hashable) -> None:
        """Keep a group published, as each of its clients does."""
        self._users[group] += 1
        self._expired.discard(group)
        if timer := self._abandoned.pop(group, None):
            timer.cancel()
        if group not in self._feeds:
            self._feeds[group] = Feed(group, self.cache, self._rounds.request)
            self._rounds.request()

    def hold_for_new_envoy(self, group: ProxyGroup) -> None:
        """Its only proxy starts with us, and can load the backends while the routes are being built."""
        self.hold(group)
        self._rounds.head_start = self._feeds[group].send_backends

    async def pending(self) -> list[xds.Client]:
        """The clients that have yet to answer the latest publication."""
        publications = [feed.publication for feed in self._feeds.values() if feed.publication]
        slow = [client for found in publications for client in (await found.applied(0)).pending]
        slow += (client for feed in self._feeds.values() if feed.probing for client in feed.clients)
        return slow + [client for client in self.server.clients() if self._is_being_helped(client)]

    async def unsettled(self) -> list[str]:
        """Reasons why a new proxy is not ready. One that has once had its configuration stays so.

        Ask only once the proxy listens: before that it may not have asked for everything.
        """
        new = set(self.server.clients()) - self._settled
        self._settled |= {client for client in new if _has_answered(client) and not self._may_recover(client)}
        return [f"node {client.node.id} is loading its configuration" for client in new - self._settled]

    def on_connect(self, client: xds.Client) -> None:
        if gateway_served(client) != INGRESS_GATEWAY and self._users[client.group] >= MAX_GATEWAY_PROXIES:
            raise xds.Refused(f"a Gateway has at most {MAX_GATEWAY_PROXIES} proxies", "RESOURCE_EXHAUSTED")
        self.hold(client.group)
        self._feeds[client.group].clients.add(client)
        self._outdated.note(client)
        log.debug("node %r connected", client.node.id)

    def on_disconnect(self, client: xds.Client) -> None:
        log.debug("node %r left", client.node.id)
        self.on_loss()
        self._settled.discard(client)
        self._feeds[client.group].clients.discard(client)
        self._feeds[client.group].note_progress()
        self._rejecters.discard(client)
        if quarantine := self._feeds[client.group].quarantine:
            quarantine.forget(client)
        self._rejections.forget(client)
        self._review_rejections()
        self._outdated.forget(client)
        self._users[client.group] -= 1
        if not self._users[client.group]:
            timer = asyncio.get_running_loop().call_later(LINGER_SECONDS, self._expire, client.group)
            self._abandoned[client.group] = timer

    def on_subscribe(self, client: xds.Client, type_url: str, names: Sequence[str]) -> None:
        if type_url == xds.SECRET:
            self._feeds[client.group].supply_certificates(names)

    def on_ack(self, client: xds.Client, type_url: str, latency_seconds: float) -> None:
        self._feeds[client.group].note_progress()
        if quarantine := self._feeds[client.group].quarantine:
            quarantine.note_ack(client)
        if self._rejections.concern(client):
            self._review_rejections()

    def on_nack(self, client: xds.Client, rejection: xds.Rejection) -> None:
        self._feeds[client.group].note_progress()
        label = type_name(rejection.type_url) if rejection.type_url in _KNOWN_TYPES else "other"
        if is_only_trials(rejection.names):
            return
        self._metrics.rejections.labels(label).inc()
        self._rejecters.add(client)
        self._rejections.note(client)
        feed = self._feeds[client.group]
        if feed.quarantine:
            feed.quarantine.note_rejection(client, rejection)
        if isinstance(feed.output, EnvoyOutput) and feed.output.plugins.note_rejection(rejection.message):
            self._rounds.request()
        self._review_rejections()

    def may_inspect(self, credentials: xds.Credentials, client: xds.Client) -> bool:
        return self.identities.may_inspect(credentials, gateway_served(client))

    async def _group_of(self, node: xds.Node, credentials: xds.Credentials) -> Hashable:
        gateway = await self.identities.gateway_of(credentials)
        if not node.user_agent_name.lower().startswith("grpc"):
            return ProxyGroup(requested_profile(self._base, node.metadata), gateway)
        if not self.serves_grpc_clients:
            raise xds.Refused("gRPC clients are served only with --grpc-clients")
        if gateway != INGRESS_GATEWAY:
            raise xds.Refused("a Gateway's credentials fetch only that Gateway")
        return GRPC_CLIENTS

    def _expire(self, group: Hashable) -> None:
        del self._abandoned[group]
        self._expired.add(group)
        self._rounds.request()

    def _open_and_close(self) -> None:
        while self._expired:
            feed = self._feeds.pop(self._expired.pop())
            feed.close()
            self.cache.drop(feed.group)
            self.on_loss()
            if feed.output:
                self._engine.detach(feed.output)
        for feed in self._feeds.values():
            if feed.output is None:
                feed.open(self._engine, self._publish_again, self._review_rejections)

    def _publish(self) -> None:
        for feed in self._feeds.values():
            if feed.output and feed.publish() and not (feed.measuring and not feed.measuring.done()):
                feed.measuring = asyncio.create_task(self._measure_push(feed, time.perf_counter()))
        self._published.set()
        self._review_rejections()

    async def _publish_again(self) -> None:
        self._published.clear()
        self._rounds.request()
        await self._published.wait()

    def _may_recover(self, client: xds.Client) -> bool:
        """Whether it has rejected something that a search, or a change on its way, may yet put right."""
        latest = self._feeds[client.group].publication
        is_behind = self._rounds.is_busy() or (latest is not None and client.applied < latest.serial)
        return self._is_being_helped(client) or (is_behind and client in self._rejecters)

    def _is_being_helped(self, client: xds.Client) -> bool:
        feed = self._feeds.get(client.group)
        return bool(feed and feed.quarantine and feed.quarantine.is_helping(client))

    def _review_rejections(self) -> None:
        """Not during a search, which is about to clear most of the suspects."""
        if not any(feed.quarantine and feed.quarantine.is_busy for feed in self._feeds.values()):
            self._rejections.review()

    async def _measure_push(self, feed: Feed, started: float) -> None:
        """One at a time, so that a stalled client cannot pile up waiters."""
        assert feed.publication is not None
        outcome = await feed.publication.applied(PUSH_PATIENCE_SECONDS)
        if outcome.applied or outcome.pending:
            self._metrics.push_seconds.observe(time.perf_counter() - started)

    def _origins(self, group: Hashable, type_url: str, name: str) -> set[Ref]:
        output = self._feeds[group].output
        return output.origins(type_url, name) if isinstance(output, EnvoyOutput) else set()
