"""ingress-nginx attaches canaries, affinity and balancing to a Service, so they reach its other paths too.

Here affinity does so within a host, which is as far as its cookie goes. The rest stays with its own paths,
and is reported.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.engine.memo import Reader, Stage, Table
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index
from pygress.frontends.annotations.families.balancing import Balancing
from pygress.frontends.ingress.entries import Entry
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.frontends.resolve.dialects import NGINX
from pygress.model.backends import Balancer
from pygress.model.policies import Hashing
from pygress.model.text import Source, Variable
from pygress.objects.ingress import ServiceBackend

_USUAL = Balancing(Balancer.ROUND_ROBIN)

_Service = tuple[str, ServiceBackend]
_Place = tuple[str, str]  # a host and a path


class _Findings(NamedTuple):
    diagnostics: tuple[Diagnostic, ...]


def with_shared_affinity(entries: list[Entry]) -> list[Entry]:
    """`entries` are one host's, oldest first."""
    sticky: dict[object, Balancing] = {}
    for entry in entries:
        if entry.ingress.dialect is NGINX and entry.ingress.behaviour.balancing.affinity:
            sticky.setdefault((entry.ingress.ref.namespace, entry.backend), entry.ingress.behaviour.balancing)
    if not sticky:
        return entries
    return [_following(e, sticky.get((e.ingress.ref.namespace, e.backend))) for e in entries]


def _following(entry: Entry, sticky: Balancing | None) -> Entry:
    behaviour = entry.ingress.behaviour
    if not (sticky and sticky.affinity and entry.ingress.dialect is NGINX) or behaviour.balancing != _USUAL:
        return entry
    if not sticky.affinity.pinned:  # the cookie is read here, and set only on the paths that ask for it
        sticky = Balancing(Balancer.HASH, Hashing((Variable(Source.COOKIE, sticky.affinity.cookie),)))
    ingress = structs.replace(entry.ingress, behaviour=structs.replace(behaviour, balancing=sticky))
    return structs.replace(entry, ingress=ingress)


class Spread:
    """Finds the Ingresses whose settings ingress-nginx would carry to more paths."""

    def __init__(
        self,
        group: StageGroup,
        parsed: Table[Ref, ParsedIngress],
        claims: Table[str, Mapping[Ref | None, ParsedIngress | None]],
    ) -> None:
        self._claims = claims
        self._users: Index[_Service, Ref, ParsedIngress] = Index(
            parsed, lambda _, own: ((service, own) for _, service in _uses(own) if not own.behaviour.canary)
        )
        spreading = Index(parsed, lambda ref, own: [(ref, own)] if _spreads(own) else [])
        group.report(group.add(Stage(spreading, self._findings)))

    def _findings(self, ref: Ref, only: Mapping[Ref, ParsedIngress], reader: Reader) -> _Findings:
        ingress = only[ref]
        uses = dict(_uses(ingress))
        services = set(self._primaries(ingress, uses, reader) if ingress.behaviour.canary else uses.values())
        others = [
            place
            for service in services
            for other in (reader.get(self._users, service) or {}).values()
            if ingress.behaviour.canary or other.behaviour.balancing == _USUAL
            for place, used in _uses(other)
            if used == service and place not in uses
        ]
        if not others:
            return _Findings(())
        what = "this canary" if ingress.behaviour.canary else "its load balancing"
        message = (
            f"{what} applies only to its own paths; ingress-nginx also applies it to "
            f"{quoted(''.join(min(others)), 200)}, which has the same Service"
        )
        return _Findings((Diagnostic(Code.DIFFERS, ref, ("spec", "rules"), message, Effect.DIFFERS),))

    def _primaries(
        self, canary: ParsedIngress, places: Mapping[_Place, _Service], reader: Reader
    ) -> Iterator[_Service]:
        for host in canary.hosts():
            for other in (reader.get(self._claims, host) or {}).values():
                if other and other.tenant == canary.tenant and not other.behaviour.canary:
                    yield from (service for place, service in _uses(other) if place in places)


def _spreads(ingress: ParsedIngress) -> bool:
    balancing = ingress.behaviour.balancing
    is_special = ingress.behaviour.canary or (balancing != _USUAL and not balancing.affinity)
    return ingress.dialect is NGINX and bool(is_special)


def _uses(ingress: ParsedIngress) -> Iterator[tuple[_Place, _Service]]:
    for rule, host in zip(ingress.source.rules, ingress.rule_hosts, strict=True):
        for item in rule.paths if host and ingress.dialect is NGINX else ():
            if isinstance(item.backend, ServiceBackend):
                yield (host or "", item.path or "/"), (ingress.ref.namespace, item.backend)
