"""Serves Istio's objects to istiod, by MCP over xDS."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine, Hashable, Iterator
from typing import Any

from pygress import xds
from pygress.delivery.rounds import sharing_the_loop
from pygress.diagnostics import Diagnostic, Effect
from pygress.engine.engine import Engine
from pygress.engine.faults import fault
from pygress.kube.client import KubeClient
from pygress.model.gateway import WebListeners
from pygress.operator.istio_secrets import SecretCopier
from pygress.outputs.istio.objects import ENVOY_FILTER, IstioObject
from pygress.outputs.istio.stages import IstioOutput, ObjectKey
from pygress.outputs.istio.target import Target
from pygress.proto.istio.codec import RESOURCE_TYPE_URL

_log = logging.getLogger(__name__)
_REMOVAL_PATIENCE_SECONDS = 2  # later changes wait as long, for an istiod that has stopped answering


class McpService:
    """Renders only while an istiod is connected, and publishes only what a finished round produced."""

    def __init__(self, engine: Engine, target: Target, listeners: WebListeners) -> None:
        self.target = target
        self._engine = engine
        self.on_findings: Callable[[], None] = lambda: None  # they come between rounds, so ask for one
        self._output = IstioOutput(engine.model, target, listeners)
        self._resources: dict[xds.Key, xds.Resource] = {}
        self._unpublished: set[xds.Key] = set()
        self._cache = xds.Cache()
        self._wake = asyncio.Event()
        self._audience = _Audience(self._wake, self._cache)
        self._server = xds.Server(self._cache, self._audience)
        self._stack = contextlib.AsyncExitStack()
        self._copier = SecretCopier(target, lambda diagnostics: self._report("copies", diagnostics))
        self._mid_round = False
        for table in (engine.model.hosts, engine.model.servers, engine.model.gateways, engine.model.plugins):
            table.watch(self._note_round)
        self._output.diagnostics.watch(lambda key, _old, new: self._report(key, new or ()))

    @property
    def listeners(self) -> int:
        """How many istiods are connected."""
        return self._audience.size

    async def start(
        self, address: str, cluster: KubeClient | None = None, tls: xds.MutualTls | None = None
    ) -> None:
        """Call it after the first round: istiod deletes whatever an answer leaves out.

        With `cluster`, certificates are copied to the gateway's namespace there.
        """
        self._stack.push_async_callback(self._server.close)
        await self._server.listen_grpc(address, tls, client_certificates=False)  # istiod has none to show
        if cluster:
            self._spawn(self._copier.run(cluster))
        self._spawn(self._follow())
        self.publish()

    async def stop(self) -> None:
        await self._stack.aclose()

    def publish(self) -> None:
        """Call it after each round."""
        self._mid_round = False
        self._wake.set()

    def _note_round(self, *_change: object) -> None:
        self._mid_round = True

    def _report(self, key: Hashable, diagnostics: tuple[Diagnostic, ...]) -> None:
        if diagnostics != self._engine.findings.values.get(("istio", key), ()):
            self._engine.findings.put(("istio", key), diagnostics or None)
            self.on_findings()

    async def _follow(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            if not self.listeners:
                self._copier.want(None)
            elif not self._mid_round:
                await sharing_the_loop(self._prepare())
                if self.listeners and not (self._mid_round or self._wake.is_set()):
                    self._copier.want(self._output.copies())
                    await self._commit()

    def _prepare(self) -> Iterator[None]:
        yield from self._output.runner.steps()
        for key, obj in self._output.changes.take().items():
            self._encode(key, obj)
            yield

    async def _commit(self) -> None:
        keys, self._unpublished = self._unpublished, set()
        if not self._cache.groups():
            self._cache.set_snapshot(self._resources.values())
        else:
            # A route that lost its EnvoyFilter would answer 503 until istiod had read its successor.
            gone = keys - self._resources.keys()
            late = {key for key in gone if key[0] in ENVOY_FILTER.type_urls()}
            publication = self._cache.update([self._resources[key] for key in keys - gone], gone - late)
            if late:
                await publication.applied(_REMOVAL_PATIENCE_SECONDS)
            if late and self._cache.groups():  # which the last client takes with it
                self._cache.update(remove=late)

    def _encode(self, key: ObjectKey, obj: IstioObject | None) -> None:
        kind, name = key
        try:
            body = obj.encode(self.target.namespace) if obj else None
        except Exception as error:
            self._report(key, (fault(None, f"encoding {kind.name} {name}", error, Effect.OLD_CONFIG_KEPT),))
            return
        self._report(key, ())
        for type_url in kind.type_urls():
            self._unpublished.add((type_url, name))
            if body is None:
                self._resources.pop((type_url, name), None)
            else:
                resource = xds.Resource(type_url, name, body, body_type_url=RESOURCE_TYPE_URL)
                self._resources[resource.key] = resource

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(_log_failure)
        self._stack.push_async_callback(asyncio.wait, [task])
        self._stack.callback(task.cancel)


class _Audience(xds.Callbacks):
    def __init__(self, wake: asyncio.Event, cache: xds.Cache) -> None:
        self.size = 0
        self._wake = wake
        self._cache = cache

    def on_connect(self, client: xds.Client) -> None:
        self.size += 1
        self._wake.set()

    def on_disconnect(self, client: xds.Client) -> None:
        self.size -= 1
        if not self.size:
            self._cache.drop(None)  # it is about to go stale, and the next client must wait for a fresh one
            self._wake.set()


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled():
        _log.error("istiod gets no further changes", exc_info=task.exception())
