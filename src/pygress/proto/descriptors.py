"""A descriptor set, written anew with only what decides the JSON and wire forms of some services.

Envoy's protobuf library checks more than Python's. Leaving out options, extensions and reserved ranges
removes most of what it could object to, and the rest is checked here.
"""

import re
from collections.abc import Iterable, Iterator

from google.api import annotations_pb2
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    ServiceDescriptorProto,
)

MAX_NESTING = 20

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
_NOT_MAP_KEYS = {
    FieldDescriptorProto.TYPE_FLOAT,
    FieldDescriptorProto.TYPE_DOUBLE,
    FieldDescriptorProto.TYPE_BYTES,
    FieldDescriptorProto.TYPE_MESSAGE,
    FieldDescriptorProto.TYPE_GROUP,
    FieldDescriptorProto.TYPE_ENUM,
}
# Any other message may turn up inside a `google.protobuf.Any`, or among the details of an error.
_ONLY_FOR_OPTIONS = ("google/protobuf/descriptor.proto", "google/api/http.proto")

_Type = DescriptorProto | EnumDescriptorProto
_Known = dict[str, tuple[FileDescriptorProto, _Type]]


def essential_files(given: FileDescriptorSet, services: tuple[str, ...]) -> list[FileDescriptorProto]:
    """Raises ValueError with words that follow the set's name."""
    files: dict[str, FileDescriptorProto] = {}
    known: _Known = {}
    for original in given.file:
        if original.name not in files:  # sets may be concatenated
            file = files[original.name] = _file(original, services)
            known |= {name: (file, definition) for name, definition in _types(file)}
            _link(file, known)
    offered = {_qualified(file, service.name) for file in files.values() for service in file.service}
    for name in services:
        if name not in offered:
            raise ValueError(f"has no service {name!r:.200}")
    imported = {name for file in files.values() for name in file.dependency}
    return [
        file
        for file in files.values()
        if file.name in imported or file.service or (file.message_type and file.name not in _ONLY_FOR_OPTIONS)
    ]


def _qualified(file: FileDescriptorProto, name: str) -> str:
    return f"{file.package}.{name}" if file.package else name


def _require(holds: object, name: object, flaw: str) -> None:
    if not holds:
        raise ValueError(f"defines {name!r:.200} {flaw}")


def _name(name: str) -> str:
    _require(isinstance(name, str) and _NAME.fullmatch(name), name, "with an invalid name")
    return name


def _distinct(names: Iterable[object]) -> bool:
    listed = list(names)
    return len(listed) == len(set(listed))


def _file(given: FileDescriptorProto, services: tuple[str, ...]) -> FileDescriptorProto:
    name, package = given.name, given.package
    _require(isinstance(name, str) and name and name.isprintable(), name, "with an invalid name")
    _require(given.syntax in ("", "proto2", "proto3"), name, "in a syntax other than proto2 and proto3")
    _require(isinstance(package, str) and len(package) < 200, name, "with an invalid package")
    file = FileDescriptorProto(name=name, syntax=given.syntax or "proto2")
    if package:
        file.package = ".".join(map(_name, package.split(".")))
    file.message_type.extend(_message(message, 1) for message in given.message_type)
    file.enum_type.extend(map(_enum, given.enum_type))
    file.service.extend(_service(one) for one in given.service if _qualified(file, one.name) in services)
    return file


def _service(given: ServiceDescriptorProto) -> ServiceDescriptorProto:
    service = ServiceDescriptorProto(name=_name(given.name))
    _require(_distinct(method.name for method in given.method), given.name, "with a method twice")
    for method in given.method:
        copy = service.method.add(
            name=_name(method.name),
            input_type=method.input_type,
            output_type=method.output_type,
            client_streaming=method.client_streaming,
            server_streaming=method.server_streaming,
        )
        if method.options.HasExtension(annotations_pb2.http):
            copy.options.Extensions[annotations_pb2.http].CopyFrom(
                method.options.Extensions[annotations_pb2.http]
            )
    return service


def _enum(given: EnumDescriptorProto) -> EnumDescriptorProto:
    enum = EnumDescriptorProto(name=_name(given.name))
    numbers: dict[str, int] = {}
    prefix = "_*".join(("", *given.name.replace("_", "").lower(), ""))
    for value in given.value:
        bare = re.sub(f"^{prefix}", "", _name(value.name).lower()) or value.name.lower()
        alike = numbers.setdefault("".join(map(str.capitalize, bare.split("_"))), value.number)
        _require(alike == value.number, value.name, "with a name too like another value's")
        enum.value.add(name=value.name, number=value.number)
    if not _distinct(value.number for value in given.value):
        enum.options.allow_alias = True
    return enum


def _message(given: DescriptorProto, depth: int) -> DescriptorProto:
    name = _name(given.name)
    _require(depth <= MAX_NESTING, name, f"more than {MAX_NESTING} messages deep")
    message = DescriptorProto(name=name, enum_type=map(_enum, given.enum_type))
    message.nested_type.extend(_message(nested, depth + 1) for nested in given.nested_type)
    message.field.extend(map(_field, given.field))
    for oneof in given.oneof_decl:
        message.oneof_decl.add(name=_name(oneof.name))
    members = [*message.field, *message.oneof_decl, *message.nested_type, *message.enum_type]
    members += (value for enum in message.enum_type for value in enum.value)
    _require(_distinct(member.name for member in members), name, "with a name twice")  # type: ignore[attr-defined]
    _require(_distinct(_camel(field.name) for field in message.field), name, "with a JSON name twice")
    _check_oneofs(message)
    if given.options.map_entry:
        message.options.map_entry = True
    return message


def _camel(name: str) -> str:
    return re.sub(r"_+(.?)", lambda match: match[1].upper(), name)


def _field(given: FieldDescriptorProto) -> FieldDescriptorProto:
    name, json_name = _name(given.name), given.json_name or _camel(given.name)
    _require(given.HasField("type") and not 19000 <= given.number < 20000, name, "with a bad type or number")
    is_plain = isinstance(json_name, str) and json_name.isprintable() and not json_name.startswith("[")
    _require(is_plain, name, "with an invalid JSON name")
    field = FieldDescriptorProto(
        name=name, json_name=json_name, number=given.number, label=given.label, type=given.type
    )
    for member in ("type_name", "oneof_index", "proto3_optional"):
        if given.HasField(member):
            setattr(field, member, getattr(given, member))
    return field


def _check_oneofs(message: DescriptorProto) -> None:
    synthetic = []
    for index, oneof in enumerate(message.oneof_decl):
        places = [
            place
            for place, field in enumerate(message.field)
            if field.HasField("oneof_index") and field.oneof_index == index
        ]
        _require(places and places[-1] - places[0] < len(places), oneof.name, "empty or in pieces")
        synthetic.append(any(message.field[place].proto3_optional for place in places))
        _require(len(places) == 1 or not synthetic[-1], oneof.name, "with an optional field")
    _require(synthetic == sorted(synthetic), message.name, "with its oneofs out of order")


def _types(parent: FileDescriptorProto | DescriptorProto, scope: str = "") -> Iterator[tuple[str, _Type]]:
    if isinstance(parent, FileDescriptorProto):
        scope, messages = f".{parent.package}" if parent.package else "", parent.message_type
    else:
        messages = parent.nested_type
    yield from ((f"{scope}.{enum.name}", enum) for enum in parent.enum_type)
    for message in messages:
        yield f"{scope}.{message.name}", message
        yield from _types(message, f"{scope}.{message.name}")


def _link(file: FileDescriptorProto, known: _Known) -> None:
    """Import exactly the files whose types are used."""

    def used(name: str) -> _Type:
        if name not in known:
            raise ValueError(f"lacks the type {name!r:.200}; run protoc with --include_imports")
        home, definition = known[name]
        if home is not file and home.name not in file.dependency:
            file.dependency.append(home.name)
        is_closed = isinstance(definition, EnumDescriptorProto) and home.syntax == "proto2"
        _require(not is_closed or file.syntax == "proto2", name, "in proto2, and uses it in proto3")
        return definition

    for method in (method for service in file.service for method in service.method):
        for message_type in map(used, (method.input_type, method.output_type)):
            _require(isinstance(message_type, DescriptorProto), method.name, "with an enum for a message")
    for scope, message in _types(file):
        for field in message.field if isinstance(message, DescriptorProto) else ():
            kind = used(field.type_name) if field.HasField("type_name") else None
            _check_field(field, kind, file.syntax)
            if isinstance(kind, DescriptorProto) and kind.options.map_entry:
                _require(_is_map(field, scope, kind, known), field.name, "as an invalid map")


def _check_field(field: FieldDescriptorProto, kind: _Type | None, syntax: str) -> None:
    is_message = field.type == field.TYPE_MESSAGE or (field.type == field.TYPE_GROUP and syntax == "proto2")
    fits = is_message == isinstance(kind, DescriptorProto)
    fits &= (field.type == field.TYPE_ENUM) == isinstance(kind, EnumDescriptorProto)
    _require(fits, field.name, "with a type of the wrong kind")
    may_be_optional = syntax == "proto3" and field.HasField("oneof_index")
    _require(may_be_optional or not field.proto3_optional, field.name, "as wrongly optional")


def _is_map(field: FieldDescriptorProto, scope: str, entry: DescriptorProto, known: _Known) -> bool:
    shape = [(member.name, member.number, member.label) for member in entry.field]
    if shape != [("key", 1, field.LABEL_OPTIONAL), ("value", 2, field.LABEL_OPTIONAL)]:
        return False
    values = known.get(entry.field[1].type_name, (None, None))[1]
    return (
        field.label == field.LABEL_REPEATED
        and field.type_name == f"{scope}.{_camel('_' + field.name)}Entry"
        and entry.field[0].type not in _NOT_MAP_KEYS
        and not (entry.nested_type or entry.enum_type or entry.oneof_decl)
        and not (isinstance(values, EnumDescriptorProto) and any(first.number for first in values.value[:1]))
    )
