"""Envoy's configuration in the JSON form that an EnvoyFilter holds."""

from pygress import xds
from pygress.outputs.istio.objects import Json
from pygress.proto.envoy import Fields, encode, type_url

CONFIGS = "typed_per_filter_config"


def as_json(message: str, fields: Fields) -> Json:
    """`fields` are the Envoy renderer's, whose extensions are already packed."""
    document = xds.to_dict(xds.Resource(type_url(message), "-", encode(message, fields)), redact=False)
    del document["@type"]
    return dict(_sorted(document))


def http_type(name: str) -> str:
    return f"type.googleapis.com/envoy.extensions.filters.http.{name}"


def _sorted(value: Json) -> Json:
    """Protobuf lists a map's entries in an order that differs between processes."""
    return {key: _sorted_item(item) for key, item in sorted(value.items())}


def _sorted_item(item: object) -> object:
    if isinstance(item, list):
        return list(map(_sorted_item, item))
    return _sorted(item) if isinstance(item, dict) else item
