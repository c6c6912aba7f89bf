"""How the leader learns that every replica's proxies answer a challenge.

Each replica writes the ledger's serial that it serves to an annotation of one Lease.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pygress.backoff import Backoff
from pygress.diagnostics import Ref
from pygress.kube.client import KubeClient
from pygress.kube.documents import decode
from pygress.kube.errors import ApiError, KubeError
from pygress.kube.resources import LEASE
from pygress.objects.acme_ledger import read_ledger
from pygress.objects.core import Secret
from pygress.operator.acme.vault import VaultError
from pygress.sources.store import Store

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 20  # a replica that is silent for this long is taken for dead
_POLL_SECONDS = 0.2
_PREFIX = "acme.pygress.io/"


class Replicas:
    def __init__(self, client: KubeClient, ledger: Ref, identity: str) -> None:
        self._client, self._ledger = client, ledger
        self._path = LEASE.path(ledger.namespace, ledger.name)
        self._own = _PREFIX + identity

    async def report(self, store: Store, served: Callable[[], Awaitable[None]]) -> None:
        """Until cancelled. `served` returns once this replica's proxies have all that is in the store."""
        changed = asyncio.Event()
        store.listen(lambda ref: changed.set() if ref == self._ledger else None)
        reported, backoff = None, Backoff()
        try:
            while True:
                changed.clear()
                if (serial := _serial(store.get(self._ledger))) == reported:
                    await changed.wait()
                    continue
                try:
                    await self._annotate({self._own: str(reported or 0)})  # so that the leader waits for us
                    await served()
                    await self._annotate({self._own: str(serial)})
                    reported = serial
                except KubeError as error:
                    log.debug("cannot report to the Lease %s: %s", self._ledger.qualified_name, error)
                    await asyncio.sleep(backoff.next(error.retry_after))
        finally:
            with contextlib.suppress(KubeError, TimeoutError):
                await asyncio.wait_for(self._annotate({self._own: None}), 2)

    async def wait_for(self, serial: int) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            while behind := await self._behind(serial):
                if time.monotonic() > deadline:
                    log.warning("not waiting for silent replicas: %s", ", ".join(behind))
                    return await self._annotate(dict.fromkeys(behind))
                await asyncio.sleep(_POLL_SECONDS)
        except KubeError as error:
            raise VaultError(f"cannot learn whether every replica serves a challenge: {error}") from None

    async def _behind(self, serial: int) -> list[str]:
        lease = decode(await self._client.get(self._path), dict[str, Any])
        served = {self._own: "0"} | lease["metadata"].get("annotations", {})
        ours = {name: text for name, text in served.items() if name.startswith(_PREFIX)}
        return [name for name, text in ours.items() if not (text.isdecimal() and int(text) >= serial)]

    async def _annotate(self, annotations: Mapping[str, str | None]) -> None:
        try:
            await self._client.send("PATCH", self._path, {"metadata": {"annotations": annotations}})
        except ApiError as error:
            if error.reason != "NotFound":
                raise
            metadata = {"name": self._ledger.name, "annotations": {k: v for k, v in annotations.items() if v}}
            await self._client.send("POST", LEASE.path(self._ledger.namespace), {"metadata": metadata})


def _serial(secret: object) -> int:
    with contextlib.suppress(ValueError):
        return read_ledger(secret if isinstance(secret, Secret) else None).serial
    return 0
