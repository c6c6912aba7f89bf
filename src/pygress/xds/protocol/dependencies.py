"""What follows from a response: Envoy warms a new version of a resource until it has been sent what that
depends on. It asks for what it lacks, and has to be sent again what it already has.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from pygress.xds.protocol.subscriptions import Subscriptions
from pygress.xds.protocol.values import WILDCARD, ClientContext
from pygress.xds.protocol.view import Views
from pygress.xds.protocol.watch import Watch
from pygress.xds.resource import Key, Resource
from pygress.xds.type_urls import (
    ASKED_BY_NAME,
    CLUSTER,
    LISTENER,
    ROUTE_CONFIGURATION,
    SCOPED_ROUTE_CONFIGURATION,
    SECRET,
    VIRTUAL_HOST,
)


class Dependencies:
    def __init__(self, context: ClientContext, views: Views, subscriptions: Subscriptions) -> None:
        self._context = context
        self._views = views
        self._subscriptions = subscriptions
        # For each type that was sent, the resources that the client should now ask for, and by when.
        self._expected: defaultdict[str, dict[Key, float]] = defaultdict(dict)
        self._never_asks: set[str] = set()

    def referrer_types(self) -> list[str]:
        return list(self._expected)

    def expected(self, referrer_type: str) -> Collection[Key]:
        """A live view of the requests that are still to come."""
        return self._expected[referrer_type].keys()

    def expire(self, now: float) -> None:
        for expected in self._expected.values():
            for key in [key for key, deadline in expected.items() if deadline <= now]:
                del expected[key]
                if not self._subscriptions.of(key[0]):
                    self._never_asks.add(key[0])

    def note_watch(self, type_url: str) -> None:
        self._never_asks.discard(type_url)

    def note_subscribed(self, watch: Watch, names: Collection[str]) -> None:
        for expected in self._expected.values():
            for name in names if expected else ():
                expected.pop((watch.type_url, name), None)
            if not expected:
                expected.clear()  # an emptied dict keeps its size, and is slow to walk
        if watch.type_url == VIRTUAL_HOST and WILDCARD in names:
            watch.greet_tables(name for w in self._subscriptions.of(ROUTE_CONFIGURATION) for name in w.names)

    def note_rejected(self, type_url: str, names: Iterable[str]) -> None:
        """The client will not ask for what these refer to."""
        for resource in filter(None, map(self._views.of(type_url).get, names)):
            for key in resource.references:
                self._expected[type_url].pop(key, None)

    def note_sent(self, type_url: str, fresh: list[Resource]) -> None:
        if not fresh:
            return
        if type_url == ROUTE_CONFIGURATION:
            self._resend_all(VIRTUAL_HOST, tuple(f"{resource.name}/" for resource in fresh))
            for hosts in self._subscriptions.of(VIRTUAL_HOST):
                hosts.greet_tables(resource.name for resource in fresh)
        elif type_url in (CLUSTER, LISTENER, SCOPED_ROUTE_CONFIGURATION):
            if type_url == LISTENER:
                self._resend_all(SCOPED_ROUTE_CONFIGURATION, ("",))
            deadline = self._context.clock() + self._context.limits.ordering_timeout
            for resource in fresh:
                for key in resource.references:
                    if key[0] in ASKED_BY_NAME:
                        self._follow_reference(type_url, key, deadline)

    def _follow_reference(self, referrer_type: str, key: Key, deadline: float) -> None:
        type_url, name = key
        holders = self._subscriptions.holders(key)
        if not holders and type_url not in self._never_asks and self._views.get(key):
            self._expected[referrer_type][key] = deadline
        # Listeners share the certificates that Envoy already has, and there can be thousands.
        if type_url != SECRET or referrer_type == CLUSTER:
            for watch in holders:
                watch.resend(name)
                self._subscriptions.stir(watch)

    def _resend_all(self, type_url: str, prefixes: tuple[str, ...]) -> None:
        for watch in self._subscriptions.of(type_url):
            self._subscriptions.stir(watch)
            for resource in watch.selection():
                if resource.name.startswith(prefixes):
                    watch.resend(resource.name)
