"""One group of the xDS cache, and the output behind it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from pygress import xds
from pygress.delivery.on_demand import OnDemandCertificates
from pygress.delivery.probe import Probe
from pygress.delivery.quarantine import Quarantine
from pygress.engine.engine import Engine
from pygress.engine.views import Changes
from pygress.model.gateway import INGRESS_GATEWAY
from pygress.model.tls import Certificate
from pygress.outputs.envoy import tls
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.output import EnvoyOutput
from pygress.outputs.envoy.trials import PROBE
from pygress.outputs.xds_output import XdsOutput

log = logging.getLogger(__name__)

_Batch = dict[xds.Key, xds.Resource | None]  # None is a removal


class ProxyGroup(NamedTuple):
    """Envoys that are sent the same resources."""

    profile: Profile
    gateway: str = INGRESS_GATEWAY


class Feed:
    """The output exists from the next round on. New on-demand certificates hold a change for their probe."""

    def __init__(self, group: Hashable, cache: xds.Cache, request_round: Callable[[], None]) -> None:
        self.group = group
        self.clients: set[xds.Client] = set()
        self.output: XdsOutput | None = None
        self.publication: xds.Publication | None = None
        self.measuring: asyncio.Task[None] | None = None
        self.quarantine: Quarantine | None = None
        self.probing: asyncio.Task[None] | None = None
        self._cache, self._request_round = cache, request_round
        self._probe: Probe | None = None
        self._certificates: Changes[str, Certificate] | None = None
        self._spellings = OnDemandCertificates(self._respelt_secret)
        self._unpublished: _Batch = {}

    def open(
        self, engine: Engine, publish: Callable[[], Awaitable[None]], on_idle: Callable[[], None]
    ) -> None:
        """The two functions are the quarantine's."""
        if isinstance(self.group, ProxyGroup):
            self.output = output = EnvoyOutput(engine.model, self.group.profile, self.group.gateway)
            self.quarantine = Quarantine(self._cache, self.group, output, publish, on_idle)
            self._probe = Probe(self._cache, self.group, self.quarantine)
            self._certificates = Changes(output.on_demand.certificates)
        else:
            from pygress.outputs.grpc.stages import GrpcOutput

            self.output = GrpcOutput(engine.model)
        engine.attach(self.output)

    def close(self) -> None:
        if self.probing:
            self.probing.cancel()
        if self.quarantine:
            self.quarantine.close()

    def note_progress(self) -> None:
        if self._probe:
            self._probe.note_progress()

    def publish(self) -> bool:
        """Whether it has published. What the cache refuses is offered again next time."""
        assert self.output is not None
        if self.probing:
            return False
        self._unpublished |= _batch(*self.output.take())
        changed = self._certificates.take() if self._certificates else {}
        untried = {name: certificate for name, certificate in changed.items() if certificate}
        if untried and self._probe and self.publication and self.clients:
            self.probing = asyncio.create_task(self._publish_after(self._probe, untried))
            return False
        return self._commit()

    def send_backends(self) -> None:
        """Those that the first round has so far. Only for a new Envoy: any other would lose all the rest."""
        assert self.output is not None and self.quarantine is not None
        self.quarantine.pause()
        batch = _batch(*self.output.take())
        self._unpublished |= batch
        ready = [each for each in batch.values() if each and self._stands_alone(each, batch)]
        for resource in ready:
            del self._unpublished[resource.key]
        if ready:
            self._cache.update(ready, (), self.group)

    def _stands_alone(self, resource: xds.Resource, batch: _Batch) -> bool:
        if resource.type_url != xds.CLUSTER:
            return resource.type_url == xds.ENDPOINTS
        # Routes wait a few seconds from the first cluster that warms slowly, so all such must start together.
        if isinstance(self.output, EnvoyOutput) and self.output.has_health_check(resource.name):
            return False
        for key in resource.references:
            if key[0] != xds.ENDPOINTS or not (batch.get(key) or self._cache.get(key, self.group)):
                return False
        return True

    def supply_certificates(self, names: Sequence[str]) -> None:
        self._spellings.ask(name for name in names if name != name.lower())
        if self.publication and any(changes := self._spellings.answer()):
            self._cache.update(*changes, self.group)

    async def _publish_after(self, probe: Probe, untried: dict[str, Certificate]) -> None:
        """If the probe fails, the next round adds the quarantine's corrections first."""
        self._unpublished[xds.LISTENER, PROBE] = None
        try:
            if await probe.passes(untried, self.clients):
                self._commit()
        except Exception:
            log.exception("new certificates could not be put to a proxy")
        self.probing = None
        self._request_round()

    def _commit(self) -> bool:
        batch = self._unpublished
        if self.publication and not batch:
            return False
        removed = [key for key, resource in batch.items() if resource is None]
        self.publication = self._cache.update(filter(None, batch.values()), removed, self.group)
        self._unpublished = {}
        if self.quarantine:
            self.quarantine.resume()
        for type_url, name in batch:
            if type_url == xds.SECRET:
                self._spellings.note_change(name)
        for changes in (self._spellings.refresh(), self._spellings.answer()):
            if any(changes):
                self.publication = self._cache.update(*changes, self.group)
        return True

    def _respelt_secret(self, name: str) -> xds.Resource | None:
        """From what is published, which has passed its probe."""
        secret = self._cache.get((xds.SECRET, name.lower()), self.group)
        return secret and tls.renamed(secret, name)


def _batch(upsert: Iterable[xds.Resource], remove: Iterable[xds.Key]) -> _Batch:
    return {**dict.fromkeys(remove), **{resource.key: resource for resource in upsert}}
