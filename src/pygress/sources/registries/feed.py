"""Where one registry's watcher delivers what it sees. A feed outlives reconnections and edits.

A watcher names its *units* with `listed` and describes each with `update`. A unit is what the registry
answers for at once, usually one service; a Dubbo interface is a unit with a host for each version.
"""

import asyncio
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.objects.higress import DiscoveredService, discovered_ref
from pygress.sources.registries.catalog import Catalog
from pygress.sources.registries.entry import BridgeEntry
from pygress.sources.registries.errors import BadAnswer, RegistryError
from pygress.sources.registries.services import ListedInstance, addressable, serving
from pygress.sources.store import Store

MAX_SERVICES = 20_000
MAX_INSTANCES = 10_000
# A restarted registry is empty until its clients come back: Eureka's take 30 s, and its cache another 30.
REFILL_SECONDS = 90.0
_MAX_NOTES = 20

Hosts = Mapping[str, Sequence[ListedInstance]]


class RegistryFeed:
    def __init__(self, store: Store, catalog: Catalog, entry: BridgeEntry) -> None:
        self.entry = entry
        self.settled = asyncio.Event()  # the first round has ended, well or badly
        self._store = store
        self._catalog = catalog
        self._published: dict[str, dict[Ref, DiscoveredService]] = {}
        self._listed: set[str] = set()
        self._awaited: set[str] = set()
        self._outage = ""
        self._notes: dict[str, tuple[str, Effect]] = {}
        self._shielded: set[str] = set()  # units with instances before an outage, and none seen since
        self._deferred: dict[str, Hosts] = {}
        self._refill: asyncio.TimerHandle | None = None
        self._closed = False

    @property
    def is_down(self) -> bool:
        return bool(self._outage)

    def listed(self, units: Collection[str]) -> None:
        """The registry has exactly these units now."""
        if len(units) > MAX_SERVICES:
            raise RegistryError(f"it lists more than {MAX_SERVICES} services")
        current = set(units)
        self._awaited = (self._awaited | (current - self._listed)) & current
        self._listed = current
        for unit in (self._published.keys() | self._notes.keys()) - current:
            self.update(unit, {})
        self._settle()

    def update(self, unit: str, hosts: Hosts) -> None:
        """Replace a unit's hosts and their members, healthy or not."""
        if self._closed:
            return
        if sum(map(len, hosts.values())) > MAX_INSTANCES:
            self._note(unit, f"has more than {MAX_INSTANCES} instances", Effect.STALE)
        elif unit in self._shielded and not any(hosts.values()):
            self._deferred[unit] = hosts
            self._note(unit, "has no instances since the registry came back", Effect.STALE)
        else:
            self._shielded.discard(unit)
            self._deferred.pop(unit, None)
            self._publish(unit, hosts)
        self._heard(unit)

    @contextmanager
    def reading(self, unit: str) -> Iterator[None]:
        """A bad answer about one unit is reported, and leaves the others alone."""
        try:
            yield
        except BadAnswer as problem:
            self._note(unit, f"cannot be read: {problem}", Effect.STALE)
            self._heard(unit)

    def down(self, cause: str) -> None:
        self._forget_round()
        self._outage = cause
        self._shielded = {unit for unit in self._published if self._serves(unit)}
        self.settled.set()
        self._report()

    def restart(self) -> None:
        """A new watcher takes over. What is published stays until that one has answered."""
        self._forget_round()
        self._shielded.clear()
        self._outage = ""
        self._notes.clear()
        self._report()

    def describe(self, entry: BridgeEntry) -> None:
        self.entry = entry
        self._report()

    def close(self) -> None:
        """Withdraw everything for good: a cancelled watcher's tasks may each take one more step."""
        self.restart()
        self.listed(())
        self._closed = True

    def _forget_round(self) -> None:
        self._listed, self._awaited, self._deferred = set(), set(), {}
        if self._refill:
            self._refill.cancel()

    def _heard(self, unit: str) -> None:
        if unit in self._awaited:
            self._awaited.remove(unit)
            self._settle()

    def _settle(self) -> None:
        if self._awaited:
            return
        self.settled.set()
        if self._outage:
            self._outage = ""
            self._refill = asyncio.get_running_loop().call_later(REFILL_SECONDS, self._end_refill)
            self._report()

    def _end_refill(self) -> None:
        self._shielded.clear()
        for unit, hosts in list(self._deferred.items()):
            self.update(unit, hosts)

    def _publish(self, unit: str, hosts: Hosts) -> None:
        usable = {host.lower(): addressable(members) for host, members in hosts.items()}
        services = {discovered_ref(host): self._service(host, members) for host, members in usable.items()}
        origin = (*self.entry.key, unit)
        for service in services.values():
            self._catalog.offer(origin, service)
        for ref in self._published.pop(unit, {}).keys() - services.keys():
            self._catalog.withdraw(origin, ref)
        if services:
            self._published[unit] = services
        if _count_healthy(usable) < _count_healthy(hosts):
            self._note(unit, "has an instance without a usable address and port", Effect.IGNORED)
        elif self._notes.pop(unit, None):
            self._report()

    def _service(self, host: str, members: Sequence[ListedInstance]) -> DiscoveredService:
        exposure = self.entry.exposure
        protocol, instances = serving(members, exposure.protocol)
        port = exposure.ports.get(host, exposure.default_port)
        return DiscoveredService(discovered_ref(host), instances, port, protocol, exposure.sni)

    def _serves(self, unit: str) -> bool:
        return any(service.instances for service in self._published[unit].values())

    def _note(self, unit: str, problem: str, effect: Effect) -> None:
        if not self._closed and self._notes.get(unit) != (problem, effect):
            self._notes[unit] = problem, effect
            self._report()

    def _report(self) -> None:
        entry = self.entry
        if self._outage:
            effect = Effect.STALE if self._published else Effect.NO_BACKEND
            problems = [(Code.REGISTRY_DOWN, f"{entry} is unavailable: {self._outage}", effect)]
        else:
            problems = [
                (Code.BAD_REGISTRY, f"{entry}: service {quoted(unit)} {problem}", effect)
                for unit, (problem, effect) in islice(self._notes.items(), _MAX_NOTES)
            ]
        diagnostics = [
            Diagnostic(code, entry.bridge, entry.field, text, effect) for code, text, effect in problems
        ]
        self._store.report(("registry", entry.key), diagnostics)


def _count_healthy(hosts: Hosts) -> int:
    return sum(member.healthy for members in hosts.values() for member in members)
