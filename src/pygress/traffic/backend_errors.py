"""Envoy's own statistics, with each backend's `upstream_rq_5xx` worked out from the traffic's.

The router would count that along with a dozen others that we do not keep, at 5% of each request's cost.
Envoy still counts the calls that it makes itself, such as those to an auth service.
"""

import re
from collections import Counter

from pygress.local_http import LocalAddress
from pygress.traffic import stats
from pygress.traffic.scrape import Sample, admin_page, samples

_NAME = "envoy_cluster_upstream_rq_xx"
_FAMILY = re.compile(rf"(?m)^(?:# TYPE {_NAME} counter|({_NAME}\{{.*\}}) (\d+))\n")


def envoy_page(admin: LocalAddress) -> bytes:
    """This blocks. Raises LocalCallError if Envoy does not answer."""
    page = admin_page(admin, stats.OTHER_STATISTICS)
    counts = Counter({series: int(count) for series, count in _FAMILY.findall(page) if series})
    for sample in filter(_is_from_router, samples(admin, rf"^{stats.PREFIX}\.{stats.ERRORS}\.")):
        cluster = sample.labels["cluster"].replace(":", "_")  # as in the names of Envoy's statistics
        counts[f'{_NAME}{{envoy_response_code_class="5",envoy_cluster_name="{cluster}"}}'] += int(
            sample.value
        )
    lines = [f"# TYPE {_NAME} counter\n", *(f"{series} {count}\n" for series, count in counts.items())]
    return (_FAMILY.sub("", page) + "".join(lines if counts else ())).encode()


def _is_from_router(sample: Sample) -> bool:
    """It tried an endpoint or found none (UH). A guard's refusal does not count, nor an idle timeout (SI)."""
    flags = sample.labels["flags"].split(",")
    return "SI" not in flags and (sample.labels["attempts"] != "0" or "UH" in flags)
