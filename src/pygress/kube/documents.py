"""Decoding of the API's JSON. Members that are not declared here, `managedFields` above all, are skipped."""

import re
from typing import Any, Required, TypedDict, TypeVar

import msgspec

from pygress.kube.errors import KubeError

MAX_DEPTH = 200

T = TypeVar("T")
_STRING_OR_BRACKET = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|([\[{])|([\]}])')


class _Owner(TypedDict):
    kind: str
    name: str
    uid: str


class Metadata(TypedDict, total=False):
    name: str
    namespace: str
    uid: str
    resourceVersion: str
    generation: int
    creationTimestamp: str | None
    deletionTimestamp: str | None
    ownerReferences: list[_Owner] | None
    annotations: dict[str, str] | None
    labels: dict[str, str] | None


class _Endpoint(TypedDict, total=False):
    addresses: Any
    conditions: Any


class Document(TypedDict, total=False):
    apiVersion: str
    metadata: Required[Metadata]
    spec: Any
    status: Any
    type: Any
    data: Any
    binaryData: Any
    addressType: Any
    ports: Any
    endpoints: list[_Endpoint] | None


class _ListMetadata(msgspec.Struct, rename="camel"):
    resource_version: str
    next_page: str = msgspec.field(default="", name="continue")


class Page(msgspec.Struct):
    metadata: _ListMetadata
    items: list[Document] | None = None


class _EventObject(Document, total=False):
    """The object of an ERROR event is a Status."""

    code: Any
    reason: Any
    message: Any


class WatchEvent(msgspec.Struct):
    type: str
    object: _EventObject


def decode(text: bytes, shape: type[T]) -> T:
    try:
        try:
            return msgspec.json.decode(text, type=shape)
        except RecursionError:
            return msgspec.json.decode(_shallow(text), type=shape)
    except ValueError as error:
        raise KubeError(f"the server's answer is not what the Kubernetes API sends: {error}") from None


def _shallow(text: bytes) -> bytes:
    """With null for all below `MAX_DEPTH`. The server stores deeper objects, and one must not stop a list."""
    kept, start, depth = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[1]:
            depth += 1
            if depth == MAX_DEPTH + 1:
                kept.append(text[start : token.start()] + b"null")
        elif token[2]:
            depth -= 1
            if depth == MAX_DEPTH:
                start = token.end()
    return b"".join(kept) + text[start:]
