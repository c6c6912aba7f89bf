"""Keeps copies of certificates in the Istio gateway's namespace."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from pygress.backoff import Backoff
from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.kube.client import KubeClient
from pygress.kube.errors import ApiError, KubeError
from pygress.kube.resources import SECRET
from pygress.outputs.istio.credentials import COPY_LABEL, Credential, owner
from pygress.outputs.istio.target import Target

# Copies are not watched, so this is how long one that was edited or deleted stays wrong.
RECHECK_SECONDS = 60
_LOST_A_RACE = (404, 409)  # to another replica; the next pass sees the outcome


class SecretCopier:
    """Touches only Secrets that carry its label. Replicas want the same bytes, so they need no leader."""

    def __init__(self, target: Target, report: Callable[[tuple[Diagnostic, ...]], None]) -> None:
        self._target = target
        self._report = report
        self._wanted: frozenset[Credential] | None = None
        self._changed = asyncio.Event()

    def want(self, copies: Iterable[Credential] | None) -> None:
        """None is "not known": nothing is written or deleted."""
        wanted = None if copies is None else frozenset(copies)
        if wanted != self._wanted:
            self._wanted = wanted
            self._changed.set()

    async def run(self, client: KubeClient) -> None:
        backoff = Backoff()
        while True:
            self._changed.clear()
            errors = await self._reconcile(client, self._wanted) if self._wanted is not None else []
            self._report(tuple(self._diagnostic(error) for error in errors[:1] if not _is_race(error)))
            if not errors:
                backoff.reset()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(
                    backoff.next(errors[0].retry_after) if errors else RECHECK_SECONDS
                ):
                    await self._changed.wait()

    async def _reconcile(self, client: KubeClient, copies: frozenset[Credential]) -> list[KubeError]:
        folder = SECRET.path(self._target.namespace)
        try:
            listed = await client.get(folder, {"labelSelector": f"{COPY_LABEL}={owner(self._target)}"})
        except KubeError as error:
            return [error]
        held = {item["metadata"]["name"]: item for item in msgspec.json.decode(listed)["items"]}
        wanted = {copy.name(self._target): copy.copy(self._target) for copy in copies}
        writes: list[tuple[str, str, dict[str, Any]]] = []
        for name, secret in wanted.items():
            if name not in held:
                writes.append(("POST", folder, secret))
            elif held[name].get("data") != secret["data"]:
                writes.append(("PUT", f"{folder}/{name}", held[name] | {"data": secret["data"]}))
        writes += [("DELETE", f"{folder}/{name}", {}) for name in held.keys() - wanted.keys()]
        errors = []
        for write in writes:
            try:
                await client.send(*write)
            except KubeError as error:
                errors.append(error)
        return sorted(errors, key=_is_race)

    def _diagnostic(self, error: KubeError) -> Diagnostic:
        message = f"cannot copy certificates to namespace {self._target.namespace}: {error}"
        return Diagnostic(Code.ISTIO_SECRET, None, (), message, Effect.STALE)


def _is_race(error: KubeError) -> bool:
    return isinstance(error, ApiError) and error.status in _LOST_A_RACE
