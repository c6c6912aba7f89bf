"""One Prometheus page from the agent's, Envoy's and the application's."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from pygress.sidecar.agent.client import Application, request_target
from pygress.sidecar.agent.messages import ExchangeError, Headers, HttpRequest, Reply, header
from pygress.sidecar.conventions import METRICS_PATH

log = logging.getLogger(__name__)

MAX_PAGE_BYTES = 10 * 2**20
DEFAULT_SECONDS = 10.0
# The merged page must leave before the scraper's own deadline, or one hanging source loses them all.
SHARE_OF_TIMEOUT = 0.9
TIMEOUT_HEADER = b"x-prometheus-scrape-timeout-seconds"
TEXT = b"text/plain; version=0.0.4; charset=utf-8"
OPENMETRICS = b"application/openmetrics-text"

Labels = Mapping[str, str]


class MergedMetrics:
    def __init__(self, envoy_admin_port: int, endpoints: Sequence[tuple[int, str]]) -> None:
        self._envoy_admin_port = envoy_admin_port
        self._endpoints = endpoints
        self._failures: Counter[str] = Counter({"envoy": 0, "application": 0})

    async def page(self, incoming: HttpRequest, own: bytes) -> Reply:
        """A source that fails is left out. The application comes last, so its `# EOF` ends the page."""
        passed_on = [pair for pair in incoming.headers if pair[0].lower() in (b"user-agent", TIMEOUT_HEADER)]
        as_text = [*passed_on, (b"Accept", TEXT)]
        negotiated = (
            [*passed_on, (b"Accept", _text_formats(incoming))] if len(self._endpoints) == 1 else as_text
        )
        seconds = _timeout(incoming) * SHARE_OF_TIMEOUT
        envoy, *apps = await asyncio.gather(
            self._scrape("envoy", "127.0.0.1", (self._envoy_admin_port, METRICS_PATH), as_text, seconds),
            *(
                self._scrape("application", "localhost", each, negotiated, seconds)
                for each in self._endpoints
            ),
        )
        failures = [({"type": source}, count) for source, count in self._failures.items()]
        own += counter("scrape_failures_total", "Sources left out of this page.", failures)
        app_type = header(apps[0].headers, b"content-type") if len(apps) == 1 else b""
        is_openmetrics = app_type.startswith(OPENMETRICS)
        pages = [
            _plain_lines(envoy.body),
            *(app.body if is_openmetrics else _plain_lines(app.body) for app in apps),
        ]
        return Reply(200, own + b"".join(pages), [(b"Content-Type", app_type if is_openmetrics else TEXT)])

    async def _scrape(
        self, source: str, host: str, endpoint: tuple[int, str], headers: Headers, seconds: float
    ) -> Reply:
        port, path = endpoint
        server = Application(host)
        request = HttpRequest("GET", request_target(path), server.authority(port).encode(), headers)
        try:
            async with asyncio.timeout(seconds):
                return _usable(await server.fetch(port, request, MAX_PAGE_BYTES + 1))
        except (OSError, ExchangeError) as error:
            log.warning("left out the metrics of port %d: %s", port, str(error) or "no answer in time")
            self._failures[source] += 1
            return Reply(200)


def counter(name: str, text: str, samples: Iterable[tuple[Labels, int]]) -> bytes:
    lines = [f"# HELP istio_agent_{name} {text}", f"# TYPE istio_agent_{name} counter"]
    for labels, value in samples:
        pairs = ",".join(f'{key}="{_escape(label)}"' for key, label in labels.items())
        lines.append(f"istio_agent_{name}{{{pairs}}} {value}" if pairs else f"istio_agent_{name} {value}")
    return "".join(line + "\n" for line in lines).encode()


def _escape(label: str) -> str:
    return label.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")


def _usable(reply: Reply) -> Reply:
    if reply.status != 200:
        raise ExchangeError(f"the status is {reply.status}")
    if len(reply.body) > MAX_PAGE_BYTES:
        raise ExchangeError(f"the page is larger than {MAX_PAGE_BYTES} bytes")
    if b"protobuf" in header(reply.headers, b"content-type") or header(
        reply.headers, b"content-encoding"
    ) not in (
        b"",
        b"identity",
    ):
        raise ExchangeError("the page is not plain text")
    return reply


def _plain_lines(page: bytes) -> bytes:
    """OpenMetrics allows no blank line, and nothing after `# EOF`."""
    return b"".join(line + b"\n" for line in page.split(b"\n") if line and line != b"# EOF")


def _text_formats(incoming: HttpRequest) -> bytes:
    """What the scraper accepts, without the binary format, which cannot be joined to text."""
    offers = (offer.strip() for offer in header(incoming.headers, b"accept").split(b","))
    return b",".join(offer for offer in offers if offer.startswith((OPENMETRICS, b"text/plain"))) or TEXT


def _timeout(incoming: HttpRequest) -> float:
    try:
        seconds = float(header(incoming.headers, TIMEOUT_HEADER))
    except ValueError:
        return DEFAULT_SECONDS
    return seconds if 0 < seconds < float("inf") else DEFAULT_SECONDS
