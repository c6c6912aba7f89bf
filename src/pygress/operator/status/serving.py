"""What only the cluster knows of a gateway: whether proxies serve it, and at which addresses."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from pygress.kube.documents import Document
from pygress.model.status import PROGRAMMED, StatusCondition


def unprogrammed(reason: str, message: str) -> StatusCondition:
    return StatusCondition(PROGRAMMED, False, reason, message)


NO_PROXY = unprogrammed("Pending", "no proxy is ready to serve this")


class Serving(Struct, frozen=True):
    has_proxies: bool = False
    addresses: tuple[str, ...] | None = ()  # None is "not known", which withdraws none
    obstacle: StatusCondition | None = None  # besides the lack of proxies


class SharedProxies:
    """The proxies of Ingresses, which serve attached Gateways too. It is the sink of their EndpointSlices."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._addresses: tuple[str, ...] = ()
        self._ready_slices: set[str] = set()

    def serving(self, is_connected: bool) -> Serving:
        """They may all be connected to another replica, so a ready endpoint counts as well."""
        return Serving(is_connected or bool(self._ready_slices), self._addresses or None)

    def publish(self, addresses: Iterable[str]) -> None:
        self._addresses = tuple(sorted(set(addresses)))
        self._on_change()

    def changed(self, document: Document) -> None:
        name = document["metadata"]["name"]
        conditions = (endpoint.get("conditions") or {} for endpoint in document.get("endpoints") or ())
        if any(condition.get("ready", True) for condition in conditions):
            self._ready_slices.add(name)
        else:
            self._ready_slices.discard(name)
        self._on_change()

    def deleted(self, namespace: str, name: str) -> None:
        self._ready_slices.discard(name)
        self._on_change()
