"""What the ledger of automatic certificates means for the model: challenges to answer, and failures."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.engine.memo import Reader, Stage, singleton
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, Merge
from pygress.frontends.resolve.stages import Resolver
from pygress.model.acme import NameKey, NameRequest
from pygress.model.gateway import HostKey, ListenerProtocol
from pygress.model.hostnames import names_covering
from pygress.model.matching import Match, PathKind, PathMatch
from pygress.model.routes import Host, Origin, Respond, Route
from pygress.objects.acme_ledger import Attempt, Challenge, Ledger, read_ledger
from pygress.objects.core import Secret


class _ReadLedger(NamedTuple):
    ledger: Ledger
    diagnostics: tuple[Diagnostic, ...] = ()


class _Progress(NamedTuple):
    failures: int
    diagnostics: tuple[Diagnostic, ...] = ()


class AcmeStages(StageGroup):
    def __init__(self, resolver: Resolver, model: Model) -> None:
        super().__init__()
        self._resolver, self._model = resolver, model
        ledger = self.add(Stage(singleton(), self._read))
        self._attempts: Merge[str, Attempt] = Merge()
        self._attempts.include(ledger, lambda _, read: read.ledger.attempts.items())
        placed = self.add(Stage(self._attempts, self._place_challenges))
        by_host = Index(placed, lambda _, routes: routes.items())
        model.hosts.amend(self.add(Stage(by_host, _joined)), _with_challenges)
        progress = self.add(Stage(model.wanted_certificates, self._progress))
        model.certificate_failures.include(progress, lambda secret, each: [(secret, each.failures)])
        self.report(ledger)
        self.report(progress)

    def _read(self, _: None, __: bool, reader: Reader) -> _ReadLedger | None:
        if (ref := self._resolver.options.acme_ledger) is None:
            return None
        try:
            return _ReadLedger(
                read_ledger(self._resolver.lookup(reader).find(Secret, ref.namespace, ref.name))
            )
        except ValueError as error:
            message = f"no certificate is ordered, because the ledger of automatic certificates {error}"
            return _ReadLedger(Ledger(), (Diagnostic(Code.ACME_FAILED, ref, (), message, Effect.STALE),))

    def _place_challenges(self, _: str, attempt: Attempt, reader: Reader) -> dict[HostKey, tuple[Route, ...]]:
        routes: dict[HostKey, tuple[Route, ...]] = {}
        for challenge in attempt.challenges:
            match = Match(PathMatch(PathKind.EXACT, f"/.well-known/acme-challenge/{challenge.token}"))
            route = Route(Origin(None, role="ACME challenge"), (match,), Respond(200, challenge.answer))
            for host in self._hosts_for(challenge, reader):
                routes[host] = (*routes.get(host, ()), route)
        return routes

    def _hosts_for(self, challenge: Challenge, reader: Reader) -> Iterator[HostKey]:
        """In each table, the host that takes the name. A new one would hide a wildcard's routes."""
        gateway = reader.get(self._model.gateways, challenge.gateway)
        listeners = gateway.listeners if gateway else ()
        for table in {each.table for each in listeners if each.protocol is ListenerProtocol.HTTP}:
            keys = [HostKey(challenge.gateway, table, name) for name in names_covering(challenge.name)]
            yield next((key for key in keys if reader.get(self._model.hosts, key)), keys[0])

    def _progress(self, secret: Ref, names: Mapping[NameKey, NameRequest], reader: Reader) -> _Progress:
        owners = sorted({request.owner for request in names.values()})
        attempt = reader.get(self._attempts, secret.qualified_name) or Attempt()
        if self._resolver.options.acme_ledger is None:
            message, effect = f"no certificate is ordered for {secret} without --acme-email", Effect.IGNORED
        elif attempt.problem:
            retry = datetime.fromtimestamp(attempt.retry_at, UTC).strftime("%Y-%m-%d %H:%M UTC")
            message = f"the order for {secret} failed, and is tried again at {retry}: {attempt.problem}"
            exists = self._resolver.lookup(reader).find(Secret, secret.namespace, secret.name)
            effect = Effect.STALE if exists else Effect.DEFAULT_CERTIFICATE
        else:
            return _Progress(0)
        diagnostics = (Diagnostic(Code.ACME_FAILED, owner, (), message, effect) for owner in owners)
        return _Progress(attempt.failures, tuple(diagnostics))


def _joined(_: HostKey, by_secret: Mapping[str, tuple[Route, ...]], __: Reader) -> tuple[Route, ...]:
    return tuple(route for secret in sorted(by_secret) for route in by_secret[secret])


def _with_challenges(key: HostKey, host: Host | None, routes: tuple[Route, ...]) -> Host:
    """They come first, ahead of every redirect, guard and shut route."""
    return structs.replace(host, routes=routes + host.routes) if host else Host(key.name, routes)
