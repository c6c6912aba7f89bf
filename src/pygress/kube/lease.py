"""Leader election through a Lease, by the rules that client-go follows."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pygress.kube.client import KubeClient
from pygress.kube.documents import decode
from pygress.kube.errors import ApiError, KubeError
from pygress.kube.resources import LEASE

log = logging.getLogger(__name__)

_RELEASE_SECONDS = 2


class Timing(NamedTuple):
    duration: int = 15  # others wait this long for a renewal
    renew_deadline: float = 10  # the holder stops work this long after its last renewal
    retry: float = 2


class Election:
    """Expiry is judged by our own clock, from when we saw the Lease change, so clocks need not agree."""

    def __init__(
        self, client: KubeClient, namespace: str, name: str, identity: str, timing: Timing | None = None
    ) -> None:
        self._client = client
        self._namespace = namespace
        self._name = name
        self._path = LEASE.path(namespace, name)
        self._identity = identity
        self._timing = timing or Timing()
        self._seen: tuple[object, float] = (None, 0.0)
        self._complaint = ""

    async def run(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run `work` whenever we hold the Lease. When cancelled, hand the Lease on at once."""
        try:
            while True:
                began = time.monotonic()
                if await self._claim():
                    await self._lead(work, began)
                await asyncio.sleep(self._timing.retry)
        finally:
            with contextlib.suppress(KubeError, TimeoutError):
                await asyncio.wait_for(self._release(), _RELEASE_SECONDS)

    async def _lead(self, work: Callable[[], Coroutine[Any, Any, None]], renewed: float) -> None:
        log.info("holding the Lease %s/%s", self._namespace, self._name)
        async with asyncio.TaskGroup() as group:
            task = group.create_task(work())
            with contextlib.suppress(TimeoutError):
                while True:
                    async with asyncio.timeout(renewed + self._timing.renew_deadline - time.monotonic()):
                        await asyncio.sleep(self._timing.retry)
                        began = time.monotonic()
                        held = await self._claim()
                    if held is False:
                        break
                    renewed = began if held else renewed
            task.cancel()
        log.warning("lost the Lease %s/%s", self._namespace, self._name)

    async def _claim(self) -> bool | None:
        """Whether we hold the Lease now, or None if that could not be settled."""
        try:
            lease = await self._read()
            if lease is None:
                body = {"metadata": {"name": self._name}, "spec": self._renewed({})}
                await self._client.send("POST", LEASE.path(self._namespace), body)
            elif self._is_taken(spec := lease.get("spec") or {}):
                return False
            else:
                # The Lease carries its resourceVersion, so one of two claimants gets a conflict.
                await self._client.send("PUT", self._path, lease | {"spec": self._renewed(spec)})
        except KubeError as error:
            if not (isinstance(error, ApiError) and error.status == 409) and str(error) != self._complaint:
                self._complaint = str(error)
                log.warning("cannot claim the Lease %s/%s: %s", self._namespace, self._name, error)
            return None
        self._complaint = ""
        return True

    async def _read(self) -> dict[str, Any] | None:
        try:
            return decode(await self._client.get(self._path), dict[str, Any])
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def _is_taken(self, spec: dict[str, Any]) -> bool:
        if spec != self._seen[0]:
            self._seen = spec, time.monotonic()
        if spec.get("holderIdentity") in (None, "", self._identity):
            return False
        duration: int = spec.get("leaseDurationSeconds") or self._timing.duration
        return time.monotonic() < self._seen[1] + duration

    def _renewed(self, spec: dict[str, Any]) -> dict[str, Any]:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if spec.get("holderIdentity") != self._identity:
            transitions = spec.get("leaseTransitions", -1) + 1
            spec = {"holderIdentity": self._identity, "acquireTime": now, "leaseTransitions": transitions}
        return spec | {"renewTime": now, "leaseDurationSeconds": self._timing.duration}

    async def _release(self) -> None:
        lease = await self._read()
        if lease and lease.get("spec", {}).get("holderIdentity") == self._identity:
            lease["spec"]["holderIdentity"] = ""
            await self._client.send("PUT", self._path, lease)
