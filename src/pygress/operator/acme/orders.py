"""One order, from its key to its certificate. Each step is stored first, so a restart goes on from it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping

from pygress.backoff import doubled
from pygress.diagnostics import Ref
from pygress.objects.acme_ledger import Attempt, Challenge, Ledger
from pygress.objects.core import Secret
from pygress.operator.acme.authority import AuthorityAddress, AuthorityError, Conversation, new_key
from pygress.operator.acme.vault import Vault, VaultError

HOUR = 3600
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 120, 12 * HOUR  # at most five failures in the first hour
_LONGEST_PAUSE_SECONDS = 7 * 24 * HOUR


class LedgerLost(Exception):
    """The ledger could not be stored, so what is in memory no longer counts."""


class CertificateOrders:
    def __init__(
        self,
        address: AuthorityAddress,
        vault: Vault,
        ref: Ref,
        ledger: Ledger,
        everyone_serves: Callable[[int], Awaitable[None]],
    ) -> None:
        self.ledger = ledger
        self._address, self._vault, self._ref = address, vault, ref
        self._everyone_serves = everyone_serves
        self._account = ""
        self._storing, self._signing_in = asyncio.Lock(), asyncio.Lock()

    def earliest(self, secret: Ref, per_hour: int) -> float:
        """When an order may begin. One that was interrupted has been counted already."""
        attempt = self.ledger.attempts.get(secret.qualified_name) or Attempt()
        recent = [] if attempt.order else self.ledger.orders.get(secret.namespace, [])
        capped = recent[-per_hour] + HOUR if len(recent) >= per_hour else 0
        return max(self.ledger.paused_until, attempt.retry_at, capped)

    async def conversation(self) -> Conversation:
        if not self.ledger.account_key:
            self.ledger.account_key = new_key()
        conversation = Conversation(self._address, self.ledger.account_key)
        await conversation.open()
        return conversation

    async def fulfil(
        self, secret: Ref, gateways: Mapping[str, str], is_useful: Callable[[list[str]], bool]
    ) -> None:
        """`gateways` is by name. If only some names pass, they get a certificate where that `is_useful`."""
        attempt = self.ledger.attempts.setdefault(secret.qualified_name, Attempt())
        try:
            failed = await self._order(secret, attempt, gateways)
            passed = {name: gateway for name, gateway in gateways.items() if name not in failed}
            if failed and passed and is_useful(list(passed)):
                failed |= await self._order(secret, attempt, passed)
            if failed:
                name = min(failed)
                raise AuthorityError(
                    f"{name}{f' and {len(failed) - 1} more' * (len(failed) > 1)}: {failed[name]}"
                )
            del self.ledger.attempts[secret.qualified_name]
        except (AuthorityError, VaultError) as error:
            self._note_failure(attempt, error)
        await self.store()

    async def forget(self, secret: str) -> None:
        if self.ledger.attempts.pop(secret, None):
            await self.store()

    async def store(self) -> None:
        since = time.time() - HOUR
        recent = (
            (name, [each for each in times if each > since]) for name, times in self.ledger.orders.items()
        )
        self.ledger.orders = {name: times for name, times in recent if times}
        try:
            async with self._storing:
                await self._vault.write(self.ledger.as_secret(self._ref))
        except VaultError as error:
            raise LedgerLost(str(error)) from None

    async def _order(self, secret: Ref, attempt: Attempt, gateways: Mapping[str, str]) -> dict[str, str]:
        """The names that failed validation. Without any, the certificate has been stored."""
        names = sorted(gateways)
        if not attempt.order:
            self.ledger.orders.setdefault(secret.namespace, []).append(time.time())
        authority = await self.conversation()
        attempt.key = attempt.key or new_key()
        await self.store()
        async with self._signing_in:
            self._account = await authority.sign_in(self._account)
        resumed = await authority.resume(attempt.order, attempt.key, names) if attempt.order else None
        order = resumed or await authority.place(attempt.key, names)
        attempt.order = order.uri
        attempt.challenges = [
            Challenge(gateways[each.name], each.name, each.token, each.answer)
            for each in authority.challenges(order)
            if each.name in gateways
        ]
        serial = self.ledger.serial = self.ledger.serial + 1
        await self.store()
        if attempt.challenges:
            await self._everyone_serves(serial)
        if failed := await authority.validate(order):
            attempt.key = attempt.order = ""
            return failed
        chain = await authority.collect(order)
        await self._vault.write(Secret(secret, {"tls.crt": chain, "tls.key": attempt.key.encode()}))
        attempt.key = attempt.order = ""
        return {}

    def _note_failure(self, attempt: Attempt, error: AuthorityError | VaultError) -> None:
        now = time.time()
        asked = min(error.retry_at, now + _LONGEST_PAUSE_SECONDS) if isinstance(error, AuthorityError) else 0
        if isinstance(error, AuthorityError) and error.is_general:
            self.ledger.paused_until = max(self.ledger.paused_until, asked)
        attempt.retry_at = max(
            asked, now + doubled(FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS, attempt.failures)
        )
        attempt.failures += 1
        attempt.problem = str(error)
        attempt.challenges = []
