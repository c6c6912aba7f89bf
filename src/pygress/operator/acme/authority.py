"""A conversation with an ACME authority, through Certbot's library."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import josepy.errors
import josepy.jwa
import josepy.jwk
import requests
from acme import challenges, client, crypto_util, errors, messages
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pygress.diagnostics import quoted

T = TypeVar("T")

REQUEST_SECONDS = 15
PATIENCE_SECONDS = 180  # for a validation, and for the certificate after it
_NONCE_TRIES = 3
_BUSY = (429, 503)


class AuthorityAddress(NamedTuple):
    directory: str
    email: str
    trusted: Path | None = None


class AuthorityError(Exception):
    def __init__(self, message: str, retry_at: float = 0, is_general: bool = False) -> None:
        super().__init__(message)
        self.retry_at = retry_at
        self.is_general = is_general  # the wait holds for every request, not only for this order


class HttpChallenge(NamedTuple):
    name: str
    token: str
    answer: str
    body: messages.ChallengeBody


def new_key() -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


class Conversation:
    """For one task at a time. The library blocks, so each request runs in a thread, and waits do not."""

    def __init__(self, address: AuthorityAddress, account_key: str) -> None:
        self._address = address
        self._key = josepy.jwk.JWKEC(key=serialization.load_pem_private_key(account_key.encode(), None))
        trusted: Any = str(address.trusted) if address.trusted else True
        self._network = client.ClientNetwork(
            self._key, None, josepy.jwa.ES256, trusted, "pygress", REQUEST_SECONDS
        )
        self._last: requests.Response | None = None
        self._network.session.hooks["response"].append(lambda response, **_: setattr(self, "_last", response))

    async def open(self) -> None:
        directory = await self._call(client.ClientV2.get_directory, self._address.directory, self._network)
        self._client = client.ClientV2(directory, self._network)

    async def sign_in(self, known: str = "") -> str:
        """The account's URL. The authority finds an existing account by its key, and makes no second."""
        url = known or await self._call(self._register)
        self._network.account = messages.RegistrationResource(uri=url, body=messages.Registration())
        return url

    async def renewal_hint(self, chain: bytes) -> tuple[float | None, float]:
        """When the authority wants the certificate renewed, if it says, and when to ask again."""
        renew, ask_again = await self._call(self._client.renewal_time, chain)
        return renew.timestamp() if renew else None, ask_again.timestamp()

    async def place(self, key: str, names: list[str]) -> messages.OrderResource:
        return await self._call(self._client.new_order, crypto_util.make_csr(key.encode(), names))

    async def resume(self, url: str, key: str, names: list[str]) -> messages.OrderResource | None:
        """The order of an earlier process, if it is for these names and can still succeed."""
        try:
            body = messages.Order.from_json((await self._get(url)).json())
        except AuthorityError:
            if self._last is None or self._last.status_code not in range(400, 429):
                raise
            return None
        if body.status == messages.STATUS_INVALID or sorted(each.value for each in body.identifiers) != names:
            return None
        authorizations = [
            messages.AuthorizationResource(
                uri=each, body=messages.Authorization.from_json((await self._get(each)).json())
            )
            for each in body.authorizations
        ]
        request = crypto_util.make_csr(key.encode(), names)
        return messages.OrderResource(uri=url, body=body, authorizations=authorizations, csr_pem=request)

    def challenges(self, order: messages.OrderResource) -> list[HttpChallenge]:
        return [
            HttpChallenge(
                each.body.identifier.value, body.chall.encode("token"), body.validation(self._key), body
            )
            for each in order.authorizations
            if each.body.status == messages.STATUS_PENDING
            for body in each.body.challenges
            if isinstance(body.chall, challenges.HTTP01)
        ]

    async def validate(self, order: messages.OrderResource) -> dict[str, str]:
        """The names that failed, each with the authority's reason."""
        for challenge in self.challenges(order):
            if challenge.body.status == messages.STATUS_PENDING:
                await self._call(
                    self._client.answer_challenge, challenge.body, challenge.body.response(self._key)
                )
        failed = {}
        for authorization in order.authorizations:
            async for _ in self._polls():
                body = (await self._call(self._client.poll, authorization))[0].body
                if body.status != messages.STATUS_PENDING:
                    break
            if body.status != messages.STATUS_VALID:
                reasons = (_reason(each.error) for each in body.challenges if each.error)
                failed[body.identifier.value] = next(reasons, "it was not validated in time")
        return failed

    async def collect(self, order: messages.OrderResource) -> bytes:
        """The certificate, with its chain."""
        async for _ in self._polls():
            body = messages.Order.from_json((await self._get(order.uri)).json())
            if body.status == messages.STATUS_VALID:
                return (await self._get(body.certificate)).content
            if body.status == messages.STATUS_READY:
                await self._call(self._client.begin_finalization, order)
            elif body.status == messages.STATUS_INVALID:
                raise AuthorityError(_reason(body.error) if body.error else "the authority gave the order up")
        raise AuthorityError("the authority did not finish the order in time", self._retry_at())

    def _register(self) -> str:
        wish = messages.NewRegistration.from_data(email=self._address.email, terms_of_service_agreed=True)
        try:
            return str(self._client.new_account(wish).uri)
        except errors.ConflictError as existing:
            return existing.location

    async def _polls(self) -> AsyncIterator[None]:
        deadline = time.time() + PATIENCE_SECONDS
        yield
        while (due := max(self._retry_at(), time.time() + 0.5)) < deadline:
            await asyncio.sleep(due - time.time())
            yield

    async def _get(self, url: str) -> requests.Response:
        post: Callable[..., requests.Response] = self._network.post
        return await self._call(lambda: post(url, None, new_nonce_url=self._client.directory["newNonce"]))

    async def _call(self, request: Callable[..., T], *arguments: object, tries: int = _NONCE_TRIES) -> T:
        self._last = None
        try:
            return await asyncio.to_thread(request, *arguments)
        except (errors.Error, josepy.errors.Error, requests.RequestException, ValueError, KeyError) as error:
            if isinstance(error, messages.Error) and error.code == "badNonce" and tries > 1:
                return await self._call(request, *arguments, tries=tries - 1)
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> AuthorityError:
        if self._last is None:
            cause = (
                "its certificate is not trusted"
                if isinstance(error, requests.exceptions.SSLError)
                else "no answer"
            )
            return AuthorityError(f"cannot reach the authority at {self._address.directory}: {cause}")
        status = self._last.status_code
        reason = (
            _reason(error)
            if isinstance(error, messages.Error)
            else f"the authority's answer ({status}) is unusable"
        )
        is_general = status == 503 or self._network.account is None
        return AuthorityError(reason, self._retry_at() if status in _BUSY else 0, is_general)

    def _retry_at(self) -> float:
        written = self._last.headers.get("Retry-After", "") if self._last is not None else ""
        try:
            return (
                time.time() + int(written)
                if written.isdecimal()
                else parsedate_to_datetime(written).timestamp()
            )
        except ValueError:
            return 0


def _reason(error: messages.Error) -> str:
    return f"{error.code or 'error'}: {quoted(str(error.detail or ''), 300)}"
