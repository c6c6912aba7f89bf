from msgspec import Struct

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, Verdict, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.backends import MOST_RESPONSE_HEADER_BYTES
from pygress.model.guards import BodyLimit
from pygress.model.policies import MOST_HELD_BYTES, RequestBuffering, SizedBody

_MOST_BUFFERED = 16 << 20
_STREAMS = "Envoy streams responses, with flow control"
_HELD = f"{MOST_HELD_BYTES >> 20} MiB"

SIZE = Option(
    "proxy-body-size",
    kinds.SIZE,
    "Answer 413 to a larger body; 0 is no limit. 1m by default in the nginx dialect. A gRPC stream is one "
    "body; a WebSocket is none.",
    note=f"a body of more than {_HELD} without a length is counted as it streams to the backend",
    differs_if=reported_apart,
)
REQUEST_BUFFERING = Option(
    "proxy-request-buffering",
    kinds.SWITCH,
    "`on` reads the whole body before contacting the backend, and `off` streams it. Unless it is set, the "
    f"nginx dialect gives a body of up to {_HELD} a Content-Length and can retry it, and the others stream.",
    note="bodies are held in memory, so `on` needs a `proxy-body-size` of 16m or less",
    differs_if=reported_apart,
)
HEADER_SIZE = Option(
    "proxy-buffer-size",
    kinds.SIZE,
    "Room for a response's headers. Every route has 1m.",
    note="headers of more than 1m get 502, and smaller ones pass whatever this says",
    differs_if=reported_apart,
)
_NEEDLESS = tuple(
    Option(name, kinds.LINE, "", verdict=Verdict.NEEDLESS, note=note)
    for name, note in {
        "client-body-buffer-size": "Envoy writes no body to disk",
        "proxy-buffering": _STREAMS,
        "proxy-buffers-number": _STREAMS,
        "proxy-busy-buffers-size": _STREAMS,
        "proxy-max-temp-file-size": _STREAMS,
    }.items()
)


class Bodies(Struct, frozen=True):
    limit: BodyLimit | None
    buffering: RequestBuffering | SizedBody | None


def build(values: Values) -> Bodies:
    size = values.get(SIZE, values.dialect.body_limit)
    if values.get(HEADER_SIZE, 0) > MOST_RESPONSE_HEADER_BYTES:
        values.report(HEADER_SIZE, Code.DIFFERS, f"differs: {HEADER_SIZE.note}", Effect.DIFFERS)
    return Bodies(BodyLimit(size) if size else None, _buffering(size, values))


def _buffering(size: int | None, values: Values) -> RequestBuffering | SizedBody | None:
    wanted, nginx = values.get(REQUEST_BUFFERING), values.dialect.nginx_semantics
    if wanted and size and size <= _MOST_BUFFERED:
        return RequestBuffering(size)
    if wanted:
        streamed = f"bodies of more than {_HELD}" if nginx else "bodies"
        problem = f"needs a proxy-body-size of 16m or less, so {streamed} are streamed"
        values.report(REQUEST_BUFFERING, Code.DIFFERS, problem, Effect.DIFFERS)
    return SizedBody() if nginx and wanted is not False else None


FAMILY = Family(
    "Bodies",
    (SIZE, REQUEST_BUFFERING, HEADER_SIZE, *_NEEDLESS),
    build,
    produces=(BodyLimit, RequestBuffering, SizedBody),
)
