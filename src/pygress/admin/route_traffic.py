"""The counts of /metrics/traffic for a few routes, which the console turns into charts."""

import re
from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct

from pygress.diagnostics import Ref

_BUCKET = re.compile(
    rb'(?m)^pygress_request_duration_seconds_bucket\{namespace="([^"]*)",kind="([^"]*)",name="([^"]*)",'
    rb'service="([^"]*)",status="(\d+)",le="([^"]+)"\} (\d+)$'
)


class RouteCounts(Struct):
    object: str
    service: str
    errors: int  # answers from 500 up
    within: dict[str, int]  # requests, by the seconds within which they were answered; `+Inf` has all


def route_counts(page: bytes, routes: Collection[Ref]) -> list[RouteCounts]:
    counts: dict[tuple[Ref, str], RouteCounts] = {}
    for line in _BUCKET.finditer(page):
        namespace, kind, name, service, status, bound, count = (part.decode() for part in line.groups())
        if (ref := Ref(kind, namespace, name)) in routes:
            total = counts.setdefault((ref, service), RouteCounts(str(ref), service, 0, defaultdict(int)))
            total.within[bound] += int(count)
            total.errors += int(count) if bound == "+Inf" and int(status) >= 500 else 0
    return list(counts.values())
