"""HTTP requests and replies, whatever protocol carries them."""

from collections.abc import Sequence
from dataclasses import dataclass

Headers = Sequence[tuple[bytes, bytes]]

READ_BYTES = 65536


class ExchangeError(Exception):
    """The other side did not speak the protocol."""


@dataclass(frozen=True, slots=True)
class HttpRequest:
    method: str
    target: str
    authority: bytes
    headers: Headers = ()
    body: bytes = b""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: bytes = b""
    headers: Headers = ()
    """Trailers included."""


def header(headers: Headers, name: bytes) -> bytes:
    """The first value of the header with this lower-case name, or nothing."""
    return next((value for key, value in headers if key.lower() == name), b"")
