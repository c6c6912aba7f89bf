"""The statistics that Envoy is told to keep, as both its configuration and their reader know them."""

PREFIX = "traffic"
REQUESTS = "requests"
ERRORS = "errors"
NGINX_REQUESTS = "nginx_requests"
NGINX_RESPONSES = "nginx_responses"

# Each tag costs a request more than its text does, so `REQUESTS` has one, which joins these.
JOINED_TAG, JOINED_PARTS, SEPARATOR = "series", ("status", "route", "source", "cluster"), "\t"

# Envoy cannot forget a series while it flushes only when asked, so those of deleted routes count too.
MAX_SERIES = 50_000
BUCKET_MILLISECONDS = (5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000)

# The status port tells the companion in this header where Envoy's admin interface is.
ADMIN_HEADER = "x-pygress-admin"
# Envoy's own page of metrics, without these.
OTHER_STATISTICS = rf"/stats/prometheus?usedonly&filter=^{PREFIX}%5C.&invert_filter"
