"""key-rate-limit and cluster-key-rate-limit."""

from collections.abc import Callable
from functools import partial

from msgspec import structs

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations.kinds import address_range, header_name, line
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import (
    PluginReading,
    entries,
    number,
    only_key,
    required,
    status,
)
from pygress.model import regex
from pygress.model.credentials import Carrier, Rejection, RequestField
from pygress.model.quotas import Allowance, Caller, Quota, Quotas
from pygress.model.text import Sensitive
from pygress.objects.fields import Fields, Malformed

_Narrowing = Callable[[Allowance, str], Allowance]

_MOST_RULE_ITEMS = 10
_PERIODS = {"query_per_second": 1, "query_per_minute": 60, "query_per_hour": 3600, "query_per_day": 86400}
_CARRIERS = {"header": Carrier.HEADER, "param": Carrier.PARAMETER, "cookie": Carrier.COOKIE}
_SOURCES = (
    *(f"limit_by_{each}{source}" for each in ("", "per_") for source in (*_CARRIERS, "consumer")),
    "limit_by_per_ip",
)


def key_rate_limit(config: Fields, reading: PluginReading) -> Effects:
    """Each rule counts for itself."""
    name = f"{reading.ref} {'.'.join(map(str, config.path))}"
    pattern = Quota(name, Caller.ANYONE, (), shows_remaining=False, exceeded=Rejection(429, "rate_limited"))
    return Effects((Quotas((_quota(config, ("limit_by_header", "limit_by_param"), pattern, reading),)),))


def cluster_key_rate_limit(config: Fields, reading: PluginReading) -> Effects:
    answer_keys = ("rejected_code", "rejected_msg", "show_limit_quota_header")
    reading.known(config, "rule_name", "redis", "global_threshold", "rule_items", *answer_keys)
    if not reading.lookup.options.has_redis:
        problem = "is not used, and without --redis each proxy counts alone"
        reading.note((*config.path, "redis"), problem, Effect.SERVED, Code.LIMIT_NOT_SHARED)
    pattern = Quota(
        f"{reading.ref} {required(config, 'rule_name', line)}",
        Caller.ANYONE,
        (),
        shared=True,
        shows_remaining=config.flag("show_limit_quota_header"),
        exceeded=Rejection(
            status(config, "rejected_code", 429), config.text("rejected_msg") or "Too many requests"
        ),
    )
    quotas = []
    if threshold := config.child("global_threshold"):
        reading.known(threshold, *_PERIODS)
        quotas.append(structs.replace(pattern, allowances=(_amount(threshold),)))
    for index, item in enumerate(entries(config, "rule_items", _MOST_RULE_ITEMS)):
        quotas.append(
            _quota(item, _SOURCES, structs.replace(pattern, name=f"{pattern.name} {index}"), reading)
        )
    if not quotas:
        raise Malformed(config.path, "needs global_threshold or rule_items")
    return Effects((Quotas(tuple(quotas)),))


def _quota(item: Fields, sources: tuple[str, ...], pattern: Quota, reading: PluginReading) -> Quota:
    reading.known(item, *sources, "limit_keys")
    key = only_key(item, *sources)
    kind = key.rpartition("_")[2]
    narrowed: _Narrowing = _in_network if kind == "ip" else _fitting if "_per_" in key else _equal_to
    allowances = []
    for entry in entries(item, "limit_keys"):
        reading.known(entry, "key", *_PERIODS)
        allowances.append(required(entry, "key", partial(narrowed, _amount(entry))))
    if not allowances:
        raise Malformed((*item.path, "limit_keys"), "is required")
    by = Caller.CONSUMER if kind == "consumer" else required(item, key, partial(_source, kind))
    return structs.replace(pattern, by=by, allowances=tuple(allowances))


def _source(kind: str, text: str) -> Caller | RequestField:
    if kind != "ip":
        return RequestField(_CARRIERS[kind], header_name(text) if kind == "header" else line(text))
    if text == "from-remote-addr":
        return Caller.ADDRESS
    if not text.startswith("from-header-"):
        raise ValueError("must be from-remote-addr or from-header-NAME")
    return RequestField(Carrier.HEADER, header_name(text.removeprefix("from-header-")))


def _amount(entry: Fields) -> Allowance:
    key = only_key(entry, *_PERIODS)
    return Allowance(number(entry, key, 1, 1), _PERIODS[key])


def _equal_to(allowance: Allowance, key: str) -> Allowance:
    return structs.replace(allowance, equal_to=Sensitive(key.encode()))


def _fitting(allowance: Allowance, key: str) -> Allowance:
    if key != "*" and not key.startswith("regexp:"):
        raise ValueError("must be * or start with regexp:")
    return allowance if key == "*" else structs.replace(allowance, pattern=regex.check(key[len("regexp:") :]))


def _in_network(allowance: Allowance, key: str) -> Allowance:
    return structs.replace(allowance, network=address_range(key))
