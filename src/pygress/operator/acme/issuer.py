"""Keeps each wanted certificate valid. Each has a task of its own, so that none delays another."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Awaitable, Callable, Mapping

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from pygress.backoff import Backoff
from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.engine.model import Model
from pygress.model.acme import NameKey, NameRequest
from pygress.objects.acme_ledger import read_ledger
from pygress.objects.core import Secret
from pygress.operator.acme.authority import AuthorityAddress, AuthorityError
from pygress.operator.acme.orders import HOUR, CertificateOrders, LedgerLost
from pygress.operator.acme.vault import Vault, VaultError
from pygress.sources.store import Store

log = logging.getLogger(__name__)

MAX_NAMES = 100  # of one certificate
_DAY = 24 * HOUR
_HINTS_AT_ONCE = 2  # a start with many certificates must leave threads for orders


class Issuer:
    def __init__(
        self,
        address: AuthorityAddress,
        orders_per_hour: int,
        ledger: Ref,
        vault: Vault,
        model: Model,
        store: Store,
        everyone_serves: Callable[[int], Awaitable[None]],
    ) -> None:
        self._address, self._orders_per_hour, self._ledger = address, orders_per_hour, ledger
        self._vault, self._wanted, self._store = vault, model.wanted_certificates, store
        self._everyone_serves = everyone_serves
        self._wakers: dict[Ref, asyncio.Event] = {}
        self._arrived: set[Ref] = set()
        self._news = asyncio.Event()
        self._hints: dict[int, tuple[float | None, float]] = {}  # by serial number, with when to ask again
        self._asking = asyncio.Semaphore(_HINTS_AT_ONCE)
        self._wanted.watch(lambda secret, _old, _new: self._wake(secret))
        store.listen(lambda ref: self._wake(ref) if ref and ref in self._wakers else None)

    async def run(self) -> None:
        """Until cancelled. Only the leader runs it."""
        backoff = Backoff(1, 60)
        while True:
            try:
                await self._lead()
            except* (LedgerLost, VaultError) as errors:
                self._report(self._ledger, [None], f"no certificate is ordered: {errors.exceptions[0]}")
            finally:
                for secret in self._wakers:
                    self._report(secret, [], "")
                self._wakers.clear()
            await asyncio.sleep(backoff.next())

    async def _lead(self) -> None:
        kept = await self._vault.read(self._ledger)
        try:
            orders = CertificateOrders(
                self._address, self._vault, self._ledger, read_ledger(kept.secret), self._everyone_serves
            )
        except ValueError:
            return  # a stage reports it, on every replica
        self._report(self._ledger, [], "")
        for name in orders.ledger.attempts.keys() - {secret.qualified_name for secret in self._wanted.values}:
            await orders.forget(name)
        self._arrived = set(self._wanted.values)
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._news.clear()
                for secret in sorted(self._arrived - self._wakers.keys()):
                    self._wakers[secret] = asyncio.Event()
                    tasks.create_task(self._tend(secret, orders))
                self._arrived.clear()
                await self._news.wait()

    def _wake(self, secret: Ref) -> None:
        if secret in self._wakers:
            self._wakers[secret].set()
        elif secret in self._wanted.values:
            self._arrived.add(secret)
            self._news.set()

    async def _tend(self, secret: Ref, orders: CertificateOrders) -> None:
        waker = self._wakers[secret]
        while wanted := self._wanted.values.get(secret):
            waker.clear()
            try:
                due = await self._look_after(secret, dict(wanted), orders)
            except LedgerLost:
                raise
            except Exception as error:  # one certificate's trouble must not stop the others
                cause = (
                    str(error) if isinstance(error, VaultError) else f"it failed with {type(error).__name__}"
                )
                self._report(secret, [None], f"{secret} is not renewed: {cause}")
                due = time.time() + 60
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(waker.wait(), min(due - time.time(), HOUR))
        del self._wakers[secret]
        self._report(secret, [], "")
        await orders.forget(secret.qualified_name)

    async def _look_after(
        self, secret: Ref, wanted: Mapping[NameKey, NameRequest], orders: CertificateOrders
    ) -> float:
        """Returns when to look again."""
        kept = await self._vault.read(secret)
        owners: list[Ref | None] = [*sorted({each.owner for each in wanted.values() if not each.is_implied})]
        self._report(secret, [] if kept.is_ours else owners, f"{secret} is not ours, so it is never renewed")
        if not kept.is_ours:
            return math.inf
        gateways = {key.name: wanted[key].gateway for key in sorted(wanted)[:MAX_NAMES]}
        leaf = _leaf(kept.secret)
        days = max(each.renew_before_days or 0 for each in wanted.values())
        renew_at, ask_again = await self._renewal(leaf, days, orders) if leaf else (0, math.inf)
        covered = _names(leaf) if leaf and renew_at > time.time() else set()
        if covered >= gateways.keys():
            await orders.forget(secret.qualified_name)
            return min(renew_at, ask_again)
        if (earliest := orders.earliest(secret, self._orders_per_hour)) > time.time():
            if secret.qualified_name not in orders.ledger.attempts:
                waiting = f"the order for {secret} waits, for the authority or for --acme-orders-per-hour"
                self._report(secret, [each.owner for each in wanted.values()], waiting)
            return earliest
        log.info("ordering a certificate for %s", ", ".join(gateways))
        await orders.fulfil(secret, gateways, lambda passed: _is_better(passed, covered, leaf, set(gateways)))
        return 0

    async def _renewal(
        self, leaf: x509.Certificate, days: int, orders: CertificateOrders
    ) -> tuple[float, float]:
        """When to renew, and when to ask the authority again."""
        start, end = leaf.not_valid_before_utc.timestamp(), leaf.not_valid_after_utc.timestamp()
        own = end - min(days * _DAY, (end - start) * 0.9) if days else end - (end - start) / 3
        hint, ask_again = self._hints.get(leaf.serial_number, (None, orders.ledger.paused_until))
        if ask_again <= time.time():
            try:
                async with self._asking:
                    hint, ask_again = await (await orders.conversation()).renewal_hint(
                        leaf.public_bytes(Encoding.PEM)
                    )
            except AuthorityError as error:
                ask_again = max(error.retry_at, time.time() + HOUR)
            ask_again = min(max(ask_again, time.time() + 1), time.time() + _DAY)
            self._hints[leaf.serial_number] = hint, ask_again
        return min(own, hint or own), ask_again

    def _report(self, secret: Ref, owners: list[Ref | None], message: str) -> None:
        diagnostics = (Diagnostic(Code.ACME_FAILED, owner, (), message, Effect.STALE) for owner in owners)
        self._store.report((Issuer, secret), dict.fromkeys(diagnostics))


def _is_better(passed: list[str], covered: set[str], old: x509.Certificate | None, wanted: set[str]) -> bool:
    """A certificate for some names must add one, and drop none that the old one serves for another week."""
    lasts = old is not None and old.not_valid_after_utc.timestamp() > time.time() + 7 * _DAY
    still_served = _names(old) & wanted if old and lasts else set()
    return not covered.issuperset(passed) and still_served.issubset(passed)


def _leaf(secret: Secret | None) -> x509.Certificate | None:
    with contextlib.suppress(ValueError):
        return x509.load_pem_x509_certificate(secret.data.get("tls.crt", b"")) if secret else None
    return None


def _names(leaf: x509.Certificate) -> set[str]:
    values = (each.value for each in leaf.extensions if isinstance(each.value, x509.SubjectAlternativeName))
    return {name for names in values for name in names.get_values_for_type(x509.DNSName)}
