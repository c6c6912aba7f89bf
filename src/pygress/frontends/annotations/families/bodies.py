from msgspec import Struct

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, Verdict, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.guards import BodyLimit
from pygress.model.policies import RequestBuffering

_MOST_BUFFERED = 16 << 20
_STREAMS = "Envoy streams bodies, with flow control"

SIZE = Option(
    "proxy-body-size",
    kinds.SIZE,
    "Answer 413 to a larger body; 0 is no limit. 1m by default in the nginx dialect. A gRPC stream is one "
    "body; a WebSocket is none.",
    note="a body without a length is counted as it streams, so a backend may see the start of a large one",
    differs_if=reported_apart,
)
REQUEST_BUFFERING = Option(
    "proxy-request-buffering",
    kinds.SWITCH,
    "Read the whole body before contacting the backend, and send it with a Content-Length.",
    note="it is off unless set, and since it uses memory it needs a `proxy-body-size` of 16m or less",
    differs_if=reported_apart,
)
_NEEDLESS = tuple(
    Option(name, kinds.LINE, "", verdict=Verdict.NEEDLESS, note=note)
    for name, note in {
        "client-body-buffer-size": _STREAMS,
        "proxy-buffering": _STREAMS,
        "proxy-buffers-number": _STREAMS,
        "proxy-busy-buffers-size": _STREAMS,
        "proxy-max-temp-file-size": _STREAMS,
        "proxy-buffer-size": "Envoy takes 60 KiB of response headers",
    }.items()
)


class Bodies(Struct, frozen=True):
    limit: BodyLimit | None
    buffering: RequestBuffering | None


def build(values: Values) -> Bodies:
    size = values.get(SIZE, values.dialect.body_limit)
    buffering = None
    if values.get(REQUEST_BUFFERING):
        if size and size <= _MOST_BUFFERED:
            buffering = RequestBuffering(size)
        else:
            problem = "needs a proxy-body-size of 16m or less, so bodies are streamed"
            values.report(REQUEST_BUFFERING, Code.DIFFERS, problem, Effect.DIFFERS)
    return Bodies(BodyLimit(size) if size else None, buffering)


FAMILY = Family(
    "Bodies", (SIZE, REQUEST_BUFFERING, *_NEEDLESS), build, produces=(BodyLimit, RequestBuffering)
)
