"""Diagnostics as Events.

An Event's name is a hash of its object and its text. The API server therefore refuses a repeat, whether it
comes from another replica or from a restart, and no Lease is needed.
"""

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from typing import Any

from pygress.diagnostics import Code, Diagnostic, Ref, Severity
from pygress.engine.memo import Table
from pygress.kube.client import KubeClient
from pygress.kube.errors import ApiError
from pygress.kube.resources import BY_KIND, EVENT
from pygress.operator.status.queue import WriteQueue
from pygress.sources.kubernetes import ObjectStatus
from pygress.sources.store import Store

WRITES_PER_SECOND = 20
# Objects that are applied together arrive apart. What is missing for a moment deserves no Event.
DELAY_SECONDS = 2.0
MAX_MESSAGE_LENGTH = 1024


class EventWriter:
    def __init__(
        self,
        client: KubeClient,
        store: Store,
        findings: Table[Hashable, tuple[Diagnostic, ...]],
        statuses: Table[Ref, ObjectStatus],
    ) -> None:
        self._client = client
        self._store = store
        self._statuses = statuses
        self._current: Counter[Diagnostic] = Counter()
        self._problems: list[Diagnostic] = []
        self._queue = WriteQueue("an Event", self._write, WRITES_PER_SECOND, DELAY_SECONDS)
        self.run = self._queue.run
        findings.watch(lambda _key, old, new: self._replace(old or (), new or ()))
        store.listen(self._on_store_change)
        self._on_store_change(None)

    def _on_store_change(self, ref: Ref | None) -> None:
        if ref is None:
            old, self._problems = self._problems, self._store.problems()
            self._replace(old, self._problems)

    def _replace(self, old: Iterable[Diagnostic], new: Iterable[Diagnostic]) -> None:
        for diagnostic in filter(_deserves_event, new):
            self._current[diagnostic] += 1
            if self._current[diagnostic] == 1:
                self._queue.add(diagnostic)
        for diagnostic in filter(_deserves_event, old):
            self._current[diagnostic] -= 1
            if not self._current[diagnostic]:
                del self._current[diagnostic]
                self._queue.discard(diagnostic)

    async def _write(self, diagnostic: Diagnostic) -> bool:
        ref = diagnostic.ref
        # Without a status, the object is gone or comes from a file.
        if ref is None or diagnostic not in self._current or not (status := self._statuses.values.get(ref)):
            return False
        try:
            await self._client.send("POST", EVENT.path(ref.namespace), _event(ref, status.uid, diagnostic))
        except ApiError as error:
            if error.status not in (404, 409, 422) and "being terminated" not in str(error):
                raise
        return True


def _deserves_event(diagnostic: Diagnostic) -> bool:
    return diagnostic.ref is not None and diagnostic.code is not Code.OTHER_CLASS


def _event(ref: Ref, uid: str, diagnostic: Diagnostic) -> dict[str, Any]:
    place = f" (at {'.'.join(map(str, diagnostic.field))})" if diagnostic.field else ""
    message = f"{diagnostic.message}; {diagnostic.effect.text}{place}"[:MAX_MESSAGE_LENGTH]
    digest = hashlib.sha256(f"{uid} {diagnostic.code} {message}".encode()).hexdigest()[:16]
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {
        "metadata": {"name": f"{ref.name[:200].rstrip('.-')}.{digest}"},
        "involvedObject": {"apiVersion": BY_KIND[ref.kind].api_version, "uid": uid, **ref._asdict()},
        "type": "Normal" if diagnostic.severity is Severity.INFO else "Warning",
        "reason": diagnostic.code.title().replace("-", ""),
        "message": message,
        "source": {"component": "pygress"},
        "reportingComponent": "pygress",
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
