"""Encodes responses by joining bytes. A body is never parsed, and all clients share its header."""

from functools import lru_cache

from pygress.proto.wire import field_head, varint
from pygress.xds import type_urls
from pygress.xds.protocol.values import Response
from pygress.xds.resource import Resource

WRAPPER = type_urls.PREFIX + "envoy.service.discovery.v3.Resource"

# Field numbers. Both kinds of response share the first four.
_VERSION, _RESOURCES, _TYPE_URL, _NONCE, _REMOVED = 1, 2, 4, 5, 6
_ENTRY_VERSION, _ENTRY_BODY, _ENTRY_NAME, _ENTRY_ALIAS, _ENTRY_TTL = 1, 2, 3, 4, 6
_ANY_TYPE_URL, _ANY_VALUE = 1, 2
_CLUSTER_NAME = 1
_SECONDS_TAG, _NANOS_TAG = b"\x08", b"\x10"


def encode_delta(response: Response) -> bytes:
    parts = [_envelope(response)]
    for resource in response.resources:
        parts += resource.delta_header or _delta_header(resource), resource.body
    parts += (_field(_RESOURCES, _labels(resource)) for resource in response.heartbeats)
    parts += (
        _field(_RESOURCES, _text(_ENTRY_NAME, alias) + _text(_ENTRY_ALIAS, alias))
        for alias in response.unknown_aliases
    )
    parts += (_text(_REMOVED, name) for name in response.removed)
    return b"".join(parts)


def encode_sotw(response: Response) -> bytes:
    parts = [_envelope(response)]
    for resource in response.resources:
        if resource.ttl is not None and response.with_ttl:
            parts += _wrapped_header(resource), resource.body
        else:
            parts += resource.sotw_header or _sotw_header(resource), resource.body
    return b"".join(parts)


def empty_assignment(name: str) -> Resource:
    return Resource(type_urls.ENDPOINTS, name, _text(_CLUSTER_NAME, name))


def _envelope(response: Response) -> bytes:
    return (
        _text(_VERSION, response.version)
        + _type_url(_TYPE_URL, response.type_url)
        + _text(_NONCE, response.nonce)
    )


def _delta_header(resource: Resource) -> bytes:
    size, entry = len(resource.body), _entry(resource)
    return resource.keep_header(field_head(_RESOURCES, len(entry) + size) + entry, delta=True)


def _sotw_header(resource: Resource) -> bytes:
    return resource.keep_header(_field(_RESOURCES, _packed(resource), len(resource.body)), delta=False)


def _wrapped_header(resource: Resource) -> bytes:
    size = len(resource.body)
    return _field(
        _RESOURCES, _type_url(_ANY_TYPE_URL, WRAPPER) + _field(_ANY_VALUE, _entry(resource), size), size
    )


def _entry(resource: Resource) -> bytes:
    return _labels(resource) + _body_head(resource.body_type_url or resource.type_url, len(resource.body))


@lru_cache(maxsize=1024)
def _body_head(type_url: str, size: int) -> bytes:
    return _field(_ENTRY_BODY, _any_head(type_url, size), size)


def _packed(resource: Resource) -> bytes:
    return _any_head(resource.body_type_url or resource.type_url, len(resource.body))


def _any_head(type_url: str, size: int) -> bytes:
    return _type_url(_ANY_TYPE_URL, type_url) + field_head(_ANY_VALUE, size)


def _labels(resource: Resource) -> bytes:
    labels = _text(_ENTRY_NAME, resource.name) + _text(_ENTRY_VERSION, resource.version)
    if resource.aliases or resource.type_url == type_urls.VIRTUAL_HOST:
        aliases = dict.fromkeys((resource.name, *resource.aliases))
        labels += b"".join(_text(_ENTRY_ALIAS, alias) for alias in aliases)
    if resource.ttl is not None:
        seconds, nanos = divmod(round(resource.ttl * 1e9), 10**9)
        labels += _field(_ENTRY_TTL, _SECONDS_TAG + varint(seconds) + _NANOS_TAG + varint(nanos))
    return labels


def _text(number: int, text: str) -> bytes:
    encoded = text.encode()
    return field_head(number, len(encoded)) + encoded


_type_url = lru_cache(maxsize=128)(_text)


def _field(number: int, start: bytes, still_to_come: int = 0) -> bytes:
    """A length-delimited field, of which the caller appends the last `still_to_come` bytes."""
    return field_head(number, len(start) + still_to_come) + start
