"""Joins streams into clients, and tells the callbacks what happens to them."""

import asyncio
import itertools
import secrets
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

from pygress.xds.cache import Cache, Group
from pygress.xds.callbacks import Callbacks
from pygress.xds.credentials import Credentials
from pygress.xds.hooks import Hooks, log, result_of
from pygress.xds.protocol.client import Client
from pygress.xds.protocol.stream import Stream
from pygress.xds.protocol.values import (
    WILDCARD,
    ClientContext,
    Limits,
    Node,
    Refused,
    Request,
    Response,
    Variant,
)


@dataclass(frozen=True, slots=True)
class Caller:
    node: Node
    peer: str
    credentials: Credentials = field(default_factory=Credentials)


class Sessions:
    def __init__(
        self, cache: Cache, callbacks: Callbacks, limits: Limits, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.limits = limits
        self.clock = clock
        self.clients: dict[Client, tuple[Group, Hashable]] = {}
        self._cache = cache
        self._callbacks = callbacks
        self._hooks = Hooks()
        self._by_identity: dict[Hashable, Client] = {}
        self._admitting: dict[Client, asyncio.Event] = {}
        self._undecided: set[Stream] = set()  # `on_subscribe` has not let these go on
        self._waiting: dict[Client, float] = {}  # since when, for their group's first publication
        self._open_streams = 0
        # Clients can bring a nonce from an earlier stream, even from an earlier process.
        self._labels = (f"{number:x}" for number in itertools.count(secrets.randbits(32)))

    async def open(
        self, caller: Caller, variant: Variant, type_url: str | None, wake: Callable[[], None]
    ) -> Stream:
        """Start a stream, as part of the client that it belongs to."""
        if self._open_streams >= self.limits.max_streams:
            raise Refused(f"more than {self.limits.max_streams} streams", "RESOURCE_EXHAUSTED")
        self._open_streams += 1
        try:
            return await self._join(caller, variant, type_url, wake)
        except BaseException:
            self._open_streams -= 1
            raise

    async def _join(
        self, caller: Caller, variant: Variant, type_url: str | None, wake: Callable[[], None]
    ) -> Stream:
        group, peer = await self._group_of(caller), caller.peer
        who = caller.node.id, group, caller.credentials.identity()
        # Envoy spreads per-type streams over several connections, so its host has to identify it.
        connection, host = (who, peer), (who, peer.rpartition(":")[0] or peer, variant)
        identities: list[Hashable] = [connection, host] if type_url else [connection]
        while (known := self._client_to_join(identities, type_url)) and known in self._admitting:
            await self._admitting[known].wait()
        client = known or self._register(caller, group, identities[-1])
        stream = Stream(client, variant, type_url, next(self._labels), wake)
        if not known:
            await self._admit(client)
        return stream

    async def _admit(self, client: Client) -> None:
        self._admitting[client] = asyncio.Event()
        try:
            await self._hooks.ask(client, self._callbacks.on_connect, client)
        except BaseException:
            self._forget(client)
            raise
        finally:
            self._admitting.pop(client).set()

    def _client_to_join(self, identities: list[Hashable], type_url: str | None) -> Client | None:
        """A client has one aggregated stream at most."""
        for client in filter(None, map(self._by_identity.get, identities)):
            if not client.refusal and (type_url or all(link.type_url for link in client.links)):
                return client
        return None

    async def _group_of(self, caller: Caller) -> Hashable:
        node = caller.node
        try:
            if self._cache.assign_group:
                group: Hashable = await result_of(self._cache.assign_group, node, caller.credentials)
            else:
                group = await result_of(self._cache.group_of, node)
            hash(group)
        except Refused:
            raise
        except Exception as error:
            log.warning("no group for node %r: %r", node.id, error)
            # An error in code that handles credentials is not for the eyes of a stranger.
            cause = "see the server's log" if self._cache.assign_group else error
            raise Refused(f"no group for node {node.id!r}: {cause}", "INVALID_ARGUMENT") from error
        return group

    def _register(self, caller: Caller, name: Hashable, identity: Hashable) -> Client:
        group = self._cache.open_group(name)
        client = Client(
            ClientContext(caller.node, self.limits, self.clock),
            name,
            group.store,
            peer=caller.peer,
            credentials=caller.credentials,
            holds_back=self._cache.hold_back,
            on_progress=group.note_progress,
        )
        group.add_client(client)
        if not client.started:
            self._waiting[client] = self.clock()
        self.clients[client] = group, identity
        self._by_identity[identity] = client
        return client

    async def receive(self, stream: Stream, request: Request) -> None:
        client, callbacks, hooks = stream.client, self._callbacks, self._hooks
        request = request if request.type_url else replace(request, type_url=stream.link.type_url or "")
        await hooks.ask(client, callbacks.on_request, client, request)
        receipt = stream.receive(request)
        if receipt.ack_latency is not None:
            hooks.tell(callbacks.on_ack, client, receipt.type_url, receipt.ack_latency)
        if rejection := receipt.rejection:
            log.debug("node %r rejected %s: %r", client.node.id, rejection.type_url, rejection.message)
            hooks.tell(callbacks.on_nack, client, rejection)
        if receipt.unsubscribed:
            hooks.tell(callbacks.on_unsubscribe, client, receipt.type_url, receipt.unsubscribed)
        if receipt.subscribed:
            self._undecided.add(stream)
            await hooks.ask(client, callbacks.on_subscribe, client, receipt.type_url, receipt.subscribed)
            self._undecided.discard(stream)
            stream.link.wake()

    def next_response(self, stream: Stream) -> Response | None:
        response = None if stream in self._undecided else stream.next_response()
        if response:
            self._hooks.tell(self._callbacks.on_response, stream.client, response)
        return response

    def close(self, stream: Stream) -> None:
        client = stream.client
        stream.close()
        self._undecided.discard(stream)
        self._open_streams -= 1
        for type_url, watch in stream.watches.items():
            if names := [WILDCARD] * watch.wildcard + list(watch.names):
                self._hooks.tell(self._callbacks.on_unsubscribe, client, type_url, names)
        if not client.links:
            self._forget(client)
            self._hooks.tell(self._callbacks.on_disconnect, client)

    def _forget(self, client: Client) -> None:
        group, identity = self.clients.pop(client)
        group.remove_client(client)
        self._waiting.pop(client, None)
        self._cache.close_group(client.group)
        if self._by_identity.get(identity) is client:
            del self._by_identity[identity]

    async def visible_to(self, credentials: Credentials) -> list[Client]:
        may_inspect = self._callbacks.may_inspect
        return [c for c in list(self.clients) if await self._hooks.ask(c, may_inspect, credentials, c)]

    def tick(self) -> None:
        for client in self.clients:
            client.tick()
        overdue = self.clock() - self.limits.unpublished_warning
        for client in [client for client, since in self._waiting.items() if since <= overdue]:
            del self._waiting[client]
            if not client.started:
                message = "node %r is waiting: nothing has been published to its group %.200r"
                log.warning(message, client.node.id, client.group)

    async def finish(self) -> None:
        await self._hooks.finish()
