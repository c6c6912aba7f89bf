"""Every certificate and authority in service, with the dates between which peers accept it."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

from cryptography import x509
from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.engine.model import BackendUser, Model
from pygress.engine.views import Index
from pygress.model.gateway import HostKey, Server, ServerKey
from pygress.model.routes import ANY_HOST
from pygress.model.tls import Authority, Certificate

DAY = 86400
WARNING_SECONDS = 30 * DAY
_SHORT_LIFE_SECONDS = 89 * DAY
_OVERDUE_SHARE = 1 / 4  # renewal is usual when a third of the lifetime is left
_MOST_SECONDS_BETWEEN_LOOKS = 600  # the clock may jump
_BATCH = 50

Material = Certificate | Authority


class Use(StrEnum):
    SERVER = "server"
    CLIENT_AUTHORITY = "client authority"
    BACKEND_CLIENT = "client to backends"
    BACKEND_AUTHORITY = "backend authority"


class Standing(StrEnum):
    VALID = "valid"
    EXPIRING = "expiring"
    EXPIRED = "expired"
    NOT_YET_VALID = "not yet valid"


class Usage(NamedTuple):
    secret: Ref
    use: Use


class Validity(Struct, frozen=True, gc=False):
    subject: str
    starts: float
    expires: float

    def holds_at(self, now: float) -> bool:
        return self.starts <= now <= self.expires

    def standing(self, now: float) -> Standing:
        if not self.holds_at(now):
            return Standing.EXPIRED if now > self.expires else Standing.NOT_YET_VALID
        life = self.expires - self.starts
        margin = life * _OVERDUE_SHARE if life < _SHORT_LIFE_SECONDS else WARNING_SECONDS
        return Standing.EXPIRING if self.expires - now < margin else Standing.VALID


def members(material: Material) -> list[Validity]:
    pem = material.chain if isinstance(material, Certificate) else material.certificates
    return [
        Validity(_subject(each), each.not_valid_before_utc.timestamp(), each.not_valid_after_utc.timestamp())
        for each in x509.load_pem_x509_certificates(pem)
    ]


def deciding(material: Material, now: float) -> Validity:
    """A chain is as good as its worst member, and a set of authorities as its best."""
    choose = min if isinstance(material, Certificate) else max
    return choose(members(material), key=lambda each: (each.holds_at(now), each.expires))


class CertificateRegister:
    """It reads each certificate once after a change, and again when one of its dates passes."""

    def __init__(self, model: Model) -> None:
        self._served = model.certificates
        self._others: Index[Usage, Any, Material] = Index(model.hosts, _for_backends)
        self._others.include(model.listeners, _for_backends).include(model.settings, _for_backends)
        self._others.include(model.servers, _of_server)
        self._validities: dict[Usage, Validity] = {}
        self._unread: set[Usage] = set()
        self._invalid: set[Usage] = set()
        self._next_date = math.inf  # the first at which any standing may change
        self._changed = asyncio.Event()
        self._served.watch(lambda secret, _old, _new: self._note(Usage(secret, Use.SERVER)))
        self._others.watch(lambda usage, _old, _new: self._note(usage))

    def users(self, usage: Usage) -> dict[Any, Material]:
        if usage.use is Use.SERVER:
            return dict(self._served.values.get(usage.secret, {}))
        return dict(self._others.values.get(usage, {}))

    def hosts(self, usage: Usage) -> list[str]:
        return sorted({_host_name(user) for user in self.users(usage)})

    async def validities(self) -> dict[Usage, Validity]:
        while self._unread:
            self.read(_BATCH)
            await asyncio.sleep(0)
        return self._validities

    def read(self, most: int | None = None) -> None:
        for _ in range(min(most or len(self._unread), len(self._unread))):
            usage = self._unread.pop()
            self._validities.pop(usage, None)
            self._invalid.discard(usage)
            if material := next(iter(self.users(usage).values()), None):
                now = time.time()
                validity = self._validities[usage] = deciding(material, now)
                self._next_date = min(self._next_date, _next_date(validity, now))
                if not validity.holds_at(now):
                    self._invalid.add(usage)

    def diagnostics(self) -> list[Diagnostic]:
        now = time.time()
        return [_invalid(usage, self._validities[usage], now) for usage in sorted(self._invalid)]

    async def follow(self, report: Callable[[Iterable[Diagnostic]], None]) -> None:
        looked_at = time.time()
        while True:
            self._changed.clear()
            await self.validities()
            report(self.diagnostics())
            await asyncio.sleep(1)  # so that a stream of changes costs one report a second
            pause = min(self._next_date - time.time(), _MOST_SECONDS_BETWEEN_LOOKS)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), pause)
            now = time.time()
            if not looked_at <= now < self._next_date:
                self._look_at_all(now)
            looked_at = now

    def _look_at_all(self, now: float) -> None:
        """A date has passed, or the clock was put back."""
        self._next_date = math.inf
        for usage, validity in self._validities.items():
            self._next_date = min(self._next_date, _next_date(validity, now))
            if validity.holds_at(now) == (usage in self._invalid):
                self._unread.add(usage)

    def _note(self, usage: Usage) -> None:
        self._unread.add(usage)
        self._changed.set()


def _next_date(validity: Validity, now: float) -> float:
    return next((date for date in (validity.starts, validity.expires) if date >= now), math.inf)


def _invalid(usage: Usage, validity: Validity, now: float) -> Diagnostic:
    is_early = now < validity.starts
    date = datetime.fromtimestamp(validity.starts if is_early else validity.expires, UTC)
    fault = f"{'is not valid before' if is_early else 'expired on'} {date:%Y-%m-%d %H:%M} UTC"
    message = f"its certificate {quoted(validity.subject)}, in service as {usage.use}, {fault}"
    return Diagnostic(Code.EXPIRED_CERTIFICATE, usage.secret, (), message, Effect.HANDSHAKES_FAIL)


def _subject(certificate: x509.Certificate) -> str:
    with contextlib.suppress(ValueError):  # the TLS library takes names that this parser refuses
        return certificate.subject.rfc4514_string()
    return ""


def _host_name(user: object) -> str:
    if isinstance(user, ServerKey):
        return user.hostname
    return user.name if isinstance(user, HostKey) else ANY_HOST


def _for_backends(_key: object, user: BackendUser) -> Iterator[tuple[Usage, Material]]:
    for backend in user.backends():
        if backend.tls and backend.tls.certificate:
            yield Usage(backend.tls.certificate.secret, Use.BACKEND_CLIENT), backend.tls.certificate
        if backend.tls and backend.tls.authority:
            yield Usage(backend.tls.authority.secret, Use.BACKEND_AUTHORITY), backend.tls.authority


def _of_server(key: object, server: Server) -> Iterator[tuple[Usage, Material]]:
    yield from _for_backends(key, server)
    if server.tls and (authority := server.tls.client_authority):
        yield Usage(authority.secret, Use.CLIENT_AUTHORITY), authority
