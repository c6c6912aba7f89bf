"""How delta, state-of-the-world and polling clients differ."""

from collections.abc import Mapping

from pygress.xds import type_urls
from pygress.xds.protocol import wire
from pygress.xds.protocol.ledger import Flight, Held
from pygress.xds.protocol.link import Link
from pygress.xds.protocol.values import (
    WILDCARD,
    ClientContext,
    Receipt,
    Rejection,
    Request,
    Response,
    Variant,
)
from pygress.xds.protocol.view import View, version_of
from pygress.xds.protocol.watch import Watch
from pygress.xds.resource import Resource

_TTL_FEATURES = {"xds.config.supports-resource-ttl", "xds.config.supports-resource-in-sotw"}
_PART_BYTES = 256 << 10
_POLLED_AGAIN = "the client polled again with its old version: it rejected the response or never received it"


class DeltaWatch(Watch):
    def __init__(self, context: ClientContext, link: Link, view: View, started: bool) -> None:
        super().__init__(context, link, view, started)
        self._initial_versions: Mapping[str, str] = {}
        self._heartbeats: dict[str, float] = {}  # with the time at which each fell due

    def receive(self, request: Request, first: bool) -> Receipt:
        receipt = Receipt(self.type_url, subscribed=request.names)
        if first:
            self._initial_versions = request.initial_versions
            if not request.names and not request.unsubscribe and self._means_wildcard():
                receipt.subscribed = (WILDCARD,)
        else:
            self._take_answer(request.nonce, request.error, receipt)
        if request.unsubscribe:
            receipt.unsubscribed = self._unsubscribe(request.unsubscribe)
            if self.wildcard and self.started:
                # The client cannot tell whether the wildcard still covers these.
                self._offer(receipt.unsubscribed)
        if receipt.subscribed:
            self._subscribe(receipt.subscribed)
        if first and self.started:
            self._resume()
        return receipt

    def start(self) -> None:
        super().start()
        self._resume()

    def _resume(self) -> None:
        """Skip what the client kept from an earlier stream, and take away what has gone since."""
        versions, self._initial_versions = self._initial_versions, {}
        for name, version in versions.items():
            resource = self.visible(self.view.get(name))
            if resource is None:
                if not self.wildcard and name not in self.names:
                    continue
                self.obsolete.append(name)
            elif resource.version != version or resource.ttl is not None:
                continue
            self._changed.pop(name, None)
            self._forced.discard(name)
        self._changed, self._forced = dict(self._changed), set(self._forced)  # frees the emptied tables
        if self.obsolete and self.type_url not in type_urls.REMOVED_LATE:  # those wait for the rollout
            self.drop_obsolete()

    def _next_batch(self) -> tuple[int, Held, set[str]]:
        """Envoy decodes a whole response at once, and its heap stays that large long after."""
        splits = self.type_url == type_urls.ROUTE_CONFIGURATION and self._context.node.is_envoy
        later = self._beyond_one_part() if splits and not self.ledger.retries else []
        batch, marked, forced = super()._next_batch()
        if later:
            self.batches -= 1  # the batch is complete only with its last part
            self._changed = {name: marked.pop(name) for name in later}
            self._forced = forced.intersection(later)
        return batch, marked, forced

    def _beyond_one_part(self) -> list[str]:
        """Only tables that are new to the client wait, so that steady change cannot prolong a batch."""
        later, size = [], 0
        for name, held in self._changed.items():
            if held is None and (resource := self.view.get(name)):
                later += [name] if size >= _PART_BYTES else []
                size += len(resource.body)
        return later

    def _renew(self, name: str, due: float) -> None:
        if self.type_url == type_urls.VIRTUAL_HOST:  # where a missing body means an unknown host
            self.resend(name)
        elif name not in self.ledger.rejected and self.visible(self.view.get(name)):
            self._heartbeats[name] = due
            self._owes_answer = True

    def _compose(self, resources: list[Resource], gone: list[str], held: Held) -> Response | None:
        if not (resources or gone or self._owes_answer):
            return None
        response = Response(self.type_url, resources, gone, version=self.view.version())
        if self.type_url == type_urls.VIRTUAL_HOST:
            # An entry without a body releases the request that Envoy has paused for that host.
            response.unknown_aliases = [name for name in gone if name in self.names and held[name] is None]
            response.removed = [name for name in gone if name not in response.unknown_aliases]
        elif self.type_url == type_urls.EXTENSION_CONFIG and self._context.node.is_envoy:
            # Only a draining listener can still name one, and Envoy would take it from open connections.
            response.removed = []
        if self._heartbeats:
            self._add_heartbeats(response, held)
        return response

    def _add_heartbeats(self, response: Response, held: Held) -> None:
        heartbeats, self._heartbeats = self._heartbeats, {}
        for name, due in heartbeats.items():
            resource = self.visible(self.view.get(name))
            if not resource or not resource.ttl or name in held or name in self._changed:
                continue
            if self._context.clock() - due < resource.ttl / 2:
                response.heartbeats.append(resource)
            else:  # so late that the client may have dropped it
                response.resources = [*response.resources, resource]


class SotwWatch(Watch):
    def __init__(self, context: ClientContext, link: Link, view: View, started: bool) -> None:
        super().__init__(context, link, view, started)
        self._has_named = False
        self._placeholders: list[str] = []

    @property
    def sends_everything(self) -> bool:
        return self.wildcard or self.type_url not in type_urls.ASKED_BY_NAME

    def receive(self, request: Request, first: bool) -> Receipt:
        receipt = Receipt(self.type_url)
        self._take_answer(request.nonce, request.error, receipt)
        self._follow_names(request, receipt, stale=bool(self.nonce) and request.nonce != self.nonce)
        return receipt

    def _follow_names(self, request: Request, receipt: Receipt, stale: bool) -> None:
        names = dict.fromkeys(request.names)
        self._has_named |= bool(names)
        if not self._has_named and self._means_wildcard():
            names = {WILDCARD: None}
        current = self.names.keys() | {WILDCARD} if self.wildcard else self.names.keys()
        if names.keys() == current:
            return
        added = [name for name in names if name not in current]
        # Even a stale request says what the client has forgotten, which must be sent again if it returns.
        receipt.unsubscribed = self._unsubscribe([name for name in current if name not in names])
        if added and not stale:
            receipt.subscribed = added
            self._subscribe(added)

    def unblock_warming(self) -> None:
        super().unblock_warming()
        # Nothing else ends the warming of a cluster that was deleted while the client was away.
        self._placeholders = [name for name in self.names if self.view.latest(name) is None]
        self._offer(self._placeholders)

    def _compose(self, resources: list[Resource], gone: list[str], held: Held) -> Response | None:
        repeated = 0
        if self.sends_everything:
            if not (resources or gone or self._owes_answer):
                return None
            unchanged = [resource for resource in self.selection() if resource.name not in held]
            resources, repeated = resources + unchanged, len(unchanged)
        else:
            self.ledger.clear(gone)
            missing, self._placeholders = set(gone).intersection(self._placeholders), []
            resources = [*resources, *map(wire.empty_assignment, sorted(missing))]
            for name in gone:
                del held[name]
            if not resources:
                return None
        node = self._context.node
        with_ttl = node.is_envoy or _TTL_FEATURES.issubset(node.client_features)
        return Response(
            self.type_url, resources, version=self.view.version(), with_ttl=with_ttl, repeated=repeated
        )


class PollWatch(SotwWatch):
    """A REST subscription. There are no nonces: the version in the next poll is the only answer."""

    def __init__(self, context: ClientContext, link: Link, view: View, started: bool) -> None:
        super().__init__(context, link, view, started)
        self._polled_at = self._context.clock()
        self._client_version = ""

    @property
    def sends_everything(self) -> bool:
        return True

    def receive(self, request: Request, first: bool) -> Receipt:
        receipt = Receipt(self.type_url)
        if request.version == self.version:
            self._take_answer(self.nonce, None, receipt)
            self.ledger.clear(self.ledger.rejected)
        elif request.version == self._client_version:
            self._take_answer(self.nonce, request.error or _POLLED_AGAIN, receipt)
        self._polled_at, self._client_version = self._context.clock(), request.version
        self._follow_names(request, receipt, stale=False)
        self._owes_answer = self.started and (self._owes_answer or request.version != self.version)
        return receipt

    def is_away(self, now: float) -> bool:
        return self._is_abandoned() or now - self._polled_at > self._context.limits.ordering_timeout

    def _is_abandoned(self) -> bool:
        """A poller cannot unsubscribe: once its resource has been removed, it just stops."""
        return super()._is_abandoned() or not (self.wildcard or any(map(self.view.latest, self.names)))

    def may_send(self) -> bool:
        return self.unsent

    def resend(self, name: str) -> None:
        """A poller that needs a resource again says so, by leaving out its version."""

    def unblock_warming(self) -> None:
        """Each poller has a subscription of its own, which a missing resource does not block."""

    def _take_rejection(self, flight: Flight, error: str) -> Rejection | None:
        if not flight.held and self.ledger.rejected:
            return None  # the same response again
        return super()._take_rejection(flight, error)

    def _compose(self, resources: list[Resource], gone: list[str], held: Held) -> Response | None:
        resources = self.selection()
        self.version = version_of(resources)
        if self.version == self._client_version:
            return None
        return Response(self.type_url, resources, version=self.version, with_ttl=False)


WATCH_CLASSES: dict[Variant, type[Watch]] = {
    Variant.DELTA: DeltaWatch,
    Variant.SOTW: SotwWatch,
    Variant.POLL: PollWatch,
}
