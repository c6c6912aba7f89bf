"""The AdmissionReview format, in its versions v1 and v1beta1."""

import base64
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

MAX_DEPTH = 100


class MalformedReviewError(Exception):
    pass


class GroupVersionKind(msgspec.Struct, frozen=True):
    group: str = ""
    version: str = ""
    kind: str = ""


class Review(msgspec.Struct, frozen=True, rename="camel"):
    """The `request` of an AdmissionReview. Objects are plain JSON, so no field is lost."""

    uid: Annotated[str, msgspec.Meta(min_length=1)]
    kind: GroupVersionKind = GroupVersionKind()
    operation: str = ""
    namespace: str = ""
    name: str = ""
    dry_run: bool | None = None
    object: dict[str, Any] | None = None
    old_object: dict[str, Any] | None = None
    subpath: str = ""
    """What follows the handler's path in the URL, when that path ends with a slash."""


@dataclass(frozen=True, slots=True)
class AdmissionVerdict:
    allowed: bool = True
    message: str = ""
    warnings: Sequence[str] = ()
    patch: Sequence[dict[str, Any]] = ()
    """RFC 6902 operations."""

    @classmethod
    def deny(cls, message: str, warnings: Sequence[str] = ()) -> "AdmissionVerdict":
        return cls(allowed=False, message=message, warnings=warnings)


Handler = Callable[[Review], AdmissionVerdict | Awaitable[AdmissionVerdict]]


class Envelope(msgspec.Struct, frozen=True, rename="camel"):
    api_version: Literal["admission.k8s.io/v1", "admission.k8s.io/v1beta1"]
    kind: Literal["AdmissionReview"]
    request: Review


def decode(body: bytes) -> Envelope:
    if not body:
        raise MalformedReviewError("the body is empty")
    too_deep = f"the object is nested more than {MAX_DEPTH} levels deep"
    try:
        envelope = msgspec.json.decode(body, type=Envelope)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MalformedReviewError(f"the body is not an AdmissionReview: {error}") from error
    except RecursionError:
        raise MalformedReviewError(too_deep) from None
    if _is_too_deep([envelope.request.object, envelope.request.old_object]):
        raise MalformedReviewError(too_deep)
    return envelope


def encode(envelope: Envelope, verdict: AdmissionVerdict) -> bytes:
    response: dict[str, Any] = {"uid": envelope.request.uid, "allowed": verdict.allowed}
    if not verdict.allowed:
        response["status"] = {"code": 400, "message": verdict.message}
    elif verdict.patch:
        response["patchType"] = "JSONPatch"
        response["patch"] = base64.b64encode(msgspec.json.encode(verdict.patch)).decode()
    if verdict.warnings:
        response["warnings"] = verdict.warnings
    return msgspec.json.encode(
        {"apiVersion": envelope.api_version, "kind": envelope.kind, "response": response}
    )


def _is_too_deep(level: list[Any]) -> bool:
    for _ in range(MAX_DEPTH):
        containers = (value for value in level if isinstance(value, dict | list))
        level = [
            child for value in containers for child in (value.values() if isinstance(value, dict) else value)
        ]
        if not level:
            return False
    return True
