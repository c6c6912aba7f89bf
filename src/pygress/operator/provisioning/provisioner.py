"""Keeps each Gateway's ServiceAccount, Deployment and Service as they should be. Only the leader runs it."""

import asyncio
import logging
from collections.abc import Callable, Iterable

from pygress.diagnostics import Ref
from pygress.kube.client import KubeClient
from pygress.kube.documents import Document, decode
from pygress.kube.errors import ApiError
from pygress.kube.follow import Collection
from pygress.kube.resources import ApiResource
from pygress.kube.watches import LoggedWatches
from pygress.model.status import StatusCondition
from pygress.operator.provisioning.inventory import InventorySink, Provided, digest, provided
from pygress.operator.provisioning.manifests import PROVISIONED, Json, ProxyTemplate, proxy_name
from pygress.operator.provisioning.orders import Order, Orders, gateway_ref
from pygress.operator.status.queue import WriteQueue
from pygress.operator.status.serving import NO_PROXY, Serving, unprogrammed

log = logging.getLogger(__name__)

GATEWAYS_PER_SECOND = 20
# Also the wait after a refusal, and for a new xDS authority to be noticed.
RECHECK_SECONDS = 30.0

# Digests of what we sent, and of what it became. They outlast a term: a slow API server costs the Lease, and
# applying every object again would then keep new Gateways waiting.
Applied = dict[Ref, tuple[bytes, bytes]]


class NameTaken(Exception):
    pass


class Provisioner:
    """For one term of leadership. It never takes over an object that lacks its marks."""

    def __init__(
        self,
        client: KubeClient,
        orders: Orders,
        template: ProxyTemplate,
        authority: Callable[[], str],
        namespaces: Iterable[str],
        on_change: Callable[[str], None],
        applied: Applied,
    ) -> None:
        self._client = client
        self._orders = orders
        self._template = template
        self._authority = authority
        self._on_change = on_change
        self._present: dict[Ref, Provided] = {}
        self._applied = applied
        self._failures: dict[str, str] = {}
        self._queue = WriteQueue("a Gateway's proxies", self._reconcile, GATEWAYS_PER_SECOND, 0)
        selector = ",".join(f"{key}={value}" for key, value in template.marks.items())
        self.watches = LoggedWatches(
            client,
            {
                Collection(resource, namespace, selector): InventorySink(resource.kind, self._observe)
                for resource in PROVISIONED
                for namespace in namespaces
            },
        )

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.watches.run())
            await self.watches.listed.wait()
            self._orders.table.watch(self._on_order)
            try:
                tasks.create_task(self._queue.run())
                while True:
                    await asyncio.sleep(RECHECK_SECONDS)
                    owners = {each.gateway for each in self._present.values() if each.gateway}
                    for gateway in owners | self._orders.table.values.keys():
                        self._queue.add(gateway)
            finally:
                self._orders.table.unwatch(self._on_order)

    def serving(self, gateway: str) -> Serving:
        order = self._orders.table.values.get(gateway)
        deployment, service = (self._present.get(_ref(gateway, kind)) for kind in ("Deployment", "Service"))
        if order is None:
            return Serving()
        is_ready = bool(deployment and deployment.has_ready_pods)
        trouble = self._failures.get(gateway) or (deployment.trouble if deployment and not is_ready else "")
        obstacle = unprogrammed("NoResources", trouble) if trouble else _obstacle(order, service)
        return Serving(is_ready, service.addresses if service else (), obstacle)

    def _on_order(self, gateway: str, _old: Order | None, _new: Order | None) -> None:
        self._queue.add(gateway)
        self._on_change(gateway)

    def _observe(self, ref: Ref, new: Provided | None) -> None:
        old = self._present.pop(ref, None)
        if new:
            self._present[ref] = new
        else:
            self._applied.pop(ref, None)
        if gateway := self._orders.named(ref.namespace, ref.name) or (new and new.gateway):
            if not (old and new and old.fingerprint == new.fingerprint):
                self._queue.add(gateway)
            self._on_change(gateway)

    async def _reconcile(self, gateway: str) -> bool:
        order, failure, wrote = self._orders.table.values.get(gateway), "", True
        try:
            wrote = await (self._provide(gateway, order) if order else self._remove(gateway))
        except NameTaken as error:
            failure = str(error)
        except ApiError as error:
            if not error.is_final:
                raise
            failure = str(error)
        if failure != self._failures.pop(gateway, "") and failure:
            log.warning("cannot provision the Gateway %s: %s", gateway, failure)
        if failure:
            self._failures[gateway] = failure
        self._on_change(gateway)
        return wrote

    async def _provide(self, gateway: str, order: Order) -> bool:
        if not (order.infrastructure.accepted and order.ports) or self._orders.is_leaving(gateway):
            return False
        manifests = self._template.manifests(order.infrastructure, order.ports, self._authority())
        return any(
            [await self._apply(each, _ref(gateway, each.kind), manifests[each.kind]) for each in PROVISIONED]
        )

    async def _apply(self, resource: ApiResource, ref: Ref, manifest: Json) -> bool:
        present, wanted = self._present.get(ref), digest(manifest)
        if present and self._applied.get(ref) == (wanted, present.fingerprint):
            return False
        path = resource.path(ref.namespace, ref.name)
        if not present and await self._is_foreign(path):
            raise NameTaken(f"{ref} exists, and was not made for this Gateway")
        result = decode(await self._client.apply(path, manifest), Document)
        self._applied[ref] = wanted, provided(ref.kind, result).fingerprint
        return True

    async def _is_foreign(self, path: str) -> bool:
        try:
            labels = decode(await self._client.get(path), Document)["metadata"].get("labels") or {}
        except ApiError as error:
            if error.reason != "NotFound":
                raise
            return False
        return not self._template.marks.items() <= labels.items()

    async def _remove(self, gateway: str) -> bool:
        """The garbage collector does not know of a Gateway that was attached, or went to another class."""
        wrote = False
        for resource in () if self._orders.is_unread(gateway) else reversed(PROVISIONED):
            ref = _ref(gateway, resource.kind)
            if (present := self._present.get(ref)) and present.gateway == gateway:
                options = {"preconditions": {"uid": present.uid}, "propagationPolicy": "Background"}
                try:
                    await self._client.send("DELETE", resource.path(ref.namespace, ref.name), options)
                except ApiError as error:
                    if error.status not in (404, 409):
                        raise
                wrote = True
        return wrote


def _ref(gateway: str, kind: str) -> Ref:
    owner = gateway_ref(gateway)
    return Ref(kind, owner.namespace, proxy_name(owner))


def _obstacle(order: Order, service: Provided | None) -> StatusCondition | None:
    if service is None:
        return NO_PROXY
    if any((port["port"], port["protocol"]) not in service.ports for port in order.ports):
        return unprogrammed("Pending", "the Service does not have every listener's port yet")
    if missing := [address for address in order.infrastructure.addresses if address not in service.addresses]:
        message = f"the load balancer has not given the Service {', '.join(missing)}"
        several = "; only one address can be asked for, unless the load balancer's annotations ask for more"
        return unprogrammed("AddressNotUsable", message + several * (len(order.infrastructure.addresses) > 1))
    if not service.addresses:
        return unprogrammed("AddressNotAssigned", "no load balancer has given the Service an address")
    return None
