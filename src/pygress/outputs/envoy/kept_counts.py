"""A second count of every rate limit, which outlives the route table.

Envoy refills a virtual host's buckets whenever its table changes. These belong to filters whose settings
never change: all have one size and one of a few refill times, and a route's rate is the price of a request.
Each filter chain has its own, so the host's buckets stay as well. They come first, and this counts only
what they admit, so it never refuses a request that is within the limit.
"""

from collections.abc import Iterator

from pygress.model.guards import ClientRateLimit, Rate, SharedRateLimit
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.policies import limits
from pygress.outputs.envoy.wire import digest, named
from pygress.proto.envoy import Fields, encode, typed
from pygress.xds import EXTENSION_CONFIG, Resource

_TOKENS = 10**9  # the highest price that Envoy accepts
_SIZE = _TOKENS + _TOKENS // 1000  # with room for its rounding
_REFILL_SECONDS = (1, 2, 3, 5, 10, 30, 60, 120, 180, 300, 600, 1800, 3600, 86400)
_SLOTS = ("0", "1")  # for a route's rates


def keep_counts(host: str, draft: Draft) -> None:
    if (limit := draft.route.policy(ClientRateLimit)) and limit.status in filters.KEPT_CLIENT_LIMITS:
        _price(draft, filters.KEPT_CLIENT_LIMITS[limit.status], (host, limit.bucket), limit.rates)
    if shared := draft.route.policy(SharedRateLimit):
        _price(draft, filters.KEPT_SHARED_LIMIT, (host, shared.bucket), (shared.rate,))


def filter_resources() -> Iterator[Resource]:
    for status, name in filters.KEPT_CLIENT_LIMITS.items():
        yield _resource(name, limits.rate_limit_config(name, status, False), *limits.by_client(True))
    name = filters.KEPT_SHARED_LIMIT
    yield _resource(name, limits.rate_limit_config(name, 429, True), [], [])


def _price(draft: Draft, name: str, owner: tuple[str, str], rates: tuple[Rate, ...]) -> None:
    """A refill time that is rounded up keeps the rate, and allows a larger burst."""
    for slot, rate in zip(_SLOTS, rates, strict=False):
        seconds = next((s for s in _REFILL_SECONDS if s * rate.requests >= rate.burst * rate.seconds), None)
        if seconds and (price := _TOKENS * rate.seconds // (rate.requests * seconds)):
            members = {"refill": str(seconds), "bucket": digest((owner, rate)), "price": str(price)}
            draft.metadata.setdefault(name, {}).update({key + slot: text for key, text in members.items()})
            draft.filter_configs[name] = filters.switched_on()


def _resource(name: str, config: Fields, actions: list[Fields], entries: list[dict[str, str]]) -> Resource:
    def from_route(key: str, slot: str) -> Fields:
        place = {"key": name, "path": [{"key": key + slot}]}
        return {"metadata": {"descriptor_key": key, "metadata_key": place, "source": "ROUTE_ENTRY"}}

    rules = [
        {
            "actions": [from_route("refill", slot), from_route("bucket", slot), *actions],
            "hits_addend": {"format": f"%METADATA(ROUTE:{name}:price{slot})%"},
        }
        for slot in _SLOTS
    ]
    descriptors = [
        {
            "entries": [{"key": "refill", "value": str(seconds)}, {"key": "bucket"}, *entries],
            "token_bucket": limits.token_bucket(Rate(_TOKENS, seconds, _SIZE)),
        }
        for seconds in _REFILL_SECONDS
    ]
    settings = typed(filters.RATE_LIMIT, config | {"rate_limits": rules, "descriptors": descriptors})
    body = encode("envoy.config.core.v3.extension.TypedExtensionConfig", named(name, settings))
    return Resource(EXTENSION_CONFIG, name, body)
