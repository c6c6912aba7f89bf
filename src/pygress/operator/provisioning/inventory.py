"""The provisioned objects as the API server has them."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

import msgspec
from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.kube.documents import Document
from pygress.operator.status.addresses import service_addresses


class Provided(Struct, frozen=True):
    uid: str
    gateway: str  # the id of its owner; empty for an orphan
    fingerprint: bytes  # of all but its status
    has_ready_pods: bool = False
    trouble: str = ""  # why a Deployment cannot make pods
    ports: frozenset[tuple[int, str]] = frozenset()
    addresses: tuple[str, ...] = ()


def digest(value: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()


def provided(kind: str, document: Document) -> Provided:
    metadata = document["metadata"]
    owners = [owner["name"] for owner in metadata.get("ownerReferences") or () if owner["kind"] == "Gateway"]
    content = [metadata.get("labels"), metadata.get("annotations"), metadata.get("ownerReferences")]
    identity = (
        metadata["uid"],
        f"{metadata['namespace']}/{owners[0]}" if owners else "",
        digest([*content, document.get("spec")]),
    )
    if kind == "Service":
        ports = frozenset((port["port"], port["protocol"]) for port in document["spec"].get("ports") or ())
        return Provided(*identity, ports=ports, addresses=tuple(sorted(set(service_addresses(document)))))
    status = document.get("status") or {}
    failures = [each for each in status.get("conditions") or () if each["type"] == "ReplicaFailure"]
    return Provided(
        *identity, bool(status.get("readyReplicas")), failures[0].get("message", "") if failures else ""
    )


class InventorySink(NamedTuple):
    kind: str
    put: Callable[[Ref, Provided | None], None]

    def changed(self, document: Document) -> None:
        metadata = document["metadata"]
        self.put(Ref(self.kind, metadata["namespace"], metadata["name"]), provided(self.kind, document))

    def deleted(self, namespace: str, name: str) -> None:
        self.put(Ref(self.kind, namespace, name), None)
