"""Descriptor sets for Envoy's JSON transcoder, which refuses a whole route table over one flaw in them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from google.api import annotations_pb2
from google.protobuf import any_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet, ServiceDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from google.rpc import status_pb2

from pygress.proto.descriptors import essential_files

MAX_BYTES = 1 << 20  # the most that a ConfigMap holds

_LITERAL = r"[A-Za-z0-9._~@$&+,;!'()%-]+"
_SEGMENT = rf"(?:\*\*?|{_LITERAL})"
_VARIABLE = rf"\{{(\w+(?:\.\w+)*)(?:=({_SEGMENT}(?:/{_SEGMENT})*))?\}}"
_TEMPLATE = re.compile(rf"/|(?:/(?:{_SEGMENT}|{_VARIABLE}))+(?::{_LITERAL})?", re.ASCII)
_HTTP_BODY = "google.api.HttpBody"


@lru_cache(maxsize=32)
def transcodable(data: bytes, services: tuple[str, ...], auto_mapping: bool) -> bytes:
    """What the services need of the set. Raises ValueError with words that follow the set's name."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES} bytes")
    try:
        files = essential_files(FileDescriptorSet.FromString(data), services)
    except DecodeError:
        raise ValueError("is not a descriptor set; make one with protoc --descriptor_set_out") from None
    pool = DescriptorPool()
    for file in chain(files, _added_by_envoy(pool)):
        try:
            pool.Add(file)
        except TypeError as error:
            raise ValueError(f"has an invalid file {file.name!r:.200}: {str(error)!r:.300}") from None
    taken: set[tuple[str, str]] = set()
    for file in files:
        for service in file.service:
            _check_service(service, pool, auto_mapping, taken)
    return FileDescriptorSet(file=files).SerializeToString(deterministic=True)


def _added_by_envoy(pool: Any) -> Iterator[FileDescriptorProto]:
    """The types of an error's body, if the set lacks them. Nothing in the set may clash with their files."""
    for message in (any_pb2.Any, status_pb2.Status):
        try:
            pool.FindMessageTypeByName(message.DESCRIPTOR.full_name)
        except KeyError:
            yield FileDescriptorProto.FromString(message.DESCRIPTOR.file.serialized_pb)


def _check_service(
    service: ServiceDescriptorProto, pool: Any, auto_mapping: bool, taken: set[tuple[str, str]]
) -> None:
    rules = [(method, method.options.Extensions[annotations_pb2.http]) for method in service.method]
    if not auto_mapping and not any(rule.WhichOneof("pattern") for _, rule in rules):
        raise ValueError(f"has no google.api.http rule in {service.name}; add one, or set autoMapping")
    for method, rule in rules:
        request = pool.FindMessageTypeByName(method.input_type[1:])
        response = pool.FindMessageTypeByName(method.output_type[1:])
        try:
            for binding in _bindings(rule):
                _check_binding(binding, request, response, taken)
        except ValueError as error:
            raise ValueError(f"has an HTTP rule for {service.name}.{method.name} that {error}") from None


def _bindings(rule: Any) -> Iterator[Any]:
    yield rule
    for other in rule.additional_bindings:
        yield from _bindings(other)


def _check_binding(rule: Any, request: Any, response: Any, taken: set[tuple[str, str]]) -> None:
    if rule.body not in ("", "*"):
        _field(request, rule.body)
    if rule.response_body not in ("", "*"):
        kind = _field(response, rule.response_body).message_type
        if kind is None or kind.full_name != _HTTP_BODY:
            raise ValueError(f"sets response_body, which Envoy takes only for a {_HTTP_BODY}")
    if (verb := rule.WhichOneof("pattern")) is None:
        return
    verb, path = (
        (rule.custom.kind, rule.custom.path) if verb == "custom" else (verb.upper(), getattr(rule, verb))
    )
    if not verb or len(path) > 1000 or not _TEMPLATE.fullmatch(path):
        raise ValueError(f"has the invalid method or path {path!r:.200}")
    for name, _ in re.findall(_VARIABLE, path):
        _field(request, name)
    shape = re.sub(_VARIABLE, lambda match: match[2] or "*", path)
    if "*" in shape.partition("**")[2] or re.search(r"\*\*.*\{", path):
        raise ValueError("has a wildcard or a variable after **")
    if (verb, shape) in taken:
        raise ValueError("takes the same requests as another")
    taken.add((verb, shape))


def _field(message: Any, path: str) -> Any:
    *parents, name = path.split(".")
    for parent in parents:
        step = message and message.fields_by_name.get(parent)
        message = step.message_type if step and not step.is_repeated else None
    if not message or name not in message.fields_by_name:
        raise ValueError(f"names the unknown field {path!r:.200}")
    return message.fields_by_name[name]
