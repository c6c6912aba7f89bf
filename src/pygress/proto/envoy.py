"""Envoy's messages by name, from plain dicts. A module is imported when a message of it is first needed."""

import importlib
from functools import cache
from typing import Any

Fields = dict[str, Any]

_TYPE_PREFIX = "type.googleapis.com/"


@cache
def _message_class(name: str) -> tuple[Any, str]:
    """`name` is the generated module without `_pb2`, a dot, and the message."""
    module, _, message = name.rpartition(".")
    message_class = getattr(importlib.import_module(f"{module}_pb2"), message)
    return message_class, _TYPE_PREFIX + message_class.DESCRIPTOR.full_name


def encode(name: str, fields: Fields) -> bytes:
    """Equal fields give equal bytes, which versions rely on."""
    return bytes(_message_class(name)[0](**fields).SerializeToString(deterministic=True))


def type_url(name: str) -> str:
    return _message_class(name)[1]


def typed(name: str, fields: Fields | None = None) -> Fields:
    """The fields of an Any."""
    return {"type_url": type_url(name), "value": encode(name, fields or {})}


def typed_struct(full_name: str, fields: Fields) -> Fields:
    """An Any for a message that is newer than the generated code. Its fields are in JSON form."""
    return typed(
        "xds.type.v3.typed_struct.TypedStruct",
        {"type_url": _TYPE_PREFIX + full_name, "value": struct(fields)},
    )


def struct(members: Fields) -> object:
    """A Struct, for the places where a plain dict is not taken for one."""
    message = _message_class("google.protobuf.struct.Struct")[0]()
    message.update(members)
    return message
