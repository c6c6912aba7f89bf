"""Reads the traffic statistics from Envoy's admin interface."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from pygress.local_http import LocalAddress, LocalCallError, call_local
from pygress.traffic import stats

_TIMEOUT_SECONDS = 10.0
_MOST_TRIES = 20
_PAUSE_SECONDS = 0.01

_WANTED = rf"^({stats.PREFIX}\.|server\.stats_overflow\.histogram$|listener_manager\.lds\.version$)"
_SKIPPED_FLUSHES = "/stats?type=Counters&filter=" + quote(r"^server\.dropped_stat_flushes$")
_SAMPLE = re.compile(r"(?m)^envoy_(\w+)\{(.*)\} (\S+)$")
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Sample(NamedTuple):
    name: str
    labels: dict[str, str]  # the values stay escaped, as in Prometheus's text format
    value: float


def scrape(admin: LocalAddress) -> Iterator[Sample]:
    """This blocks. Raises LocalCallError if Envoy does not answer."""
    _flush(admin)
    return samples(admin, _WANTED)


def samples(admin: LocalAddress, pattern: str) -> Iterator[Sample]:
    text = admin_page(admin, f"/stats/prometheus?usedonly&filter={quote(pattern)}")
    return (
        Sample(name, dict(_LABEL.findall(labels)), float(value))
        for name, labels, value in map(re.Match.groups, _SAMPLE.finditer(text))
    )


def _flush(admin: LocalAddress) -> None:
    """A request for statistics starts to collect the workers' histograms, and is answered without waiting.

    Envoy counts each request that arrives while it still collects, which shows when it has finished.
    """
    before = admin_page(admin, _SKIPPED_FLUSHES)
    for _ in range(_MOST_TRIES):
        time.sleep(_PAUSE_SECONDS)
        before, previous = admin_page(admin, _SKIPPED_FLUSHES), before
        if before == previous:
            return


def admin_page(admin: LocalAddress, path: str) -> str:
    status, body = call_local(admin, "GET", path, _TIMEOUT_SECONDS)
    if status != 200:
        raise LocalCallError(f"Envoy's admin interface answered {status}")
    return body.decode(errors="replace")
