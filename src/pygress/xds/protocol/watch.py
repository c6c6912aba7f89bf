"""One stream's subscription to one type: what it wants, and what it is owed.

A change only marks a name. The response is built when the transport can write and the previous one has been
answered, from whatever is current then, so a slow client never has a queue.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

from pygress.xds import type_urls
from pygress.xds.protocol.ledger import Flight, Held, Ledger
from pygress.xds.protocol.link import Link
from pygress.xds.protocol.values import (
    WILDCARD,
    ClientContext,
    Receipt,
    Refused,
    Rejection,
    Request,
    Response,
)
from pygress.xds.protocol.view import View
from pygress.xds.resource import Resource

_HEARTBEATS_PER_TTL = 3


class Watch(ABC):
    def __init__(self, context: ClientContext, link: Link, view: View, started: bool) -> None:
        self._context = context
        self.link = link
        self.view = view
        self.type_url = view.type_url
        self.started = started  # whether the client's group has been published
        self.ledger = Ledger()
        self.wildcard = False
        self.names: dict[str, None] = {}  # a dict is less than half the size of a set
        self.version = ""
        self.nonce = ""
        self.batches = 0
        self.obsolete: list[str] = []  # held from an earlier stream, and gone since
        self.leases: dict[str, float] = {}  # when each resource with a TTL is due to be renewed
        self._name_characters = 0
        self.closed = False
        self._owes_answer = False
        self._changed: Held = {}
        self._forced: set[str] = set()

    @abstractmethod
    def receive(self, request: Request, first: bool) -> Receipt: ...

    @abstractmethod
    def _compose(self, resources: list[Resource], gone: list[str], held: Held) -> Response | None: ...

    @property
    def sends_everything(self) -> bool:
        """Whether each response holds the whole subscribed set."""
        return False

    def start(self) -> None:
        """Owe the client all that it asked for. Runs once its group has been published."""
        self.started = True
        self._offer([WILDCARD, *self.names] if self.wildcard else self.names)

    def close(self) -> None:
        self.closed = True
        self.ledger.clear(self.ledger.rejected)

    def visible(self, resource: Resource | None) -> Resource | None:
        if resource is None or resource.name in self.names or (self.wildcard and not resource.by_name_only):
            return resource
        return resource if any(alias in self.names for alias in resource.aliases) else None

    def selection(self) -> list[Resource]:
        candidates = self.view.resources() if self.wildcard else map(self.view.get, self._resolved_names())
        return [resource for resource in map(self.visible, candidates) if resource]

    def _resolved_names(self) -> Iterable[str]:
        return dict.fromkeys(map(self.view.resolve, self.names))

    def note_change(self, name: str, old: Resource | None, new: Resource | None) -> bool:
        """Returns whether the change concerns this subscription."""
        old = self.visible(old)
        if is_concerned := bool(old or self.visible(new) or name in self._forced):
            self._changed.setdefault(name, old)
        return is_concerned

    def resend(self, name: str) -> None:
        """Send a resource although it has not changed, unless the client has rejected it."""
        if name not in self.ledger.rejected and (resource := self.visible(self.view.get(name))):
            self._changed.setdefault(name, resource)
            self._forced.add(name)

    def renew_leases(self, now: float) -> None:
        for name in [name for name, due in self.leases.items() if due <= now]:
            self._renew(name, self.leases.pop(name))

    def _renew(self, name: str, due: float) -> None:
        self.resend(name)

    def drop_obsolete(self) -> None:
        self._offer([name for name in self.obsolete if self.view.get(name) is None])
        self.obsolete = []

    def greet_tables(self, tables: Iterable[str]) -> None:
        """Envoy warms a route table that uses VHDS until a response mentions it, even if it has no hosts."""
        if self._context.node.is_envoy and self.wildcard:
            self._offer([f"{table}/" for table in tables])

    def unblock_warming(self) -> None:
        """Send all endpoints again, for a client that may have reconnected with a cluster still warming."""
        for name in self.names:
            self.resend(name)

    def _means_wildcard(self) -> bool:
        """Whether a first request without names asks for everything."""
        return not (self._context.node.is_envoy and self.type_url in type_urls.ASKED_BY_NAME)

    def _subscribe(self, names: Collection[str]) -> None:
        self._count_in({name for name in names if name not in self.names and name != WILDCARD})
        for name in names:
            if name == WILDCARD:
                self.wildcard = True
            else:
                resource = self.view.latest(name)
                self.names[resource.name if resource else name] = None
        if self.started:
            self._offer(names)

    def _count_in(self, added: set[str]) -> None:
        limits = self._context.limits
        self._name_characters += sum(map(len, added))
        if len(self.names) + len(added) > limits.max_names_per_type:
            raise Refused(f"more than {limits.max_names_per_type} names of one type", "RESOURCE_EXHAUSTED")
        if self._name_characters > limits.max_request_bytes:
            raise Refused("the names of one type would no longer fit in a request", "RESOURCE_EXHAUSTED")

    def _unsubscribe(self, names: Iterable[str]) -> list[str]:
        dropped = [n for n in dict.fromkeys(names) if n in self.names or (n == WILDCARD and self.wildcard)]
        for name in dropped:
            if name != WILDCARD:
                del self.names[name]
                self._name_characters -= len(name)
        unwanted = dropped
        if WILDCARD in dropped:
            self.wildcard = False
            known = (*self._changed, *self.ledger.rejected, *self.obsolete)
            unwanted = [name for name in known if name not in self.names]
        if not self.wildcard:
            for name in unwanted:
                self._changed.pop(name, None)
                self._forced.discard(name)
            self.ledger.clear(unwanted)
        return dropped

    def _offer(self, names: Iterable[str]) -> None:
        """Owe an answer about these names, whatever was sent before."""
        for name in names:
            if name == WILDCARD:
                self._owes_answer = True
                offered = [resource.name for resource in self.view.resources() if self.visible(resource)]
                self._changed = dict.fromkeys(offered) | self._changed
                self._forced.update(offered)
            else:
                name = self.view.resolve(name)
                self._changed.setdefault(name, None)
                self._forced.add(name)

    @property
    def unsent(self) -> bool:
        return bool(self._changed or self._owes_answer or self.ledger.retries)

    def unsent_names(self) -> set[str]:
        return set(self._changed).union(*(retry.held for retry in self.ledger.retries))

    def ticket(self) -> int:
        """The number of the batch that will hold everything owed so far."""
        return self.batches + bool(self._changed or self._owes_answer)

    def is_away(self, now: float) -> bool:
        """Whether there is no point in waiting for this watch."""
        return self._is_abandoned()

    def _is_abandoned(self) -> bool:
        return self.closed

    def has_answered(self, ticket: int, patient: bool) -> bool:
        """Whether the client has answered that batch. Only a patient caller waits for an overdue answer."""
        if self._is_abandoned() or (not patient and self.is_away(self._context.clock())):
            return True
        if self.batches < min(ticket, self.ticket()) or any(
            retry.batch <= ticket for retry in self.ledger.retries
        ):
            return False
        flights = self.ledger.flights
        return all(f.batch > ticket for f in flights) or (not patient and self._is_overdue(flights[0]))

    def _is_overdue(self, flight: Flight) -> bool:
        return self._context.clock() - flight.sent_at >= self._context.limits.ordering_timeout

    def may_send(self) -> bool:
        if not self.unsent:
            return False
        if not self.ledger.flights:
            return True
        # Envoy withholds cluster ACKs while any cluster warms; a later answer shows that it is reading.
        last = self.ledger.flights[-1]
        return self.link.has_answered_past(last.position) or self._is_overdue(last)

    def next_response(self) -> tuple[Response | None, list[Resource]]:
        """The response, if one is due after all, and those of its resources that are new to the client."""
        batch, marked, forced = self._next_batch()
        resources, gone, held = self._differences(marked, forced)
        if self.ledger.rejected and not self.sends_everything:
            self.ledger.retry_companions(held, batch)
        response = self._compose(resources, gone, held)
        self._owes_answer = False
        if response is None:
            return None, []
        position, self.nonce = self.link.next_nonce()
        response.nonce, self.version = self.nonce, response.version
        self.ledger.launch(Flight(batch, held, self.nonce, position, self._context.clock()))
        for resource in (*response.resources, *response.heartbeats) if response.with_ttl else ():
            self._lease(resource)
        return response, [r for r in resources if not (old := held[r.name]) or old.version != r.version]

    def _next_batch(self) -> tuple[int, Held, set[str]]:
        if retry := self.ledger.take_retry():
            return *retry, {name for name in retry.held if self.wildcard or name in self.names}
        self.batches += 1
        changed, forced = self._changed, self._forced
        self._changed, self._forced = {}, set()
        return self.batches, changed, forced

    def _differences(self, marked: Held, forced: set[str]) -> tuple[list[Resource], list[str], Held]:
        """What to send, what to remove, and what the client has under those names."""
        resources, gone, replaced = [], [], {}
        for name, held in marked.items():
            resource = self.visible(self.view.get(name))
            if resource and (name in forced or not held or held.version != resource.version):
                resources.append(resource)
                replaced[name] = held
            elif not resource and not held and name in forced and self.visible(self.view.latest(name)):
                self._forced.add(name)  # about to be released, so it must not be reported missing
            elif not resource and (held or name in forced):
                gone.append(name)
                replaced[name] = held
        return resources, gone, replaced

    def _lease(self, resource: Resource) -> None:
        if resource.ttl is not None:
            self.leases[resource.name] = self._context.clock() + resource.ttl / _HEARTBEATS_PER_TTL
        elif self.leases:
            self.leases.pop(resource.name, None)

    def _take_answer(self, nonce: str, error: str | None, receipt: Receipt) -> None:
        flight = self.ledger.land(nonce)
        if flight is None:
            return
        self.link.note_answer(flight.position)
        if error is None:
            self.ledger.clear(self.ledger.rejected if self.sends_everything else flight.held)
            receipt.ack_latency = self._context.clock() - flight.sent_at
        else:
            receipt.rejected = flight.held
            receipt.rejection = self._take_rejection(flight, error)

    def _take_rejection(self, flight: Flight, error: str) -> Rejection | None:
        wanted = [
            n for n in flight.held if self.wildcard or n in self.names or self.visible(self.view.get(n))
        ]
        # Envoy accepts an extension's config that it is sent again, even one that it failed to apply.
        tells_twice = self._context.node.is_envoy and self.type_url != type_urls.EXTENSION_CONFIG
        rejection = Rejection(self._context.node, self.type_url, error, tuple(wanted))
        if len(wanted) > 1 and tells_twice and not self.sends_everything:
            # Removals go first: a new listener may need the address of an old one.
            self.ledger.split(flight, sorted(wanted, key=lambda name: self.view.get(name) is not None))
            # The halves get the other secrets in, but Envoy will not reject the same secret again.
            return rejection if self.type_url == type_urls.SECRET else None
        self.ledger.reject(flight, rejection)
        return rejection
