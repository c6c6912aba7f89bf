"""GET requests with limits, careful redirects, and errors that quote no address."""

import os
import ssl
from collections.abc import Mapping
from typing import NamedTuple

import aiohttp
from yarl import URL

from pygress.objects.fields import is_number
from pygress.sources.wasm.module import Unavailable, too_large

_TIMEOUT = aiohttp.ClientTimeout(total=600, sock_connect=10, sock_read=30)
_MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)


class NoTls(Unavailable):
    """The handshake failed, and not over a certificate."""


class WebResponse(NamedTuple):
    url: URL  # after redirects
    status: int
    headers: Mapping[str, str]
    body: bytes

    def content(self, what: str) -> bytes:
        if self.status == 200:
            return self.body
        pause = self.headers.get("retry-after", "")
        cause = f"{self.url.host_port_subcomponent} answered {self.status} for {what}"
        raise Unavailable(cause, int(pause) if is_number(pause) else 0)


def new_session(tls: ssl.SSLContext) -> aiohttp.ClientSession:
    """Honours HTTPS_PROXY and NO_PROXY. Bodies stay as they are sent, since digests are of those bytes."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=tls),
        headers={"user-agent": "pygress", "accept-encoding": "identity"},
        timeout=_TIMEOUT,
        auto_decompress=False,
        cookie_jar=aiohttp.DummyCookieJar(),
        trust_env=True,
    )


async def get(
    session: aiohttp.ClientSession,
    url: URL,
    limit: int,
    headers: Mapping[str, str] | None = None,
    *,
    is_pinned: bool = False,
) -> WebResponse:
    """Only content that `is_pinned` by a digest may be redirected from HTTPS to HTTP."""
    sent = dict(headers or {})
    for _ in range(_MAX_REDIRECTS):
        answer = await _get_once(session, url, limit, sent)
        if answer.status not in _REDIRECTS or "location" not in answer.headers:
            return answer
        target = _redirected(url, answer.headers["location"], is_pinned)
        if target.origin() != url.origin():
            sent.pop("authorization", None)
        url = target
    raise Unavailable(f"{url.host_port_subcomponent} redirects without end")


def _redirected(url: URL, location: str, is_pinned: bool) -> URL:
    try:
        target = url.join(URL(location, encoded=True))  # a signed address must stay as it is
        if target.host and target.port and target.scheme in ("https", "http" if is_pinned else url.scheme):
            return target
    except ValueError:
        pass
    raise Unavailable(f"{url.host_port_subcomponent} redirects to an address that is not HTTPS")


async def _get_once(
    session: aiohttp.ClientSession, url: URL, limit: int, headers: dict[str, str]
) -> WebResponse:
    server = url.host_port_subcomponent
    try:
        async with session.get(url, headers=headers, allow_redirects=False) as response:
            body = bytearray()
            while response.status == 200 and (chunk := await response.content.readany()):
                body += chunk
                if max(len(body), response.content_length or 0) > limit:
                    raise too_large(f"the answer of {server}", limit)
            return WebResponse(url, response.status, response.headers, bytes(body))
    except TimeoutError:
        raise Unavailable(f"{server} did not answer in time") from None
    except aiohttp.ClientConnectorCertificateError as error:
        reason = getattr(error.certificate_error, "verify_message", "")
        raise Unavailable(f"the certificate of {server} is not trusted: {reason}") from None
    except aiohttp.ClientSSLError:
        raise NoTls(f"the TLS handshake with {server} failed") from None
    except aiohttp.ClientConnectorDNSError:
        raise Unavailable(f"the name {url.host} does not resolve") from None
    except aiohttp.ClientError as error:
        number = error.errno if isinstance(error, OSError) else None
        raise Unavailable(
            f"{server}: {os.strerror(number).lower() if number else 'a broken answer'}"
        ) from None
