"""The page /metrics/traffic, in Prometheus's text format."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from pygress.local_http import LocalAddress
from pygress.traffic import stats
from pygress.traffic.labels import Labels, controller_labels, nginx_labels, own_labels
from pygress.traffic.scrape import Sample, scrape

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_NGINX = "nginx_ingress_controller_"
_OVERFLOW, _VERSION = "server_stats_overflow_histogram", "listener_manager_lds_version"


class _Family(NamedTuple):
    labels: Callable[[Mapping[str, str]], Labels]
    histogram: str
    meaning: str
    counter: str = ""


_WHOLE = "Time from a request's first byte to the last of its answer"
_FAMILIES = {
    stats.REQUESTS: _Family(own_labels, "pygress_request_duration_seconds", _WHOLE, "pygress_requests_total"),
    stats.NGINX_REQUESTS: _Family(
        nginx_labels, f"{_NGINX}request_duration_seconds", _WHOLE, f"{_NGINX}requests"
    ),
    stats.NGINX_RESPONSES: _Family(
        nginx_labels, f"{_NGINX}response_duration_seconds", "Time that the backend took"
    ),
}

# By labels as text, then by a bucket's bound, `sum` or `count`. Several of Envoy's may add up to one.
_Series = dict[str, dict[str, float]]


def traffic_page(admin: LocalAddress) -> bytes:
    """This blocks. Raises LocalCallError if Envoy does not answer."""
    return "".join(f"{line}\n" for line in _lines(scrape(admin))).encode()


def _lines(samples: Iterable[Sample]) -> Iterator[str]:
    histograms: dict[str, _Series] = defaultdict(lambda: defaultdict(lambda: defaultdict(float)))
    others: dict[str, float] = {}
    tags: object = None
    series: dict[str, float] = {}
    for name, labels, value in samples:
        statistic, _, part = name.removeprefix(f"{stats.PREFIX}_").rpartition("_")
        if statistic not in _FAMILIES:
            others[name] = value
            continue
        part = labels.pop("le", part)
        if (statistic, labels) != tags:  # a series' lines follow each other
            tags = statistic, labels
            series = histograms[statistic][_text(_FAMILIES[statistic].labels(labels))]
        series[part] += value
    for statistic, family in _FAMILIES.items():
        if statistic in histograms or statistic == stats.REQUESTS:
            yield from _family_lines(family, histograms[statistic])
    yield from _head(
        "pygress_traffic_dropped_total", "counter", "Requests left out because the series are full"
    )
    yield f"pygress_traffic_dropped_total {others.get(_OVERFLOW, 0):.0f}"
    if stats.NGINX_REQUESTS in histograms:  # its dashboard finds the controllers by this one
        yield from _head(f"{_NGINX}config_hash", "gauge", "A hash of the listeners' configuration")
        yield f"{_NGINX}config_hash{{{_text(controller_labels())}}} {others.get(_VERSION, 0):.0f}"


def _family_lines(family: _Family, series: _Series) -> Iterator[str]:
    if family.counter:
        yield from _head(family.counter, "counter", "Requests answered")
        yield from (f"{family.counter}{{{labels}}} {series[labels]['count']:.0f}" for labels in series)
    yield from _head(family.histogram, "histogram", family.meaning)
    for labels, parts in series.items():
        for part, value in parts.items():
            if part == "sum":
                yield f"{family.histogram}_sum{{{labels}}} {value / 1000:.6f}"
            elif part == "count":
                yield f"{family.histogram}_count{{{labels}}} {value:.0f}"
            else:
                bound = part if part == "+Inf" else f"{float(part) / 1000:g}"
                yield f'{family.histogram}_bucket{{{labels},le="{bound}"}} {value:.0f}'


def _head(name: str, kind: str, meaning: str) -> tuple[str, str]:
    return f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"


def _text(labels: Labels) -> str:
    return ",".join(f'{name}="{value}"' for name, value in labels.items())
