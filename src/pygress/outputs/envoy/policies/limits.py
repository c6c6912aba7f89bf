from collections.abc import Iterable

from pygress.model.guards import ClientRateLimit, IpAccess, Rate, SharedRateLimit
from pygress.model.policies import Bandwidth
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.policies import addresses
from pygress.outputs.envoy.wire import ALWAYS, digest, duration, header_value, wrapped
from pygress.proto.envoy import Fields, typed

MAX_CLIENTS = 20_000  # for each bucket; the least recently seen is forgotten

_EXEMPTION = "limit_"


def client_rate_limit(limit: ClientRateLimit, draft: Draft) -> None:
    if limit.exempt:
        draft.filter_configs[filters.LIMIT_EXEMPTION] = addresses.shadow_check(
            IpAccess(limit.exempt), _EXEMPTION
        )
    actions, entries = by_client(bool(limit.exempt))
    for rate in limit.rates:
        _add_bucket(draft, filters.CLIENT_LIMIT, limit.status, (limit.bucket, rate), actions, entries)


def by_client(with_exemption: bool) -> tuple[list[Fields], list[dict[str, str]]]:
    """The actions that describe a request's client, and the entries of a bucket for each."""
    actions: list[Fields] = [{"remote_address": {}}]
    entries = [{"key": "remote_address"}]
    if with_exemption:
        key = {"key": addresses.RESULT_NAMESPACE, "path": [{"key": addresses.result_key(_EXEMPTION)}]}
        actions.append(
            {"metadata": {"descriptor_key": "exemption", "metadata_key": key, "default_value": "denied"}}
        )
        entries.append({"key": "exemption", "value": "denied"})
    return actions, entries


def shared_rate_limit(limit: SharedRateLimit, draft: Draft) -> None:
    _add_bucket(draft, filters.SHARED_LIMIT, 429, (limit.bucket, limit.rate), [], [])


def host_rate_limits(limits: Iterable[tuple[str, int, Fields]]) -> Fields:
    """Buckets belong to the virtual host, since one rule becomes several routes that must share them."""
    configs: dict[str, Fields] = {}
    for name, status, additions in limits:
        config = configs.setdefault(name, rate_limit_config(name, status, name == filters.SHARED_LIMIT))
        for member, item in additions.items():
            if item not in config.setdefault(member, []):
                config[member].append(item)
    return {name: typed(filters.RATE_LIMIT, config) for name, config in configs.items()}


def bandwidth(limit: Bandwidth, draft: Draft) -> None:
    fields = {
        "stat_prefix": "bandwidth",
        "enable_mode": "RESPONSE",
        "limit_kbps": wrapped(limit.kibibytes_per_second),
    }
    draft.filter_configs[filters.BANDWIDTH] = typed(filters.BANDWIDTH_LIMIT, fields)


def _add_bucket(
    draft: Draft,
    name: str,
    status: int,
    bucket: tuple[str, Rate],
    actions: list[Fields],
    entries: list[dict[str, str]],
) -> None:
    """The route names its bucket in metadata. Buckets of one shape share a slot there, and one rule."""
    key, rate = digest(bucket), bucket[1]
    slot = f"{rate.seconds}s/{len(entries)}"
    draft.metadata.setdefault(name, {})[slot] = key
    source = {"metadata_key": {"key": name, "path": [{"key": slot}]}, "source": "ROUTE_ENTRY"}
    rule = {"actions": [{"metadata": {"descriptor_key": slot, **source}}, *actions]}
    descriptor = {"entries": [{"key": slot, "value": key}, *entries], "token_bucket": token_bucket(rate)}
    draft.rate_limits.append((name, status, {"rate_limits": rule, "descriptors": descriptor}))


def token_bucket(rate: Rate) -> Fields:
    return {
        "max_tokens": rate.burst,
        "tokens_per_fill": wrapped(rate.requests),
        "fill_interval": duration(rate.seconds),
    }


def rate_limit_config(name: str, status: int, is_shared: bool) -> Fields:
    marks = [header_value("x-local-rate-limit", "true")] if is_shared else []
    return {
        "stat_prefix": name.removeprefix("pygress."),
        "status": {"code": status},
        "filter_enabled": ALWAYS,
        "filter_enforced": ALWAYS,
        "token_bucket": token_bucket(Rate(2**31, 1, 2**31)),  # required, for requests without a descriptor
        "always_consume_default_token_bucket": wrapped(False),
        "max_dynamic_descriptors": wrapped(MAX_CLIENTS),
        "response_headers_to_add": marks,
    }
