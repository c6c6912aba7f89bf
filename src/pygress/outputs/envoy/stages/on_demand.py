"""Decides which certificates have a filter chain, and keeps the others ready for the on-demand chain.

The oldest have the chains. So no gateway has a threshold to cross: a new certificate moves no other, and the
choice depends on the objects alone. Removing a chain drains its connections, so one that has only just fallen
out of use stands by.
"""

import heapq
import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

from pygress.diagnostics import Ref
from pygress.engine.memo import Reader, Stage
from pygress.engine.views import Index, Merge
from pygress.model.gateway import Server, ServerKey
from pygress.model.tls import Certificate, ServerTls
from pygress.outputs.envoy import chains, keepers, tls
from pygress.outputs.envoy.profile import Profile, Transport
from pygress.outputs.envoy.stages.selection import Selection
from pygress.outputs.xds_output import XdsOutput

CHAINS_WITH_PLUGINS = 4  # each chain holds a copy of every module
MANY_HOSTS = 20  # on demand, Envoy holds a copy of a certificate for each of its hosts
_HEATS = 16

# Only delta can tell Envoy that a name has no certificate; otherwise the handshake would hang.
_TRANSPORTS = (Transport.DELTA_ADS, Transport.DELTA)


class _Seniority(NamedTuple):
    created: float
    secret: Ref


class _Ranking(NamedTuple):
    oldest: tuple[Ref, ...]
    runners_up: tuple[Ref, ...]
    is_crowded: bool  # the on-demand chain is needed, or nearly


class OnDemandStages:
    def __init__(self, output: XdsOutput, own: Selection, profile: Profile) -> None:
        self._own, self._profile = own, profile
        users = Index(own.servers, lambda _, server: ((c.secret, c) for c in self._candidate(server)))
        seniorities = output.add(Stage(users, _seniority))
        # In two rounds, so that a new certificate is compared with only a few others.
        heats = Index(seniorities, lambda secret, seniority: [(hash(secret) % _HEATS, seniority)])
        most = profile.resumable_certificates + _margin(profile.resumable_certificates)
        winners = output.add(Stage(heats, lambda _, own, __: heapq.nsmallest(most, own.values())))
        ranking = output.add(Stage(Index(winners, lambda _, own: [(None, own)]), self._rank))
        self._is_crowded = output.add(Stage(ranking, lambda _, ranked, __: ranked.is_crowded))
        popularity = output.add(Stage(users, _popularity))
        self._chained: Merge[Ref, bool] = output.add(Merge())  # False is standing by
        for rank, is_used in enumerate((True, False)):
            self._chained.include(ranking, partial(_ranked, is_used), rank)
            self._chained.include(popularity, partial(_popular, is_used), rank)

        by_name = Index(own.servers, lambda key, server: ((key.hostname, c) for c in self._candidate(server)))
        # By server name, which is the name of the secret too.
        self.certificates = output.add(Stage(by_name, self._certificate_of))
        output.publish(output.add(Stage(self.certificates, lambda n, c, _: tls.secret_resource(n, c))))
        members = Index(self.certificates, lambda name, _: [(keepers.keeper_of(name), True)])
        output.publish(output.add(Stage(members, lambda n, own, _: keepers.keeper_resource(n, own, profile))))

    def chains_of(self, server: Server, reader: Reader) -> tuple[chains.Chain, ...]:
        """The first serves it, and another stands by."""
        if (certificate := next(self._candidate(server), None)) is None:
            return (chains.chain_of(server),)
        if reader.get(self.certificates, server.hostname) is None:
            standby = [chains.ON_DEMAND_CHAIN] if reader.get(self._is_crowded, None) else []
            return chains.chain_of(server), *standby
        if reader.get(self._chained, certificate.secret) is None:
            return (chains.ON_DEMAND_CHAIN,)
        return chains.ON_DEMAND_CHAIN, chains.chain_of(server)

    def _candidate(self, server: Server) -> Iterator[Certificate]:
        """The certificate of a server that needs nothing else of a chain."""
        is_plain = not (server.relay or server.hostname.startswith("*"))
        if is_plain and self._profile.transport in _TRANSPORTS and server.tls and server.tls.certificate:
            yield from [server.tls.certificate] if server.tls == ServerTls(server.tls.certificate) else []

    def _rank(self, _: None, heats: Mapping[int, list[_Seniority]], reader: Reader) -> _Ranking:
        count = self._profile.resumable_certificates
        count = min(count, CHAINS_WITH_PLUGINS) if self._own.settings(reader).runs_plugins else count
        oldest = tuple(each.secret for each in islice(heapq.merge(*heats.values()), count + _margin(count)))
        return _Ranking(oldest[:count], oldest[count:], len(oldest) >= count - _margin(count))

    def _certificate_of(
        self, _: str, by_port: Mapping[ServerKey, Certificate], reader: Reader
    ) -> Certificate | None:
        """Envoy asks by the server name alone, so ports that differ over it need their chains."""
        first, *others = by_port.values()
        return None if any(c != first for c in others) or reader.get(self._chained, first.secret) else first


def _margin(count: int) -> int:
    return count // 10


def _ranked(is_used: bool, _: None, ranking: _Ranking) -> Iterator[tuple[Ref, bool]]:
    return ((secret, is_used) for secret in (ranking.oldest if is_used else ranking.runners_up))


def _popularity(_: Ref, users: Mapping[ServerKey, Certificate], __: Reader) -> bool | None:
    """Whether it has many hosts, or None if it is far from that."""
    return len(users) >= MANY_HOSTS if len(users) >= MANY_HOSTS // 2 else None


def _popular(is_used: bool, secret: Ref, is_popular: bool) -> list[tuple[Ref, bool]]:
    return [(secret, is_used)] if is_popular is is_used else []


def _seniority(secret: Ref, users: Mapping[ServerKey, Certificate], _: Reader) -> _Seniority:
    created = next(iter(users.values())).created
    return _Seniority(math.inf if created is None else created, secret)
