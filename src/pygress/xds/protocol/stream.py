"""One gRPC stream, or one polled subscription."""

from collections.abc import Callable

from pygress.xds import type_urls
from pygress.xds.protocol.client import Client
from pygress.xds.protocol.link import Link
from pygress.xds.protocol.values import Receipt, Refused, Request, Response, Variant
from pygress.xds.protocol.variants import WATCH_CLASSES
from pygress.xds.protocol.watch import Watch


class Stream:
    def __init__(
        self, client: Client, variant: Variant, type_url: str | None, label: str, wake: Callable[[], None]
    ) -> None:
        self.client = client
        self.variant = variant
        self.link = Link(variant, type_url, label, wake)
        self.watches: dict[str, Watch] = {}
        client.attach(self.link)

    def receive(self, request: Request) -> Receipt:
        served = self.link.type_url
        type_url = request.type_url or served
        if not type_url:
            raise Refused("a request on an aggregated stream needs a type_url", "INVALID_ARGUMENT")
        if served not in (None, type_url):
            raise Refused(f"this service serves {served}, not {type_url[:200]}", "INVALID_ARGUMENT")
        first = type_url not in self.watches
        if first:
            self._add_watch(type_url, resumes=bool(request.version or request.initial_versions))
        return self.client.receive(self.watches[type_url], request, first)

    def _add_watch(self, type_url: str, resumes: bool) -> None:
        limit = self.client.context.limits.max_types_per_stream
        if len(self.watches) >= limit:
            raise Refused(f"more than {limit} types on one stream", "RESOURCE_EXHAUSTED")
        self.watches[type_url] = self.client.add_watch(
            WATCH_CLASSES[self.variant], self.link, type_url, resumes
        )
        self.watches = dict(sorted(self.watches.items(), key=lambda item: type_urls.push_rank(item[0])))

    def next_response(self) -> Response | None:
        if self.client.refusal:
            raise self.client.refusal
        while watch := next(filter(self.client.may_send, self.watches.values()), None):
            if response := self.client.next_response(watch):
                # istiod acts on each resource as it reads on, and pushes twice if a change has a gap in it.
                is_followed = response.repeated and any(map(self.client.may_send, self.watches.values()))
                return response.with_changes_last() if is_followed else response
        return None

    def close(self) -> None:
        self.client.detach(self.link, self.watches.values())
