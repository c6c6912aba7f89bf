"""Requests to a registry's HTTP API, with limits and plain errors."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple, TypeVar

import aiohttp
import msgspec
from yarl import URL

from pygress.sources.registries.errors import BadAnswer, RegistryError

MAX_ANSWER_BYTES = 64 << 20  # after decompression; Eureka sends its whole registry at once
TIMEOUT_SECONDS = 20.0
_CONNECT_SECONDS = 3.0

T = TypeVar("T")


class RegistryResponse(NamedTuple):
    body: bytes
    headers: Mapping[str, str]


def decode(data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise BadAnswer(f"the answer has an unexpected shape: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise BadAnswer("the answer is not JSON") from None


class RegistryClient:
    def __init__(self, session: aiohttp.ClientSession, server: str, scheme: str = "http") -> None:
        self.server = server
        self._session = session
        self._scheme = scheme

    async def ask(
        self,
        path: str,
        query: Mapping[str, str] | None = None,
        *,
        form: Mapping[str, str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> RegistryResponse:
        """GET an escaped `path`, or POST `form` to it. Redirects could leak credentials, and are errors."""
        url = URL(f"{self._scheme}://{self.server}{path}", encoded=True).with_query(query)
        request = self._session.request("POST" if form else "GET", url, data=form, allow_redirects=False)
        try:
            async with asyncio.timeout(timeout), request as response:
                self._check(response.status, path)
                return RegistryResponse(await _read(response), response.headers)
        except TimeoutError:
            raise RegistryError(f"{self.server} did not answer in time") from None
        except aiohttp.ClientError as error:
            raise RegistryError(f"{self.server}: {_cause(error)}") from None

    def _check(self, status: int, path: str) -> None:
        if status == 200:
            return
        hint = " (check the Secret that authSecretName names)" if status in (401, 403) else ""
        message = f"{self.server} answered {status} for {path[:200]}{hint}"
        if status == 429 or status >= 500:
            raise RegistryError(message)
        raise BadAnswer(message, status)


@asynccontextmanager
async def connect(
    server: str,
    headers: Mapping[str, str] | None = None,
    scheme: str = "http",
    pool: aiohttp.TCPConnector | None = None,
) -> AsyncIterator[RegistryClient]:
    async with aiohttp.ClientSession(
        connector=pool or aiohttp.TCPConnector(limit=0),
        connector_owner=pool is None,
        headers={"accept": "application/json", "user-agent": "pygress", **(headers or {})},
        timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
    ) as session:
        yield RegistryClient(session, server, scheme)


async def _read(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_ANSWER_BYTES:
            raise BadAnswer(f"the answer is larger than {MAX_ANSWER_BYTES >> 20} MiB")
    return bytes(body)


def _cause(error: aiohttp.ClientError) -> str:
    """aiohttp's own messages quote the URL, which may hold a token."""
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the name does not resolve"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return "the connection broke, or does not speak HTTP"
