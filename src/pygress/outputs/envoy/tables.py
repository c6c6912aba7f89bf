"""Route tables: a join of their hosts' bytes, and what those share."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from pygress.model.gateway import INGRESS_TABLE
from pygress.model.settings import Forwarding
from pygress.outputs.envoy import bodies, filters, hosts, hsts, scopes, stock_routes
from pygress.outputs.envoy.hosts import RenderedHost
from pygress.outputs.envoy.policies import resilience
from pygress.outputs.envoy.wire import header_value, wrapped
from pygress.proto.envoy import encode
from pygress.proto.wire import framed, unframed
from pygress.xds import ROUTE_CONFIGURATION, Resource

_TABLE = "envoy.config.route.v3.route.RouteConfiguration"
_CLIENT = "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
_MAX_BODY_BYTES = 1 << 20


def route_table(table: str, name: str, members: Iterable[RenderedHost], forwarding: Forwarding) -> Resource:
    members = tuple(members)
    rules = Counter(host.body_rule for host in members if host.body_rule)
    shared_rule = rules.most_common(1)[0][0] if rules else bodies.DEFAULT_RULE
    values = Counter(host.hsts for host in members if host.hsts is not None)
    # A host can replace the table's header, but not do without it.
    shared_hsts = values.most_common(1)[0][0] if values and "" not in values else ""
    parts = [
        _table_head(table, name, forwarding, any(host.asks_if_repeatable for host in members)),
        _filter_configs(_TABLE, shared_rule if shared_rule != bodies.DEFAULT_RULE else None, shared_hsts),
    ]
    for host in members:
        rule = host.body_rule if host.body_rule != shared_rule else None
        own = _filter_configs(hosts.MESSAGE, rule, host.hsts if host.hsts != shared_hsts else None)
        parts.append(framed(hosts.FIELD, unframed(host.body) + own) if own else host.body)
    clusters = tuple(dict.fromkeys(key for host in members for key in host.clusters))
    return Resource(ROUTE_CONFIGURATION, name, b"".join(parts), clusters)


def cleaner_table() -> Resource:
    cleaner = hosts.stock_host(stock_routes.cleaner(True))
    return route_table(INGRESS_TABLE, scopes.CLEANER_TABLE, [cleaner], Forwarding())


@lru_cache(maxsize=256)
def _filter_configs(message: str, rule: bodies.BodyRule | None, hsts_value: str | None) -> bytes:
    configs = {filters.BODY: bodies.route_config(rule)} if rule else {}
    configs |= {filters.HSTS: hsts.host_config(hsts_value)} if hsts_value else {}
    return encode(message, {"typed_per_filter_config": configs})


@lru_cache(maxsize=2 * scopes.COUNT)
def _table_head(table: str, name: str, forwarding: Forwarding, tells_repeatable: bool) -> bytes:
    removed = [*scopes.key_headers(table), "x-envoy-external-address", "proxy"]
    added = [header_value(*header) for header in _forwarding_headers(forwarding).items()]
    fields = {
        "name": name,
        "ignore_port_in_host_matching": True,
        "most_specific_header_mutations_wins": True,
        "max_direct_response_body_size_bytes": wrapped(_MAX_BODY_BYTES),
        "request_headers_to_remove": [*removed, "x-original-forwarded-for", "x-original-forwarded-host"],
        "request_headers_to_add": added + [resilience.MORE_CASES] * tells_repeatable,
        "response_headers_to_remove": ["server"],
    }
    return encode(_TABLE, fields)


def _forwarding_headers(forwarding: Forwarding) -> dict[str, str]:
    believes = forwarding.trusts_scheme_and_host
    headers = {
        "x-original-forwarded-for": "%REQ(x-forwarded-for)%",
        "x-original-forwarded-host": "%REQ(x-forwarded-host)%",
        "x-real-ip": _CLIENT,
        "x-forwarded-for": _CLIENT,
        "x-forwarded-host": "%REQ(x-forwarded-host?:authority)%" if believes else "%REQ(:authority)%",
        "x-forwarded-scheme": "%REQ(x-forwarded-proto)%",
        "x-scheme": "%REQ(x-forwarded-proto)%",
    }
    if believes and forwarding.keeps_chain:
        del headers["x-forwarded-for"]  # the connection manager has appended the peer
    return headers
