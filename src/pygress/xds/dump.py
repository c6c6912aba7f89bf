"""Resources as JSON, with or without their secrets."""

import re
from typing import Any

from google.protobuf import json_format

from pygress.proto import discovery
from pygress.xds.resource import Resource

REDACTED = "[redacted]"

_TYPED_STRUCTS = ("xds.type.v3.TypedStruct", "udpa.type.v1.TypedStruct")
_STRUCT = "google.protobuf.Struct"
_FREE_FORM = (_STRUCT, "google.protobuf.Value", "google.protobuf.ListValue")
# Where there is no schema to mark a field as sensitive, its name has to do.
_SECRET_NAME = re.compile(r"secret.*|.*(secret|password|token|private_?key|api_?key)", re.IGNORECASE)
# Envoy's API does not mark these, but they are where a plugin or the JWT filter is given its keys.
_UNMARKED = frozenset(
    f"envoy.extensions.{name}"
    for name in (
        *("wasm.v3.PluginConfig.configuration", "wasm.v3.VmConfig.configuration"),
        *("wasm.v3.EnvironmentVariables.key_values", "filters.http.jwt_authn.v3.JwtProvider.local_jwks"),
    )
)


def to_dict(resource: Resource, *, redact: bool = True) -> dict[str, Any]:
    """The resource as proto3 JSON, with `@type` and the field names of the .proto files.

    Redaction covers, at any depth, the fields that Envoy's API marks as sensitive, a Wasm plugin's settings,
    Struct members named like secrets, and the contents of unknown types. Without redaction an unknown type
    raises ValueError.
    """
    type_url = resource.body_type_url or resource.type_url
    message = discovery.unpack(type_url, resource.body)
    if message is None:
        if redact:
            return {"@type": type_url, "name": resource.name}
        raise ValueError(f"{resource.name!r} cannot be read as {type_url}")
    if redact:
        _redact(message)
    try:
        fields = json_format.MessageToDict(message, preserving_proto_field_name=True, descriptor_pool=_POOL)
    except (TypeError, json_format.Error) as error:
        raise ValueError(f"{resource.name!r} cannot be written as JSON: {error}") from error
    return {"@type": type_url, **_with_sorted_maps(fields, message.DESCRIPTOR)}


def redacted_body(resource: Resource) -> bytes:
    message = discovery.unpack(resource.body_type_url or resource.type_url, resource.body)
    if message is None:
        return b""
    message.DiscardUnknownFields()
    _redact(message)
    return bytes(message.SerializeToString(deterministic=True))


class _ImportingPool:
    """Stands in for a descriptor pool, and imports generated code when JSON output meets a new type."""

    def FindMessageTypeByName(self, name: str) -> Any:
        if (kind := discovery.message_class(name)) is None:
            raise KeyError(name)
        return kind.DESCRIPTOR


_POOL: Any = _ImportingPool()


def _with_sorted_maps(value: Any, descriptor: Any) -> Any:
    """Protobuf walks a map in another order in each process. A descriptor of None is free-form JSON."""
    if isinstance(value, list):
        return [_with_sorted_maps(item, descriptor) for item in value]
    if not isinstance(value, dict):
        return value
    if descriptor and descriptor.full_name == discovery.ANY and "@type" in value:
        descriptor = _POOL.FindMessageTypeByName(value["@type"])
    if descriptor is None or descriptor.full_name in _FREE_FORM:
        return {key: _with_sorted_maps(value[key], None) for key in sorted(value)}
    if descriptor.GetOptions().map_entry:
        member = descriptor.fields_by_name["value"].message_type
        return {key: _with_sorted_maps(value[key], member) for key in sorted(value)}
    fields = descriptor.fields_by_name
    return {
        name: _with_sorted_maps(item, fields[name].message_type) if name in fields else item
        for name, item in value.items()
    }


def _redact(message: Any, secret: bool = False) -> None:
    kind = message.DESCRIPTOR.full_name
    if kind == discovery.ANY:
        _redact_packed(message, secret)
    elif kind == _STRUCT:
        for name, value in message.fields.items():
            _redact(value, secret or bool(_SECRET_NAME.fullmatch(name)))
    elif kind in _TYPED_STRUCTS:
        if schema := discovery.message_class(message.type_url):
            _redact_struct(message.value, schema.DESCRIPTOR)
        _redact(message.value, secret)
    else:
        for field, value in message.ListFields():
            hide = secret or _is_sensitive(field)
            if children := discovery.messages_in(field, value):
                for child in children:
                    _redact(child, hide)
            elif hide:
                _hide(message, field)


def _is_sensitive(field: Any) -> bool:
    return field.full_name in _UNMARKED or discovery.is_sensitive(field)


def _redact_packed(packed: Any, secret: bool) -> None:
    inner = discovery.unpack(packed.type_url, packed.value)
    if inner is None:
        placeholder: Any = discovery.message_class(_TYPED_STRUCTS[0])
        packed.Pack(placeholder(type_url=packed.type_url))
        return
    inner.DiscardUnknownFields()
    _redact(inner, secret)
    packed.value = inner.SerializeToString(deterministic=True)


def _redact_struct(struct: Any, descriptor: Any) -> None:
    """Hide what is sensitive in a message that is spelt out as a Struct."""
    for name, value in struct.fields.items():
        field = descriptor.fields_by_name.get(name) or descriptor.fields_by_camelcase_name.get(name)
        if field and _is_sensitive(field):
            _redact(value, secret=True)
        elif field and field.message_type:
            for item in value.list_value.values or [value]:
                _redact_struct(item.struct_value, field.message_type)


def _hide(message: Any, field: Any) -> None:
    if field.is_repeated or field.type not in (field.TYPE_STRING, field.TYPE_BYTES):
        message.ClearField(field.name)
    elif field.name != "filename":
        setattr(message, field.name, REDACTED if field.type == field.TYPE_STRING else REDACTED.encode())
