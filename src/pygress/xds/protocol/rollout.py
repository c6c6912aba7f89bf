"""Make before break, for one client.

1. Changes enter the client's view in waves, each a consistent state of the store. While one wave's routes
   wait for their clusters, further clusters collect in a backlog, so steady change cannot starve the routes.
   Endpoints, secrets and runtime values depend on nothing and never wait.
2. Listeners and routes go out once the client has answered the clusters, has asked for their endpoints and
   secrets, and has answered those.
3. What others depend on is removed once everything sent so far has been answered: route tables, then
   clusters, then endpoints and secrets. Whatever the predecessor of a rejected or held-back resource uses
   stays.

A NACK counts as an answer, and a request or an answer that is overdue is not waited for.
Each procedure is a generator that yields for as long as it has to wait; every event resumes it.
"""

from collections.abc import Collection, Iterator

from pygress.xds.protocol.dependencies import Dependencies
from pygress.xds.protocol.holdback import HoldBack
from pygress.xds.protocol.store import Change
from pygress.xds.protocol.subscriptions import Subscriptions
from pygress.xds.protocol.values import ClientContext
from pygress.xds.protocol.view import Views
from pygress.xds.protocol.watch import Watch
from pygress.xds.resource import Key
from pygress.xds.type_urls import CLUSTER, ENDPOINTS, REMOVAL_STAGES, REMOVED_LATE, ROUTING, RUNTIME, SECRET

Procedure = Iterator[bool]

_INDEPENDENT = frozenset({ENDPOINTS, SECRET, RUNTIME})
_RECONNECT_SECONDS = 1.0  # how long a returning Envoy gets to ask for its clusters


class Rollout:
    def __init__(
        self,
        context: ClientContext,
        views: Views,
        subscriptions: Subscriptions,
        dependencies: Dependencies,
        holdback: HoldBack,
    ) -> None:
        self._clock = context.clock
        self._timeout = context.limits.ordering_timeout
        self._views = views
        self._subscriptions = subscriptions
        self._dependencies = dependencies
        self._holdback = holdback
        self.applied = 0  # the last publication that the client has answered in full
        self.kept: set[Key] = set()  # removed from the store, but in use because of a rejection
        self._released = 0  # the last publication that has left the backlog
        self._backlog: dict[Key, None] = {}
        self._backlog_has_clusters = False
        self._doomed: dict[Key, int] = {}  # with the publication that removed each
        self._obsolete: list[Watch] = []
        self._kept_obsolete: list[Watch] = []
        self._rejections_shrank = False
        self._has_reconnected = False
        self._reconnecting: Procedure | None = None
        self._warming: Procedure | None = None
        self._retiring: Procedure | None = None
        self._confirming: Procedure | None = None

    def delays(self, type_url: str) -> bool:
        if type_url not in ROUTING:
            return False
        return bool(self._warming or (self._reconnecting and not self._subscriptions.of(CLUSTER)))

    def take(self, changes: list[Change]) -> None:
        for type_url, name, old, new in changes:
            key = type_url, name
            self._views.of(type_url).lag(name, old)
            self._doomed.pop(key, None)
            self.kept.discard(key)
            if new and type_url in _INDEPENDENT:
                self._backlog.pop(key, None)
                self._release(key)
            else:
                self._backlog[key] = None
                self._backlog_has_clusters |= type_url == CLUSTER and new is not None

    def warm_clusters(self) -> None:
        # A client that names its clusters asks for one only after it has seen the route.
        if any(watch.wildcard for watch in self._subscriptions.of(CLUSTER)):
            self._warming = self._settled((CLUSTER,), (ENDPOINTS, SECRET))

    def retire_obsolete(self, watch: Watch) -> None:
        self._obsolete.append(watch)

    def reconsider_kept(self) -> None:
        self._rejections_shrank = True

    def suspect_reconnection(self, certain: bool) -> None:
        if not self._has_reconnected and (certain or not self._subscriptions.of(CLUSTER)):
            self._has_reconnected = True
            self._reconnecting = self._reconnect()

    def advance(self) -> None:
        was_holding = self._warming or self._reconnecting
        self._start_wave()
        self._rejections_shrank |= self._holdback.review()
        self._reconnecting = _resume(self._reconnecting)
        self._warming = _resume(self._warming)
        if was_holding and not self._warming:
            self._subscriptions.stir_busy(ROUTING)
        if not self._retiring and self._has_removals():
            self._retiring = self._retire()
        self._retiring = _resume(self._retiring)
        if not self._confirming and self.applied < self._released:
            self._confirming = self._confirm()
        self._confirming = _resume(self._confirming)

    def _start_wave(self) -> None:
        if self._backlog_has_clusters and self._routes_are_unsent():
            return
        self._released = self._views.serial
        backlog, self._backlog = self._backlog, {}
        for key in backlog:
            if key[0] in REMOVED_LATE and self._views.latest(key) is None:
                self._doomed[key] = self._released
            else:
                self._release(key)
        if self._backlog_has_clusters:
            self._backlog_has_clusters = False
            self.warm_clusters()

    def _routes_are_unsent(self) -> bool:
        now = self._clock()
        return any(w.unsent and not w.is_away(now) for w in self._subscriptions.busy(ROUTING))

    def _release(self, key: Key) -> None:
        seen = self._views.get(key)
        self._holdback.note_change(key, self._views.of(key[0]).catch_up(key[1]), self._views.latest(key))
        self._subscriptions.note_change(key, seen, self._views.get(key))

    def _reconnect(self) -> Procedure:
        deadline = self._clock() + _RECONNECT_SECONDS
        while self._clock() < deadline and all(w.link.type_url for w in self._subscriptions.of(CLUSTER)):
            yield True
        if not self._subscriptions.of(CLUSTER):
            # Envoy does not ask for clusters while one is warming, and that one may be waiting for us.
            for watch in self._subscriptions.of(ENDPOINTS):
                watch.unblock_warming()
                self._subscriptions.stir(watch)

    def _retire(self) -> Procedure:
        while self._has_removals():
            self._doomed.update(dict.fromkeys(self.kept, self._released))
            batch, obsolete = dict(self._doomed), self._obsolete + self._kept_obsolete
            self.kept, self._obsolete, self._kept_obsolete = set(), [], []
            self._rejections_shrank = False
            while self._reconnecting:
                yield True
            for stage in REMOVAL_STAGES:
                keys = [key for key in batch if key[0] in stage]
                watches = [watch for watch in obsolete if watch.type_url in stage]
                if keys or watches:
                    yield from self._settled()
                    yield from self._let_go([name for type_url, name in keys if type_url == CLUSTER])
                    self._remove([key for key in keys if self._doomed.get(key) == batch[key]], watches)

    def _has_removals(self) -> bool:
        may_free = self._rejections_shrank and (self.kept or self._kept_obsolete)
        return bool(self._doomed or self._obsolete or may_free)

    def _remove(self, keys: list[Key], watches: list[Watch]) -> None:
        pinned = self._pinned()
        for key in keys:
            del self._doomed[key]
            if key in pinned:
                self.kept.add(key)
            else:
                self._release(key)
        if not self._doomed:
            self._doomed = {}
        # What the resources of an earlier stream refer to is unknown, so any rejected route may need these.
        if any(watch.type_url in ROUTING for watch in self._subscriptions.rejecting):
            self._kept_obsolete += watches
        else:
            for watch in watches:
                watch.drop_obsolete()
                self._subscriptions.stir(watch)

    def _pinned(self) -> set[Key]:
        ledgers = (watch.ledger for watch in self._subscriptions.rejecting)
        pinned = self._holdback.pins().union(*(keys for ledger in ledgers for keys in ledger.pins.values()))
        for key in self.kept:
            if resource := self._views.get(key):
                pinned.update(resource.references)
        return pinned

    def _let_go(self, clusters: list[str]) -> Procedure:
        """Wait for a client that names its clusters to stop naming these."""
        deadline = self._clock() + self._timeout
        pinned = self._pinned() if clusters else ()
        for name in clusters:
            while (
                any(name in watch.names for watch in self._subscriptions.of(CLUSTER).concerned_with(name))
                and (CLUSTER, name) not in pinned
                and self._clock() < deadline
            ):
                yield True

    def _confirm(self) -> Procedure:
        while self.applied < self._released:
            serial = self._released
            while self._reconnecting or next(iter(self._doomed.values()), serial + 1) <= serial:
                yield True
            yield from self._settled(patient=True)
            self.applied = serial
            self._holdback.note_applied(serial)

    def _settled(
        self, first: Collection[str] | None = None, then: Collection[str] | None = None, patient: bool = False
    ) -> Procedure:
        """Wait for the answers to what is owed now, for the requests it provokes, and for their answers."""
        yield from self._answered(first, patient)
        for type_url in first or self._dependencies.referrer_types():
            expected = self._dependencies.expected(type_url)
            for key in list(expected):
                while key in expected:
                    yield True
        yield from self._answered(then, patient)

    def _answered(self, types: Collection[str] | None, patient: bool) -> Procedure:
        for watch, ticket in [(w, w.ticket()) for w in self._subscriptions.busy(types)]:
            while not watch.has_answered(ticket, patient):
                yield True


def _resume(procedure: Procedure | None) -> Procedure | None:
    """Run a procedure until it has to wait. None once it is done."""
    return procedure if procedure and next(procedure, False) else None
