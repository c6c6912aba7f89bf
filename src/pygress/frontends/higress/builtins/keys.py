"""key-auth and basic-auth."""

import base64
import re
from collections.abc import Callable

from pygress.frontends.annotations.kinds import header_name, line
from pygress.frontends.higress.builtins.reading import (
    CONSUMER_HEADER,
    PluginReading,
    each_of,
    entries,
    only_key,
    parsed,
    required,
)
from pygress.model.credentials import ApiKeys, Carrier, Consumer, Rejection, RequestField
from pygress.model.text import Sensitive
from pygress.objects.fields import Fields, Malformed

MOST_CONSUMERS = 10_000

_COMMON_KEYS = ("consumers", "credentials", "realm", "global_auth", "allow")
_PLACE_KEYS = ("keys", "in_header", "in_query")
_BASIC = RequestField(Carrier.HEADER, "authorization", "Basic ")


def key_auth(config: Fields, reading: PluginReading) -> ApiKeys:
    reading.known(config, *_COMMON_KEYS, *_PLACE_KEYS)
    usual = _places(config, config, reading)

    def own_places(consumer: Fields) -> tuple[RequestField, ...]:
        own = _places(consumer, config, reading)
        if not (own or usual):
            raise Malformed((*config.path, "keys"), "is required, with in_header or in_query")
        return () if own == usual else own

    consumers = _consumers(config, line, own_places, reading, _PLACE_KEYS)
    refuse = _refusing(config, "Key")
    missing = invalid = refuse(401, "Invalid API key")
    forbidden, ambiguous = refuse(403, "Unauthorized consumer"), None
    if reading.built_in.is_go:
        missing = refuse(401, "No Key Authentication information found.")
        invalid = forbidden = refuse(403, "Unauthorized consumer.")
        ambiguous = refuse(401, "Multi Key Authentication information found.")
    return ApiKeys(consumers, usual, None, CONSUMER_HEADER, True, missing, invalid, forbidden, ambiguous)


def basic_auth(config: Fields, reading: PluginReading) -> ApiKeys:
    reading.known(config, *_COMMON_KEYS, "encrypted")
    if config.flag("encrypted"):
        raise Malformed(
            (*config.path, "encrypted"), "is unsupported; the annotation auth-secret takes hashes"
        )
    refuse = _refusing(config, "Basic")
    return ApiKeys(
        _consumers(config, _encoded, lambda _: (), reading),
        (_BASIC,),
        consumer_header=CONSUMER_HEADER,
        forwards_key=True,
        missing=refuse(401, "No Basic Authentication information found."),
        invalid=refuse(401, "Invalid username and/or password."),
        forbidden=refuse(403, "Unauthorized consumer."),
    )


def _consumers(
    config: Fields,
    as_sent: Callable[[str], str],
    places_of: Callable[[Fields], tuple[RequestField, ...]],
    reading: PluginReading,
    more_keys: tuple[str, ...] = (),
) -> tuple[Consumer, ...]:
    """A bare list of `credentials` is one consumer without a name."""
    seen: set[str] = set()

    def unique(text: str) -> Sensitive:
        if (key := as_sent(text)) in seen:
            raise ValueError("is given twice")
        seen.add(key)
        return Sensitive(key.encode())

    _check_quoting(config)
    if config.raw.get("credentials"):
        only_key(config, "consumers", "credentials")
        return (Consumer("", each_of(config, "credentials", unique, MOST_CONSUMERS), places_of(config)),)
    if config.raw.get("consumers") is None:
        raise Malformed((*config.path, "consumers"), "is required")
    consumers = []
    for entry in entries(config, "consumers", MOST_CONSUMERS):
        reading.known(entry, "name", "credential", "credentials", *more_keys)
        _check_quoting(entry)
        if only_key(entry, "credential", "credentials") == "credential":
            keys: tuple[Sensitive, ...] = (required(entry, "credential", unique),)
        else:
            keys = each_of(entry, "credentials", unique)
        consumers.append(Consumer(required(entry, "name", line), keys, places_of(entry)))
    return tuple(consumers)


def _check_quoting(holder: Fields) -> None:
    """YAML has made 12.5 of `12.50`, and true of `yes`."""
    for key in ("credential", "credentials"):
        written = holder.raw.get(key)
        if any(
            isinstance(each, float | bool) for each in (written if isinstance(written, list) else [written])
        ):
            raise Malformed((*holder.path, key), "must be in quotes")


def _places(own: Fields, config: Fields, reading: PluginReading) -> tuple[RequestField, ...]:
    is_go = reading.built_in.is_go
    in_header, in_query = (own.flag(key, config.flag(key, not is_go)) for key in ("in_header", "in_query"))
    holder = own if own.raw.get("keys") else config

    def places(name: str) -> list[RequestField]:
        header = [RequestField(Carrier.HEADER, header_name(name))] if in_header else []
        return header + [RequestField(Carrier.PARAMETER, line(name))] * (
            in_query and not (is_go and in_header)
        )

    if holder.raw.get("keys") and not (in_header or in_query):
        raise Malformed(own.path, "needs in_header or in_query")
    return tuple(dict.fromkeys(place for each in each_of(holder, "keys", places) for place in each))


def _encoded(credential: str) -> str:
    if ":" in credential:
        return base64.b64encode(credential.encode()).decode()
    if re.fullmatch(r"[A-Za-z0-9+/]{4,}=*", credential) and len(credential) % 4 == 0:
        return credential
    raise ValueError("must be user:password, or that in base64")


def _refusing(config: Fields, scheme: str) -> Callable[[int, str], Rejection]:
    challenge = (("www-authenticate", f"{scheme} realm={parsed(config, 'realm', line) or 'MSE Gateway'}"),)
    return lambda status, why: Rejection(status, f"Request denied by {scheme} Auth check. {why}", challenge)
