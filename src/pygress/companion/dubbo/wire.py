"""Dubbo's frames, and the bodies of a generic call and of its answer."""

import struct
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import NamedTuple

from pygress.companion.dubbo.errors import CallFailed, bad_answer
from pygress.companion.dubbo.hessian_reader import HessianError, HessianReader, check_expansion
from pygress.companion.dubbo.hessian_writer import array, encode
from pygress.model.rpc import DubboMethod

MAX_PAYLOAD = 8 << 20  # Dubbo's own default; a provider drops the whole connection over a larger frame

HEAD = struct.Struct(">HBBQI")  # magic, flags, status, id, length
MAGIC = 0xDABB
REQUEST, TWO_WAY, EVENT = 0x80, 0x40, 0x20
OK = 20
HEARTBEAT = encode(None)
READ_ONLY, WRITABLE = encode("R"), encode("W")  # the provider is going out of service, or coming back

_HESSIAN, _SERIALIZATION = 2, 0x1F
_PROTOCOL_VERSION = "2.0.2"
_INVOKE = encode("$invoke") + encode("Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/Object;")
_EXCEPTION, _VALUE, _NULL = range(3)  # three more when attachments follow
_FAILURES = {
    30: (HTTPStatus.GATEWAY_TIMEOUT, "the provider ran out of time"),
    31: (HTTPStatus.GATEWAY_TIMEOUT, "the provider ran out of time"),
    100: (HTTPStatus.SERVICE_UNAVAILABLE, "the provider is busy"),
}


class ResponseFrame(NamedTuple):
    flags: int
    status: int
    body: bytes


def frame(flags: int, number: int, body: bytes, status: int = 0) -> bytes:
    return HEAD.pack(MAGIC, flags | _HESSIAN, status, number, len(body)) + body


def invocation(
    method: DubboMethod, timeout: float, arguments: Sequence[object], extra: Mapping[str, str]
) -> bytes:
    version = method.version or "0.0.0"
    attachments = {
        **extra,
        **({"group": method.group} if method.group else {}),
        "path": method.service,
        "interface": method.service,
        "version": version,
        "generic": "true",
        "timeout": str(round(timeout * 1000)),
    }
    parts = (
        *map(encode, (_PROTOCOL_VERSION, method.service, version)),
        _INVOKE,
        encode(method.name),
        array("string", [parameter.java_type for parameter in method.parameters]),
        array("object", arguments),
        encode(attachments),
    )
    if len(body := b"".join(parts)) > MAX_PAYLOAD:
        raise CallFailed(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the call is larger than {MAX_PAYLOAD >> 20} MiB"
        )
    return body


def result_of(answer: ResponseFrame) -> object:
    if (serialization := answer.flags & _SERIALIZATION) != _HESSIAN:
        raise bad_answer(f"the answer has serialization {serialization}, not Hessian 2")
    reader = HessianReader(answer.body)
    try:
        if answer.status != OK:
            status, message = _FAILURES.get(
                answer.status, (HTTPStatus.BAD_GATEWAY, "the provider refused the call")
            )
            raise CallFailed(status, message, f"status {answer.status}: {_first_line(reader.read())}")
        if (kind := reader.read()) not in range(6):
            raise HessianError("is of an unknown kind")
        if kind % 3 == _NULL:
            return None
        value = reader.read()
        if kind % 3 == _EXCEPTION:
            raise _thrown(value if isinstance(value, dict) else {})
        if reader.shares:
            check_expansion(value)
        return value
    except HessianError as flaw:
        raise bad_answer(f"the answer {flaw}") from None


def _thrown(exception: Mapping[str, object]) -> CallFailed:
    """Dubbo wraps what the method throws. Any other exception is its own, and may name hosts and classes."""
    if "exceptionClass" not in exception:
        detail = _first_line(exception.get("detailMessage"))
        return CallFailed(HTTPStatus.BAD_GATEWAY, "the provider refused the call", detail or "an exception")
    message = _first_line(exception.get("exceptionMessage")) or _first_line(exception["exceptionClass"])
    return CallFailed(HTTPStatus.INTERNAL_SERVER_ERROR, message)


def _first_line(text: object) -> str:
    """The other lines are a stack trace."""
    return text[:500].strip().partition("\n")[0].strip() if isinstance(text, str) else ""
