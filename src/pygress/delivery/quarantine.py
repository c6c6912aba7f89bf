"""Puts trials to the proxies that have rejected something, until the rest of their configuration is in."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Hashable

from pygress import xds
from pygress.delivery.rejections import explanation
from pygress.outputs.envoy.stages.inquiry import Inquiry
from pygress.outputs.envoy.stages.output import EnvoyOutput
from pygress.outputs.envoy.stand_ins import Refusal
from pygress.outputs.envoy.trials import NAMES, TRIAL

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 30.0
_GLANCE_SECONDS = 0.02  # how long a slower proxy can delay the answer of the one that was asked
# Envoy acknowledges these when it is sent them again, though it has not applied them.
_REJECTED_ONCE = (xds.EXTENSION_CONFIG, xds.SECRET)


class _Silent(Exception):
    """The proxy has left, or does not answer."""


class Quarantine:
    """For one group of proxies. What any of them refuses is withheld from all, while that one is there."""

    def __init__(
        self,
        cache: xds.Cache,
        group: Hashable,
        output: EnvoyOutput,
        publish: Callable[[], Awaitable[None]],
        on_idle: Callable[[], None],
    ) -> None:
        """`publish` returns once the output's present state is in the cache."""
        self._cache, self._group, self._output = cache, group, output
        self._publish, self._on_idle = publish, on_idle
        self._clients: set[xds.Client] = set()
        self._complaints: dict[xds.Client, set[xds.Key]] = {}
        self._complainant: xds.Client | None = None
        self._witnessed: dict[xds.Client, list[Refusal]] = {}
        self._unwitnessed: list[Refusal] = []
        self._task: asyncio.Task[None] | None = None
        self._is_paused = False

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    def is_helping(self, client: xds.Client) -> bool:
        return client in self._complaints or client is self._complainant

    def pause(self) -> None:
        """While the output is only half built. Rejections wait."""
        self._is_paused = True

    def resume(self) -> None:
        self._is_paused = False
        self._start()

    def note_ack(self, client: xds.Client) -> None:
        self._clients.add(client)
        self._start()

    def note_rejection(self, client: xds.Client, rejection: xds.Rejection) -> None:
        self.note_suspects(
            client, {(rejection.type_url, name) for name in rejection.names if name not in NAMES}
        )

    def note_suspects(self, client: xds.Client, keys: set[xds.Key]) -> None:
        self._clients.add(client)
        if keys:
            self._complaints.setdefault(client, set()).update(keys)
            self._start()

    async def idle(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    def forget(self, client: xds.Client) -> None:
        self._clients.discard(client)
        self._complaints.pop(client, None)
        self._unwitnessed += self._witnessed.pop(client, ())
        self._start()

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    def _has_work(self) -> bool:
        return bool(self._complaints or (self._unwitnessed and self._clients))

    def _start(self) -> None:
        if self._task is None and not self._is_paused and self._has_work():
            self._task = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while self._has_work():
            try:
                with contextlib.suppress(_Silent):
                    await (self._inquire() if self._complaints else self._appeal())
            except Exception:
                log.exception("a proxy's rejection could not be narrowed down")
            self._complainant = None
            self._cache.update((), [(xds.LISTENER, TRIAL), (xds.CLUSTER, TRIAL)], self._group)
        self._task = None
        self._on_idle()

    async def _inquire(self) -> None:
        client = self._complainant = next(iter(self._complaints))
        rejected = self._complaints.pop(client)
        await self._answer(client, self._cache.update((), (), self._group))
        rejected |= self._complaints.pop(client, set())
        standing = {(each.type_url, name) for each in client.rejections() for name in each.names}
        rejected = {key for key in rejected if key in standing or key[0] in _REJECTED_ONCE}
        inquiry = Inquiry(self._output)
        steps, has_changed = inquiry.run(rejected), False
        try:
            trial = next(steps)
            while True:
                trial = steps.send(await self._verdict(client, trial, rejected))
        except StopIteration as end:
            has_changed = end.value
        except _Silent:
            has_changed = self._output.own.screen_again()
        self._note_witness(client, inquiry.refusals)
        if has_changed:
            await self._publish()
            if client in self._clients:  # to the back of the queue, for whatever still stands
                self._complaints.setdefault(client, set()).update(rejected)

    async def _appeal(self) -> None:
        """Another Envoy, such as a newer one, may take what one that has left refused."""
        refusal, refusals = self._unwitnessed.pop(), self._output.own.refusals
        if not any(refusal is each for each in refusals):
            return
        for client in list(self._clients):
            with contextlib.suppress(_Silent):
                if await self._verdict(client, refusal.trial, set()) is None:
                    continue
            self._note_witness(client, [refusal])
            return
        refusals.keep(each for each in refusals if each is not refusal)
        if self._output.own.screen_again():
            await self._publish()

    def _note_witness(self, client: xds.Client, refusals: list[Refusal]) -> None:
        if client not in self._clients:
            self._unwitnessed += refusals
            return
        standing = set(map(id, self._output.own.refusals))
        known = [*self._witnessed.get(client, ()), *refusals]
        self._witnessed[client] = [refusal for refusal in known if id(refusal) in standing]

    async def _verdict(self, client: xds.Client, trial: xds.Resource, rejected: set[xds.Key]) -> str | None:
        await self._answer(client, self._cache.update([trial], (), self._group))
        for rejection in client.rejections():
            if rejection.type_url == trial.type_url and TRIAL in rejection.names:
                # Without delta, the response also holds what was rejected before, and only the text tells.
                is_alone = "delta" in client.transport or not any(k[0] == trial.type_url for k in rejected)
                if is_alone or TRIAL in rejection.message:
                    return explanation(rejection.message.rpartition(f" {TRIAL}: ")[2])
        return None

    async def _answer(self, client: xds.Client, publication: xds.Publication) -> None:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while client.applied < publication.serial and client in self._clients:
                    await publication.applied(_GLANCE_SECONDS)
                    await asyncio.sleep(0)
        except TimeoutError:
            raise _Silent from None
        if client not in self._clients:
            raise _Silent
