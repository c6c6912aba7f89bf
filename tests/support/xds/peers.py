"""Drives the xDS protocol without a network or a clock."""

from pygress import xds
from pygress.xds.protocol.values import Request, Variant
from pygress.xds.sessions import Caller, Sessions

ENVOY = xds.Node("node-1", user_agent_name="envoy")
OTHER = xds.Node("other")
TIMEOUT = xds.Limits().ordering_timeout


def at_once(coroutine):
    """The result of a coroutine that has nothing to wait for."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value
    raise AssertionError("the coroutine had to wait")


def resource(type_url, name, content="1", needs=(), **options):
    return xds.Resource(type_url, name, content.encode(), tuple(needs), **options)


def cluster(name, content="1"):
    return resource(xds.CLUSTER, name, content, [(xds.ENDPOINTS, name)])


def backend(name):
    return [cluster(name), resource(xds.ENDPOINTS, name)]


def routes(*clusters, name="main", content=""):
    return resource(
        xds.ROUTE_CONFIGURATION, name, content + ",".join(clusters), [(xds.CLUSTER, c) for c in clusters]
    )


class Bench:
    def __init__(self, *resources, cache=None, callbacks=None, limits=None):
        self.now = 0.0
        self.cache = cache or xds.Cache()
        self.sessions = Sessions(
            self.cache, callbacks or xds.Callbacks(), limits or xds.Limits(), lambda: self.now
        )
        if resources:
            self.cache.set_snapshot(resources)

    def delta(self, node=OTHER, type_url=None):
        return Peer(self, Variant.DELTA, node, type_url)

    def sotw(self, node=OTHER, type_url=None):
        return Peer(self, Variant.SOTW, node, type_url)

    def wait(self, seconds):
        self.now += seconds
        self.sessions.tick()


class Peer:
    """The client's end of a stream. Like a transport, it looks for responses only after being woken."""

    def __init__(self, bench, variant, node, type_url):
        self._sessions, self._is_awake = bench.sessions, False
        self.stream = at_once(bench.sessions.open(Caller(node, "peer"), variant, type_url, self._wake))
        self.client = self.stream.client
        self.last, self._names = {}, {}

    def _wake(self):
        self._is_awake = True

    def send(self, type_url, *names, **fields):
        """A state-of-the-world request carries the latest nonce unless it is given another."""
        if self.stream.variant is Variant.SOTW:
            self._names[type_url] = names
            if type_url in self.last:
                fields.setdefault("nonce", self.last[type_url].nonce)
        at_once(self._sessions.receive(self.stream, Request(type_url, names, **fields)))
        return self

    def ack(self, type_url, error=None):
        return self.send(
            type_url, *self._names.get(type_url, ()), nonce=self.last[type_url].nonce, error=error
        )

    def nack(self, type_url):
        return self.ack(type_url, "no")

    def responses(self):
        found = []
        while self._is_awake and (response := self._sessions.next_response(self.stream)):
            self.last[response.type_url] = response
            found.append(response)
        self._is_awake = False
        return found

    def read(self):
        """Each waiting response as its type and then its names, with a minus before those removed."""
        return [
            (
                r.type_url,
                *sorted(resource.name for resource in r.resources),
                *sorted(f"-{n}" for n in r.removed),
            )
            for r in self.responses()
        ]

    def accept(self):
        """Read and ACK until nothing more comes."""
        everything = []
        while found := self.read():
            everything += found
            for type_url, *_ in found:
                self.ack(type_url)
        return everything

    def close(self):
        self._sessions.close(self.stream)
