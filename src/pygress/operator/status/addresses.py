"""Publishing the gateway's addresses in the status of each Ingress that it serves."""

import ipaddress
import logging
from collections.abc import Callable, Iterable
from typing import Any

from pygress.diagnostics import Ref
from pygress.engine.memo import Table
from pygress.kube.client import KubeClient
from pygress.kube.documents import Document, decode
from pygress.kube.errors import ApiError, KubeError
from pygress.kube.follow import Collection, Follower
from pygress.kube.resources import INGRESS, SERVICE
from pygress.operator.status.queue import WriteQueue
from pygress.sources.kubernetes.object_status import ObjectStatus, balancer_addresses

log = logging.getLogger(__name__)

WRITES_PER_SECOND = 50
# Also bounds the pace of a quarrel with another controller over one Ingress.
DELAY_SECONDS = 0.5


class StatusWriter:
    """DNS follows status. So no address is withdrawn at shutdown, or because ours are unknown."""

    def __init__(
        self, client: KubeClient, served: Table[Ref, Any], statuses: Table[Ref, ObjectStatus]
    ) -> None:
        self._client = client
        self._served = served
        self._statuses = statuses
        self._addresses: tuple[str, ...] = ()
        self._departed: set[Ref] = set()
        self._queue = WriteQueue("the status of an Ingress", self._write, WRITES_PER_SECOND, DELAY_SECONDS)
        served.watch(self._on_served)
        statuses.watch(self._on_status)

    def publish(self, addresses: Iterable[str]) -> None:
        if (wanted := tuple(sorted(set(addresses)))) != self._addresses:
            self._addresses = wanted
            self._queue_all()

    async def run(self) -> None:
        """For the holder of the Lease."""
        self._queue_all()
        await self._queue.run()

    def _queue_all(self) -> None:
        for ref in self._served.values:
            self._queue.add(ref)

    def _on_served(self, ref: Ref, old: object, new: object) -> None:
        if old is None:
            self._departed.discard(ref)
            self._queue.add(ref)
        elif new is None:
            if ref in self._statuses.values:
                self._departed.add(ref)
                self._queue.add(ref)
            else:
                self._queue.discard(ref)

    def _on_status(self, ref: Ref, _old: ObjectStatus | None, new: ObjectStatus | None) -> None:
        if new is None:
            self._departed.discard(ref)
            self._queue.discard(ref)
        elif ref in self._served.values:
            self._queue.add(ref)

    async def _write(self, ref: Ref) -> bool:
        status = self._statuses.values.get(ref)
        if status is None or not self._addresses:
            return False
        try:
            if ref in self._served.values and status.addresses != self._addresses:
                await self._patch(ref, {"uid": status.uid}, self._addresses)
                return True
            if ref in self._departed:
                await self._withdraw(ref)
                return True
        except ApiError as error:
            if error.reason != "NotFound":
                raise
        return False

    async def _withdraw(self, ref: Ref) -> None:
        """The Ingress has gone to another class, whose controller may have written its own address by now."""
        current = decode(await self._client.get(INGRESS.path(ref.namespace, ref.name)), Document)
        if balancer_addresses(current) == self._addresses:
            await self._patch(ref, {"resourceVersion": current["metadata"]["resourceVersion"]}, ())
        self._departed.discard(ref)

    async def _patch(self, ref: Ref, precondition: dict[str, str], addresses: tuple[str, ...]) -> None:
        entries = [{"ip" if is_ip(address) else "hostname": address} for address in addresses]
        body = {"metadata": precondition, "status": {"loadBalancer": {"ingress": entries or None}}}
        await self._client.send("PATCH", INGRESS.path(ref.namespace, ref.name) + "/status", body)


class PublishedService:
    """Follows the Service in front of the gateway, and passes its addresses on."""

    def __init__(self, client: KubeClient, ref: Ref, publish: Callable[[Iterable[str]], None]) -> None:
        self._ref = ref
        self._publish = publish
        self._exists = False
        self._complaint = ""
        collection = Collection(SERVICE, ref.namespace, fields=f"metadata.name={ref.name}")
        self.run = Follower(client, collection, self, self).run

    def changed(self, document: Document) -> None:
        self._exists = True
        self._publish(service_addresses(document))

    def deleted(self, namespace: str, name: str) -> None:
        self._exists = False
        self._publish(())
        self._complain("it was deleted")

    def behind(self, collection: Collection, error: KubeError | None) -> None:
        if error:
            self._complain(str(error))

    def current(self, collection: Collection) -> None:
        self._complain("" if self._exists else "it does not exist")

    def _complain(self, problem: str) -> None:
        if problem and problem != self._complaint:
            log.warning("cannot learn the addresses of %s: %s", self._ref, problem)
        self._complaint = problem


def service_addresses(service: Document) -> list[str]:
    """The same choice as ingress-nginx makes."""
    spec = service["spec"]
    external: list[str] = spec.get("externalIPs") or []
    internal = [spec["clusterIP"]] if spec.get("clusterIP") not in (None, "", "None") else []
    match spec.get("type"):
        case "LoadBalancer":
            return [*balancer_addresses(service), *external]
        case "NodePort":
            return external or internal
        case "ExternalName":
            return [spec["externalName"].rstrip(".")]
    return internal


def is_ip(address: str) -> bool:
    try:
        ipaddress.ip_address(address)
    except ValueError:
        return False
    return True
