"""An access log line in the operator's own format."""

from enum import StrEnum

from msgspec import Struct

from pygress.model.text import Variable


class Escaping(StrEnum):
    HEX = "hex"  # quotes, backslashes and all but printable ASCII, as \xXX
    JSON = "json"
    NONE = "none"


class Measure(StrEnum):
    """What a log line can say beyond the parts of the request."""

    LOCAL_TIME = "local time"
    ISO_TIME = "ISO time"
    EPOCH_SECONDS = "epoch seconds"
    STATUS = "status"
    BODY_BYTES_SENT = "body bytes sent"
    BYTES_SENT = "bytes sent"
    BYTES_RECEIVED = "bytes received"
    SECONDS = "seconds"
    CLIENT_PORT = "client port"
    PEER_ADDRESS = "peer address"
    SERVER_ADDRESS = "server address"
    CONNECTION = "connection"
    MACHINE = "machine"
    TLS_VERSION = "TLS version"
    TLS_CIPHER = "TLS cipher"
    TRACE_ID = "trace id"
    REFUSAL = "refusal"
    BACKEND = "backend"
    CANARY_BACKEND = "canary backend"
    ENDPOINT = "endpoint"
    BACKEND_STATUS = "backend status"
    BACKEND_BYTES = "backend bytes"
    BACKEND_SECONDS = "backend seconds"


class ResponseHeader(Struct, frozen=True):
    name: str


class LogFormat(Struct, frozen=True):
    parts: tuple[str | Variable | Measure | ResponseHeader, ...]
    escaping: Escaping = Escaping.HEX
