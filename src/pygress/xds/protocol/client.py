"""One proxy or gRPC channel, with all of its streams."""

from collections.abc import Callable, Hashable, Iterable

from pygress.xds.credentials import Credentials
from pygress.xds.protocol.dependencies import Dependencies
from pygress.xds.protocol.holdback import HoldBack
from pygress.xds.protocol.link import Link
from pygress.xds.protocol.rollout import Rollout
from pygress.xds.protocol.status import ResourceStatus, TypeStatus, resource_statuses, summarise
from pygress.xds.protocol.store import Change, ResourceStore
from pygress.xds.protocol.subscriptions import Subscriptions
from pygress.xds.protocol.values import (
    WILDCARD,
    ClientContext,
    Receipt,
    Refused,
    Rejection,
    Request,
    Response,
)
from pygress.xds.protocol.view import Views
from pygress.xds.protocol.watch import Watch
from pygress.xds.resource import Key
from pygress.xds.type_urls import CLUSTER, ENDPOINTS


class Client:
    """Callers use `node`, `group`, `peer`, `credentials`, `transport`, `status()`, `rejections()` and
    `held_back()`. The rest is for the library.
    """

    def __init__(
        self,
        context: ClientContext,
        group: Hashable,
        store: ResourceStore,
        *,
        peer: str,
        credentials: Credentials,
        holds_back: bool,
        on_progress: Callable[[], None],
    ) -> None:
        self.context = context
        self.node = context.node
        self.group = group
        self.peer = peer
        self.credentials = credentials
        self.started = store.serial > 0
        self.refusal: Refused | None = None
        self.links: set[Link] = set()
        self.subscriptions = Subscriptions()
        self._on_progress = on_progress
        self._views = Views(store)
        self._dependencies = Dependencies(context, self._views, self.subscriptions)
        self._holdback = HoldBack(self._views, self.subscriptions, enabled=holds_back)
        self._rollout = Rollout(context, self._views, self.subscriptions, self._dependencies, self._holdback)

    def __repr__(self) -> str:
        return f"<Client {self.node.id!r} at {self.peer}>"

    @property
    def transport(self) -> str:
        """`delta-ads`, `ads`, `delta`, `grpc` or `rest`; joined by `+` if the client mixes them."""
        return "+".join(sorted({link.transport for link in self.links}))

    @property
    def applied(self) -> int:
        """The serial of the last publication that the client has answered in full."""
        return self._rollout.applied

    def status(self) -> dict[str, TypeStatus]:
        """How far the client is with each type that it subscribes to."""
        return {url: summarise(url, list(self.subscriptions.of(url))) for url in self.subscriptions.types()}

    def resource_statuses(self) -> dict[Key, ResourceStatus]:
        return {(w.type_url, s.name): s for w in self.subscriptions for s in resource_statuses(w)}

    def rejections(self) -> list[Rejection]:
        """The rejections that no later change has put right."""
        standing = [r for watch in self.subscriptions.rejecting for r in watch.ledger.rejections()]
        return standing + self._holdback.unsubscribed_causes()

    def held_back(self) -> list[Key]:
        """The resources that stay at an earlier version, because the latest needs something rejected."""
        return self._holdback.keys()

    def lags_for_a_rejection(self) -> set[Key]:
        return self._rollout.kept.union(self._holdback.keys())

    def publish(self, changes: list[Change]) -> None:
        if self.started:
            self._rollout.take(changes)
        else:
            self.started = True
            for watch in self.subscriptions:
                watch.start()
                self._note_resumption(watch)
                self.subscriptions.stir(watch)
            self._rollout.warm_clusters()
        self._advance()

    def evict(self, refusal: Refused) -> None:
        self.refusal = refusal
        for link in self.links:
            link.wake()

    def tick(self) -> None:
        """Let time pass: give up on overdue requests and answers, and renew TTLs."""
        now = self.context.clock()
        self._dependencies.expire(now)
        self.subscriptions.renew_leases(now)
        self.subscriptions.stir_busy()
        self._advance()

    def attach(self, link: Link) -> None:
        self.links.add(link)

    def detach(self, link: Link, watches: Iterable[Watch]) -> None:
        self.links.discard(link)
        for watch in watches:
            watch.close()
            self._review(watch)
            self.subscriptions.remove(watch)
        self._advance()

    def add_watch(self, kind: type[Watch], link: Link, type_url: str, resumes: bool) -> Watch:
        watch = kind(self.context, link, self._views.of(type_url), self.started)
        self.subscriptions.add(watch)
        self._dependencies.note_watch(type_url)
        if self.node.is_envoy and (resumes or type_url == ENDPOINTS):
            self._rollout.suspect_reconnection(resumes)
        return watch

    def receive(self, watch: Watch, request: Request, first: bool) -> Receipt:
        receipt = watch.receive(request, first)
        self._dependencies.note_rejected(watch.type_url, receipt.rejected)
        self.subscriptions.reindex(watch, receipt.subscribed, receipt.unsubscribed)
        if receipt.subscribed:
            self._dependencies.note_subscribed(watch, receipt.subscribed)
            if watch.type_url == CLUSTER and WILDCARD in receipt.subscribed:
                self._rollout.warm_clusters()
        if first:
            self._note_resumption(watch)
        self._review(watch)
        if receipt.rejection and watch.ledger.rejected.keys() >= set(receipt.rejection.names):
            self._holdback.note_rejection(receipt.rejection, receipt.rejected)
        self._advance()
        return receipt

    def may_send(self, watch: Watch) -> bool:
        return watch.may_send() and not self._rollout.delays(watch.type_url)

    def next_response(self, watch: Watch) -> Response | None:
        response, fresh = watch.next_response()
        self._review(watch)
        self._dependencies.note_sent(watch.type_url, fresh)
        self._advance()
        return response

    def _note_resumption(self, watch: Watch) -> None:
        if watch.obsolete:
            self._rollout.retire_obsolete(watch)

    def _review(self, watch: Watch) -> None:
        if self.subscriptions.refile(watch):
            self._rollout.reconsider_kept()
            self._holdback.reconsider()

    def _advance(self) -> None:
        if not self.started:
            return
        applied = self.applied
        self._rollout.advance()
        if self.applied > applied:
            self._on_progress()
        for watch in self.subscriptions.take_stirred():
            if self.may_send(watch):
                watch.link.wake()
