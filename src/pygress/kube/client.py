"""HTTP requests to an API server."""

import asyncio
import contextlib
import itertools
import socket
import ssl
import tempfile
import time
from collections.abc import AsyncIterator, Mapping
from importlib.metadata import version
from typing import Any, Self

import aiohttp
import msgspec

from pygress.kube.config import Config
from pygress.kube.credentials import KubeCredential, contents
from pygress.kube.errors import ApiError, KubeError

CONNECT_SECONDS = 5
REQUEST_SECONDS = 65  # the server gives up after 60
MAX_RETRY_AFTER_SECONDS = 30
THROTTLED_ATTEMPTS = 4
JSON = "application/json"

# A watch can be silent for minutes, so only the kernel can tell that its peer is gone: in 30 seconds.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}


class _Status(msgspec.Struct):
    reason: str = ""
    message: str = ""


class KubeClient:
    """An async context manager. Every failure is a `KubeError`."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._credential: KubeCredential | None = None
        self._signing_in = asyncio.Lock()
        self._tls: tuple[tuple[bytes, ...], ssl.SSLContext] | None = None

    async def __aenter__(self) -> Self:
        await self._sign_in()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=_probed_socket, keepalive_timeout=60),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": f"pygress/{version('pygress')}", "Accept-Encoding": "identity"},
        )
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self._session.close()

    async def get(self, path: str, query: Mapping[str, str] | None = None, accept: str = JSON) -> bytes:
        async with self.open("GET", path, query, {"Accept": accept}) as response:
            return await response.read()

    async def send(self, method: str, path: str, body: Mapping[str, Any]) -> bytes:
        """A PATCH is a JSON merge patch."""
        headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH" else JSON}
        async with self.open(method, path, None, headers, msgspec.json.encode(body)) as response:
            return await response.read()

    async def apply(self, path: str, body: Mapping[str, Any]) -> bytes:
        """Server-side apply: fields that we set before and now leave out go, and those of others stay."""
        query = {"fieldManager": "pygress", "force": "true"}
        headers = {"Content-Type": "application/apply-patch+yaml"}
        async with self.open("PATCH", path, query, headers, msgspec.json.encode(body)) as response:
            return await response.read()

    @contextlib.asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        headers: Mapping[str, str],
        body: bytes | None = None,
        seconds: float = REQUEST_SECONDS,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response, whose body is still to be read."""
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=CONNECT_SECONDS)
        try:
            for attempt in itertools.count(1):
                credential, tls = await self._sign_in()
                bearer = [("Authorization", f"Bearer {credential.token}")] if credential.token else []
                async with self._session.request(
                    method,
                    self.config.server + path,
                    params=query,
                    data=body,
                    headers=[*headers.items(), *bearer, *self.config.headers],
                    ssl=tls,
                    server_hostname=self.config.server_name,
                    proxy=self.config.proxy,
                    allow_redirects=False,
                    timeout=timeout,
                ) as response:
                    if response.status < 300:
                        yield response
                        return
                    refusal = await _refusal(response)
                await self._prepare_retry(refusal, attempt, credential)
        except (aiohttp.ClientError, OSError) as error:
            raise KubeError(f"no answer from {self.config.server}: {_cause(error)}") from None

    async def _prepare_retry(self, refusal: ApiError, attempt: int, used: KubeCredential) -> None:
        """Raises the refusal, unless fresh credentials or a short wait may help."""
        if refusal.status == 401 and attempt == 1:
            if self._credential is used:
                self._credential = None
        elif refusal.status == 429 and attempt < THROTTLED_ATTEMPTS:
            # No fault: the server also says this while it fills its cache of a kind.
            await asyncio.sleep(refusal.retry_after or 1)
        else:
            raise refusal

    async def _sign_in(self) -> tuple[KubeCredential, ssl.SSLContext]:
        async with self._signing_in:
            if self._credential is None or self._tls is None or self._credential.expires <= time.time():
                credential = await self.config.credentials.obtain()
                if not (credential.token.isascii() and credential.token.isprintable()):
                    raise KubeError("the token holds characters that cannot be sent")
                # Connections are pooled by context, so a new one is made only for new material.
                material = contents(self.config.authority), credential.certificate, credential.key
                if self._tls is None or self._tls[0] != material:
                    self._tls = material, _tls_context(*material, insecure=self.config.insecure)
                self._credential = credential
            return self._credential, self._tls[1]


def _tls_context(authority: bytes, certificate: bytes, key: bytes, *, insecure: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # as kubectl, trust a CA that is no root
    if insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif not authority:
        context.load_default_certs()
    else:
        try:
            context.load_verify_locations(cadata=authority.decode("ascii", errors="ignore"))
        except (ssl.SSLError, ValueError):
            raise KubeError("the cluster's certificate authority is not a PEM certificate") from None
    if certificate:
        # The ssl module loads a key only from a file. This one is private, and lives for a moment.
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(certificate + b"\n" + key)
            try:
                context.load_cert_chain(file.name, password="")
            except ssl.SSLError:
                raise KubeError("the client certificate and its key are not a matching PEM pair") from None
    return context


def _probed_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    connection = socket.socket(*address[:3])
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEP_ALIVE.items():
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return connection


async def _refusal(response: aiohttp.ClientResponse) -> ApiError:
    try:
        status = msgspec.json.decode(await response.read(), type=_Status)
    except ValueError:
        status = _Status()
    delay = response.headers.get("Retry-After", "")
    seconds = min(float(delay), MAX_RETRY_AFTER_SECONDS) if delay.isdecimal() else 0
    return ApiError(response.status, status.reason, status.message or response.reason or "", seconds)


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"its certificate is not trusted ({getattr(error.certificate_error, 'verify_message', '')})"
    if isinstance(error, aiohttp.ClientResponseError):
        return " ".join(error.message.split())  # the whole error names the proxy, with its password
    if isinstance(error, aiohttp.ClientPayloadError):
        return "the connection broke"
    if isinstance(error, TimeoutError):
        return "timed out"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
