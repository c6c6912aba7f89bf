"""Puts new on-demand certificates to a proxy before any handshake can reach them.

Envoy keeps a secret that it has rejected, and aborts at the first handshake that asks for it.
"""

import asyncio
import contextlib
from collections.abc import Collection, Hashable, Mapping

from pygress import xds
from pygress.delivery.quarantine import Quarantine
from pygress.model.tls import Certificate
from pygress.outputs.envoy import trials

PATIENCE_SECONDS = 10.0


class Probe:
    """The first proxy to answer speaks for its group, so a stalled one delays nothing."""

    def __init__(self, cache: xds.Cache, group: Hashable, quarantine: Quarantine) -> None:
        self._cache, self._group, self._quarantine = cache, group, quarantine
        self._progress = asyncio.Event()

    def note_progress(self) -> None:
        self._progress.set()

    async def passes(self, certificates: Mapping[str, Certificate], clients: Collection[xds.Client]) -> bool:
        """If not, the quarantine has dealt with those at fault. The caller removes the probe."""
        names, has_passed = list(certificates), True
        for start in range(0, len(names), trials.MOST_CERTIFICATES):
            batch = tuple(names[start : start + trials.MOST_CERTIFICATES])
            probe = trials.of_certificates((certificates[name] for name in batch), trials.PROBE)
            client = await self._first_to_answer(self._cache.update([probe], (), self._group), clients)
            if client is None:
                break
            if any(trials.PROBE in rejection.names for rejection in client.rejections()):
                self._quarantine.note_suspects(client, {(xds.SECRET, name) for name in batch})
                await self._quarantine.idle()
                has_passed = False
        return has_passed

    async def _first_to_answer(
        self, publication: xds.Publication, clients: Collection[xds.Client]
    ) -> xds.Client | None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while clients:
                    if client := next((each for each in clients if each.applied >= publication.serial), None):
                        return client
                    self._progress.clear()
                    await self._progress.wait()
        return None
