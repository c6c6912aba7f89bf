"""The status of a Gateway API object as the server has it, with what is needed to replace it."""

import sys

import msgspec
from msgspec import Struct

from pygress.kube.documents import Document


class StoredStatus(Struct, frozen=True, gc=False):
    api_version: str
    version: str
    generation: int
    is_leaving: bool
    status: bytes  # as JSON, which is a fraction of the size of its objects


def stored_status(document: Document) -> StoredStatus:
    metadata = document["metadata"]
    return StoredStatus(
        sys.intern(document["apiVersion"]),
        metadata["resourceVersion"],
        metadata.get("generation", 0),
        bool(metadata.get("deletionTimestamp")),
        msgspec.json.encode(document.get("status") or {}),
    )
