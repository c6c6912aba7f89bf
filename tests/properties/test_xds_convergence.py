"""Whatever clients and publishers do, in whatever order, every client ends up with what was published."""

import random
from collections import deque

import pytest

from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, SECRET, Node, SyncState
from pygress.xds import ROUTE_CONFIGURATION as ROUTES
from tests.support.xds.peers import TIMEOUT, Bench, cluster, resource, routes

NAMES = "abcd"
WILDCARD_TYPES = (CLUSTER, LISTENER)
NAMED_BY = {ENDPOINTS: CLUSTER, ROUTES: LISTENER}


def random_snapshot(dice):
    def some():
        return dice.sample(NAMES, dice.randint(0, len(NAMES)))

    def content():
        return dice.choice("112")

    clusters, tables = some(), some()
    return [
        *(cluster(name, content()) for name in clusters),
        *(resource(ENDPOINTS, name, content()) for name in clusters),
        *(
            routes(*dice.sample(clusters, min(2, len(clusters))), name=name, content=content())
            for name in tables
        ),
        *(resource(LISTENER, name, content(), [(ROUTES, name)]) for name in tables),
        *(resource(SECRET, name, content()) for name in some()),
    ]


class Proxy:
    """Behaves as Envoy does, with requests and responses that can be overtaken while they travel."""

    def __init__(self, bench, is_delta, node):
        self.bench, self.is_delta, self.node = bench, is_delta, node
        self.held = {type_url: {} for type_url in (CLUSTER, ENDPOINTS, LISTENER, ROUTES, SECRET)}
        self.wanted = {ENDPOINTS: set(), ROUTES: set(), SECRET: set()}
        self.warming, self.active = set(), set()
        self.peer = None
        self.connect()

    def connect(self):
        if self.peer:
            self.peer.close()
        self.peer = (self.bench.delta if self.is_delta else self.bench.sotw)(self.node)
        self.inbox, self.outbox, self.nonces, self.opened = deque(), deque(), {}, set()
        for type_url, held in self.held.items():
            if type_url in WILDCARD_TYPES or self.wanted[type_url]:
                versions = {
                    name: r.version
                    for name, r in held.items()
                    if name not in self.warming or type_url != ENDPOINTS
                }
                self._request(type_url, self.wanted.get(type_url, ()), initial_versions=versions)

    def _request(self, type_url, added=(), **fields):
        self.opened.add(type_url)
        if not self.is_delta:
            added, fields["nonce"] = self.wanted.get(type_url, ()), self.nonces.get(type_url, "")
        self.outbox.append((type_url, sorted(added), fields))

    def want(self, type_url, names):
        added, dropped = names - self.wanted[type_url], self.wanted[type_url] - names
        self.wanted[type_url] = names
        for name in dropped:
            self.held[type_url].pop(name, None)
        if added or (dropped and type_url in self.opened):
            self._request(type_url, added, unsubscribe=sorted(dropped))

    def deliver_request(self):
        if self.outbox:
            type_url, names, fields = self.outbox.popleft()
            self.peer.send(type_url, *names, **fields)

    def fetch(self):
        self.inbox += self.peer.responses()

    def handle_response(self, reject=False):
        if not self.inbox:
            return
        response = self.inbox.popleft()
        names = [r.name for r in response.resources] + response.removed
        assert len(names) == len(set(names))
        if not reject:
            self._apply(response)
        self.nonces[response.type_url] = response.nonce
        self._request(response.type_url, nonce=response.nonce, error="no" if reject else None)

    def _apply(self, response):
        type_url, held = response.type_url, self.held[response.type_url]
        sent = {r.name: r for r in response.resources if r.name in self.wanted.get(type_url, [r.name])}
        whole = type_url in WILDCARD_TYPES and not self.is_delta
        for name in held.keys() - sent if whole else response.removed:
            held.pop(name, None)
        if type_url == CLUSTER:
            self.warming = {n for n in sent if sent[n] != held.get(n)} | (self.warming & held.keys())
            self.active &= held.keys()
        elif type_url == ENDPOINTS:
            self.active |= self.warming & sent.keys()
            self.warming -= sent.keys()
        held.update(sent)
        for dependent, parent in NAMED_BY.items():
            if parent == type_url:
                self.want(dependent, set(held))

    def settle(self):
        self.fetch()
        while self.inbox or self.outbox:
            self.deliver_request()
            self.handle_response()
            self.fetch()

    def assert_every_route_has_its_clusters(self):
        for table in self.held[ROUTES].values():
            assert {name for _, name in table.references} <= self.active, table.name

    def assert_converged(self):
        for type_url, held in self.held.items():
            published = {r.name: r for r in self.bench.cache.resources() if r.type_url == type_url}
            expected = {name: r for name, r in published.items() if name in self.wanted.get(type_url, [name])}
            if not self.is_delta and type_url == SECRET:  # which this variant cannot take back
                held = {name: r for name, r in held.items() if name in published}
            assert held == expected, type_url
        assert not self.warming
        client = self.peer.client
        assert {status.state for status in client.status().values()} == {SyncState.SYNCED}
        assert client.applied == self.bench.cache.open_group(None).store.serial
        assert not client.subscriptions.busy()


def start(seed):
    dice = random.Random(seed)
    bench = Bench()
    nodes = [Node(f"node-{n}", user_agent_name="envoy" if n < 2 else "") for n in range(4)]
    return dice, bench, [Proxy(bench, bool(n % 2), node) for n, node in enumerate(nodes)]


def take_an_ordinary_step(dice, bench, proxy):
    if dice.random() < 0.03:
        bench.cache.set_snapshot(random_snapshot(dice))
    elif dice.random() < 0.03:
        proxy.want(SECRET, set(dice.sample(NAMES, dice.randint(1, 3))))
    else:
        dice.choice([proxy.deliver_request, proxy.fetch, proxy.handle_response])()


@pytest.mark.parametrize("seed", range(40))
def test_responsive_clients_converge_with_no_timer_and_never_hold_a_route_without_its_cluster(seed):
    dice, bench, proxies = start(seed)
    for _ in range(3000):
        proxy = dice.choice(proxies)
        take_an_ordinary_step(dice, bench, proxy)
        proxy.assert_every_route_has_its_clusters()
    for proxy in proxies:
        proxy.settle()
        proxy.assert_converged()


@pytest.mark.parametrize("seed", range(40))
def test_clients_that_reject_stall_and_reconnect_converge_once_what_they_rejected_is_corrected(seed):
    dice, bench, proxies = start(seed)
    for _ in range(3000):
        proxy, luck = dice.choice(proxies), dice.random()
        if luck < 0.01:
            proxy.connect()
        elif luck < 0.02:
            bench.wait(dice.random() * TIMEOUT)
        elif luck < 0.05:
            proxy.handle_response(reject=True)
        else:
            take_an_ordinary_step(dice, bench, proxy)

    def settle():
        for _ in range(10):
            for proxy in proxies:
                proxy.settle()
            bench.wait(TIMEOUT)

    # A correction for every name that can have been rejected, and then the final state.
    everything = [resource(type_url, name, "corrected") for type_url in proxies[0].held for name in NAMES]
    for snapshot in (random_snapshot(dice), everything, random_snapshot(dice)):
        bench.cache.set_snapshot(snapshot)
        settle()
    for proxy in proxies:
        proxy.assert_converged()
