"""The status of RoutePolicies.

Every replica writes it, so it needs no Lease. One that disagrees with another, say on whether an issuer
answers, writes only when its own view changes, so the two do not fight.
"""

from datetime import UTC, datetime

import msgspec

from pygress.diagnostics import Ref
from pygress.engine.memo import Table
from pygress.kube.client import KubeClient
from pygress.kube.errors import ApiError
from pygress.kube.resources import ROUTE_POLICY
from pygress.model.status import PolicyStatus
from pygress.operator.status.queue import WriteQueue
from pygress.sources.kubernetes.stored_status import StoredStatus

_WRITES_PER_SECOND = 50
_DELAY_SECONDS = 0.25


class PolicyStatusWriter:
    def __init__(
        self, client: KubeClient, wanted: Table[Ref, PolicyStatus], stored: Table[Ref, StoredStatus]
    ) -> None:
        self._client, self._wanted, self._stored = client, wanted, stored
        self._queue = WriteQueue(
            "the status of a RoutePolicy", self._write, _WRITES_PER_SECOND, _DELAY_SECONDS
        )

    async def run(self) -> None:
        self._wanted.watch(lambda ref, _old, _new: self._queue.add(ref))
        self._stored.watch(self._on_stored)
        for ref in self._wanted.values:
            self._queue.add(ref)
        await self._queue.run()

    def _on_stored(self, ref: Ref, _old: StoredStatus | None, new: StoredStatus | None) -> None:
        if ref in self._wanted.values and new and not msgspec.json.decode(new.status):
            self._queue.add(ref)

    async def _write(self, ref: Ref) -> bool:
        wanted, stored = self._wanted.values.get(ref), self._stored.values.get(ref)
        if not (wanted and stored) or wanted.generation != stored.generation:
            return False
        present = msgspec.json.decode(stored.status).get("conditions") or []
        since = {(each.get("type"), each.get("status")): each.get("lastTransitionTime") for each in present}
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        conditions = [
            {
                "type": kind,
                "status": str(holds),
                "reason": reason,
                "message": message,
                "observedGeneration": wanted.generation,
                "lastTransitionTime": since.get((kind, str(holds))) or now,
            }
            for kind, holds, reason, message in map(msgspec.structs.astuple, wanted.conditions)
        ]
        if conditions == present:
            return False
        body = {"metadata": {"resourceVersion": stored.version}, "status": {"conditions": conditions}}
        try:
            await self._client.send("PATCH", ROUTE_POLICY.path(ref.namespace, ref.name) + "/status", body)
        except ApiError as error:
            if error.status == 409:
                self._queue.add(ref)
            elif error.status != 404:
                raise
        return True
