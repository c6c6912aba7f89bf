"""Writing the status of Gateway API objects, apart from the path that configuration takes."""

import asyncio
import logging
from collections.abc import Callable
from datetime import UTC, datetime

import msgspec

from pygress.diagnostics import Ref
from pygress.engine.engine import Engine
from pygress.engine.memo import Table
from pygress.kube.client import KubeClient
from pygress.kube.errors import ApiError
from pygress.kube.resources import BY_KIND
from pygress.model.status import GatewayClassStatus, GatewayStatus, ObjectStatus
from pygress.objects.gateway_api import ROUTE_KINDS
from pygress.objects.gateway_api.schema import ApiManifest
from pygress.operator.status.gateway_documents import Json, StatusDraft
from pygress.operator.status.queue import WriteQueue
from pygress.operator.status.serving import Serving
from pygress.sources.kubernetes.stored_status import StoredStatus

log = logging.getLogger(__name__)

WRITES_PER_SECOND = 200
# Lets the change reach proxies first, and objects that are applied together arrive.
DELAY_SECONDS = 0.25
REFUSED_SECONDS = 30.0
_WITH_PARENTS = (*ROUTE_KINDS, "BackendTLSPolicy")
_SUPERSEDED = (404, 409)  # the watch will tell of what happened


class GatewayStatusWriter:
    """`settle` must be called between rounds: within one, the model's tables disagree with each other."""

    def __init__(
        self, client: KubeClient, engine: Engine, stored: Table[Ref, StoredStatus], name: str
    ) -> None:
        self._client = client
        self._engine = engine
        self._stored = stored
        self._controller = name
        self._serving_of: Callable[[str], Serving] = lambda _gateway: Serving()
        self._serving: dict[str, Serving] = {}
        self._unsettled: set[Ref] = set()
        self._settled: dict[Ref, tuple[int, ObjectStatus | None]] = {}  # with the generation behind it
        self._abandoned: set[Ref] = set()
        self._refused: set[Ref] = set()
        # A backlog of routes or ListenerSets does not keep a Gateway from its address.
        self._gateways = WriteQueue("the status of a Gateway", self._write, WRITES_PER_SECOND, DELAY_SECONDS)
        self._others = WriteQueue("the status of a route", self._write, WRITES_PER_SECOND, DELAY_SECONDS)
        engine.inputs.objects.watch(self._on_object)
        engine.model.statuses.watch(lambda ref, _old, _new: self._unsettled.add(ref))
        stored.watch(self._on_stored)

    def settle(self) -> None:
        while self._unsettled:
            ref = self._unsettled.pop()
            obj, status = (
                self._engine.inputs.objects.values.get(ref),
                self._engine.model.statuses.values.get(ref),
            )
            _, before = self._settled.pop(ref, (0, None))
            if not isinstance(obj, ApiManifest) or status:
                self._abandoned.discard(ref)
            elif isinstance(before, GatewayStatus):
                self._abandoned.add(ref)
            if isinstance(obj, ApiManifest):
                self._settled[ref] = obj.generation, status
                self._queue_of(ref).add(ref)

    def review(self, gateway: str) -> None:
        """Its proxies or its addresses may have changed."""
        if gateway in self._serving and self._serving[gateway] != self._serving_of(gateway):
            del self._serving[gateway]
            for ref, (_, status) in self._settled.items():
                if isinstance(status, GatewayStatus) and status.gateway == gateway:
                    self._queue_of(ref).add(ref)

    async def run(self, serving_of: Callable[[str], Serving]) -> None:
        """For the holder of the Lease."""
        self._serving_of, self._serving = serving_of, {}
        for ref in self._settled:
            self._queue_of(ref).add(ref)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._gateways.run())
            tasks.create_task(self._others.run())

    def _queue_of(self, ref: Ref) -> WriteQueue[Ref]:
        return self._gateways if ref.kind in ("GatewayClass", "Gateway") else self._others

    def _on_object(self, ref: Ref, old: object, new: object) -> None:
        if isinstance(new or old, ApiManifest):
            self._unsettled.add(ref)

    def _on_stored(self, ref: Ref, _old: StoredStatus | None, new: StoredStatus | None) -> None:
        if new is None:
            self._refused.discard(ref)
            self._queue_of(ref).discard(ref)
        elif ref in self._settled:
            self._queue_of(ref).add(ref)

    async def _write(self, ref: Ref) -> bool:
        stored = self._stored.values.get(ref)
        generation, status = self._settled.get(ref, (None, None))
        if stored is None or stored.generation != generation:
            return False
        present = msgspec.json.decode(stored.status)
        members = self._wanted(ref, status, present, stored.generation)
        changed = {name: value for name, value in members.items() if value != present.get(name)}
        if not changed:
            return False
        try:
            await self._patch(ref, stored, changed)
        except ApiError as error:
            if error.status in _SUPERSEDED:
                return True
            if not error.is_final:
                raise
            self._note_refusal(ref, error)
        else:
            self._refused.discard(ref)
            self._abandoned.discard(ref)
        return True

    def _wanted(self, ref: Ref, status: ObjectStatus | None, present: Json, generation: int) -> Json:
        draft = StatusDraft(present, generation, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
        if isinstance(status, GatewayClassStatus):
            return draft.of_class(status)
        if isinstance(status, GatewayStatus):
            self.review(status.gateway)
            serving = self._serving[status.gateway] = self._serving_of(status.gateway)
            return draft.of_gateway(status, serving)
        if ref.kind in _WITH_PARENTS:
            return draft.of_route(ref.kind, status.parents if status else (), self._controller)
        # An edit hands a Gateway to another controller. Without one, its class or its parent has gone.
        seen = {condition.get("observedGeneration") for condition in present.get("conditions") or ()}
        return draft.of_abandoned() if ref in self._abandoned and generation in seen else {}

    async def _patch(self, ref: Ref, stored: StoredStatus, members: Json) -> None:
        """Lists are replaced whole, so the version keeps us from undoing another controller's entry."""
        resource = BY_KIND[ref.kind]._replace(api_version=stored.api_version)
        body = {"metadata": {"resourceVersion": stored.version}, "status": members}
        try:
            await self._client.send("PATCH", resource.path(ref.namespace, ref.name) + "/status", body)
        except ApiError as error:
            # Before Gateway API 1.2, the experimental definitions had another shape for this.
            if error.status != 422 or members.pop("supportedFeatures", None) is None:
                raise
            await self._patch(ref, stored, members)

    def _note_refusal(self, ref: Ref, error: ApiError) -> None:
        if ref not in self._refused:
            log.warning("cannot write the status of %s: %s; retrying", ref, error)
        self._refused.add(ref)
        self._queue_of(ref).add_later(ref, REFUSED_SECONDS)
