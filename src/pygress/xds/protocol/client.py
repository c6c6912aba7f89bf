"""One proxy or gRPC channel, with all of its streams."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TYPE_CHECKING

from pygress.xds import type_urls
from pygress.xds.credentials import Credentials
from pygress.xds.protocol.ledger import Held
from pygress.xds.protocol.rollout import Rollout
from pygress.xds.protocol.status import TypeStatus, summarise
from pygress.xds.protocol.store import Change, Store
from pygress.xds.protocol.values import WILDCARD, Limits, Node, Refused, Rejection
from pygress.xds.protocol.view import View
from pygress.xds.protocol.watch import Watch
from pygress.xds.protocol.watches import Watches
from pygress.xds.resource import Key, Resource
from pygress.xds.type_urls import (
    CLUSTER,
    LISTENER,
    ROUTE_CONFIGURATION,
    SCOPED_ROUTE_CONFIGURATION,
    SECRET,
    VIRTUAL_HOST,
)

if TYPE_CHECKING:
    from pygress.xds.protocol.stream import Stream


class Client:
    """Callers use `node`, `group`, `peer`, `credentials`, `transport`, `status()` and `rejections()`."""

    def __init__(
        self,
        node: Node,
        group: Hashable,
        store: Store,
        limits: Limits,
        clock: Callable[[], float],
        peer: str = "",
        on_progress: Callable[[], None] = lambda: None,
    ) -> None:
        self.node = node
        self.group = group
        self.peer = peer
        self.credentials = Credentials()
        self.store = store
        self.limits = limits
        self.clock = clock
        self.on_progress = on_progress
        self.started = store.serial > 0
        self.refusal: Refused | None = None
        self.streams: set[Stream] = set()
        self.watches: defaultdict[str, Watches] = defaultdict(Watches)
        self.leasing: set[Watch] = set()
        self.rejecting: dict[Watch, None] = {}
        # For each type, the watches that have something to send or an answer to wait for.
        self.busy: defaultdict[str, dict[Watch, None]] = defaultdict(dict)
        # For each type that was sent, the resources that the client should now ask for, and by when.
        self.expected: defaultdict[str, dict[Key, float]] = defaultdict(dict)
        self._never_asks: set[str] = set()
        self._views: dict[str, View] = {}
        self._stirred: dict[Watch, None] = {}
        self.rollout = Rollout(self)

    def __repr__(self) -> str:
        return f"<Client {self.node.id!r} at {self.peer}>"

    @property
    def transport(self) -> str:
        """`delta-ads`, `ads`, `delta`, `grpc` or `rest`; joined by `+` if the client mixes them."""
        return "+".join(sorted({_TRANSPORTS[s.variant.value, s.type_url is None] for s in self.streams}))

    def status(self) -> dict[str, TypeStatus]:
        """How far the client is with each type that it subscribes to."""
        return {url: summarise(url, list(watches)) for url, watches in self.watches.items() if watches}

    def rejections(self) -> list[Rejection]:
        """The rejections that no later change has put right."""
        return [rejection for watch in self.rejecting for rejection in watch.ledger.rejections()]

    def all_watches(self) -> list[Watch]:
        return [watch for watches in self.watches.values() for watch in watches]

    def view(self, type_url: str) -> View:
        if type_url not in self._views:
            self._views[type_url] = View(self.store, type_url)
        return self._views[type_url]

    def publish(self, changes: list[Change]) -> None:
        if self.started:
            self.rollout.take(changes)
        else:
            self.started = True
            for watch in self.all_watches():
                watch.start()
            self.rollout.warm_clusters()
        self.advance()

    def evict(self, refusal: Refused) -> None:
        self.refusal = refusal
        for stream in self.streams:
            stream.wake()

    def tick(self) -> None:
        """Let time pass: give up on overdue requests and answers, and renew TTLs."""
        now = self.clock()
        for expected in self.expected.values():
            for key in [key for key, deadline in expected.items() if deadline <= now]:
                del expected[key]
                if not self.watches.get(key[0]):
                    self._never_asks.add(key[0])
        for watch in list(self.leasing):
            watch.renew_leases(now)
        self.stir_busy(list(self.busy))
        self.advance()

    def stir(self, watch: Watch) -> None:
        """Note that a watch may have something to send, or may have fallen idle."""
        self._stirred[watch] = self.busy[watch.type_url][watch] = None

    def stir_busy(self, types: Iterable[str]) -> None:
        for type_url in types:
            self._stirred.update(self.busy[type_url])

    def advance(self) -> None:
        if not self.started:
            return
        self.rollout.advance()
        stirred, self._stirred = self._stirred, {}
        for watch in stirred:
            if watch.may_send():
                watch.stream.wake()
            elif not watch.unsent and not watch.ledger.flights:
                self.busy[watch.type_url].pop(watch, None)

    def add_watch(self, watch: Watch, resumes: bool) -> None:
        self.watches[watch.type_url].add(watch)
        self._never_asks.discard(watch.type_url)
        if self.node.is_envoy and (resumes or watch.type_url == type_urls.ENDPOINTS):
            self.rollout.suspect_reconnection(resumes)

    def remove_watch(self, watch: Watch) -> None:
        watch.close()
        self.watches[watch.type_url].remove(watch)
        self.busy[watch.type_url].pop(watch, None)
        self._stirred.pop(watch, None)
        self.leasing.discard(watch)
        watch.forget_rejections(watch.ledger.rejected)

    def subscribed(self, watch: Watch, names: Collection[str]) -> None:
        self.watches[watch.type_url].index(watch, names)
        for expected in self.expected.values():
            for name in names if expected else ():
                expected.pop((watch.type_url, name), None)
            if not expected:
                expected.clear()  # an emptied dict keeps its size, and is slow to walk
        if watch.type_url == CLUSTER and WILDCARD in names:
            self.rollout.warm_clusters()
        elif watch.type_url == VIRTUAL_HOST and WILDCARD in names:
            watch.greet_tables(name for tables in self.watches[ROUTE_CONFIGURATION] for name in tables.names)

    def unsubscribed(self, watch: Watch, names: Collection[str]) -> None:
        self.watches[watch.type_url].unindex(watch, names)

    def sent(self, watch: Watch, resources: list[Resource], held: Held) -> None:
        """Envoy warms a new version of a resource until it has been sent what that depends on, again."""
        type_url = watch.type_url
        if type_url not in (CLUSTER, LISTENER, SCOPED_ROUTE_CONFIGURATION, ROUTE_CONFIGURATION):
            return
        fresh = [r for r in resources if not (old := held[r.name]) or old.version != r.version]
        if type_url == ROUTE_CONFIGURATION:
            self._resend_all(VIRTUAL_HOST, tuple(f"{resource.name}/" for resource in fresh))
            for hosts in self.watches[VIRTUAL_HOST]:
                hosts.greet_tables(resource.name for resource in fresh)
            return
        if type_url == LISTENER and fresh:
            self._resend_all(SCOPED_ROUTE_CONFIGURATION, ("",))
        deadline = self.clock() + self.limits.ordering_timeout
        for resource in fresh:
            for key in resource.references:
                if key[0] in type_urls.ASKED_BY_NAME:
                    self._follow_reference(type_url, key, deadline)

    def _follow_reference(self, referrer_type: str, key: Key, deadline: float) -> None:
        type_url, name = key
        holders = [w for w in self.watches[type_url].concerned_with(name) if w.wildcard or name in w.names]
        if not holders and type_url not in self._never_asks and self.view(type_url).get(name):
            self.expected[referrer_type][key] = deadline
        # Listeners share the certificates that Envoy already has, and there can be thousands.
        if type_url != SECRET or referrer_type == CLUSTER:
            for watch in holders:
                watch.resend(name)

    def _resend_all(self, type_url: str, prefixes: tuple[str, ...]) -> None:
        for watch in self.watches[type_url] if prefixes else ():
            for resource in watch.selection():
                if resource.name.startswith(prefixes):
                    watch.resend(resource.name)

    def expect_nothing_for(self, type_url: str, names: Iterable[str]) -> None:
        """The client has rejected these, so it will not ask for what they refer to."""
        for resource in filter(None, map(self.view(type_url).get, names)):
            for key in resource.references:
                self.expected[type_url].pop(key, None)


_TRANSPORTS = {
    ("delta", True): "delta-ads",
    ("sotw", True): "ads",
    ("delta", False): "delta",
    ("sotw", False): "grpc",
    ("poll", False): "rest",
}
