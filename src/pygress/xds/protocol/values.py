"""Plain values that pass between the protocol, the transports and the caller."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from pygress.xds.resource import Resource

WILDCARD = "*"
# Listed here, so that the protocol need not import gRPC.
_FAILURE_CODES = frozenset(
    {"CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS"}
    | {"PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE"}
    | {"UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED"}
)


@dataclass(frozen=True, slots=True)
class Node:
    """What a client says about itself. Nothing here is authenticated."""

    id: str = ""
    cluster: str = ""
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    user_agent_name: str = ""
    user_agent_version: str = ""
    client_features: tuple[str, ...] = ()

    @property
    def is_envoy(self) -> bool:
        return self.user_agent_name == "envoy"


@dataclass(frozen=True, slots=True)
class Limits:
    """Bounds on what clients may ask of a server, and on how long it waits for them, in seconds."""

    max_request_bytes: int = 32 * 1024 * 1024
    max_streams: int = 100_000
    max_types_per_stream: int = 64
    max_names_per_type: int = 200_000
    ordering_timeout: float = 5.0
    poller_timeout: float = 60.0
    unpublished_warning: float = 1.0


@dataclass(frozen=True, slots=True)
class Rejection:
    """A NACK. `names` are the resources that changed in the rejected response."""

    node: Node
    type_url: str
    message: str
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ClientContext:
    """What every part of one client's state goes by."""

    node: Node
    limits: Limits
    clock: Callable[[], float]


class Refused(Exception):
    """Ends one stream. `status` is a `grpc.StatusCode`, or the name of one."""

    def __init__(self, message: str, status: str | Enum = "PERMISSION_DENIED") -> None:
        super().__init__(message)
        self.status = status.name if isinstance(status, Enum) else status
        if self.status not in _FAILURE_CODES:
            raise ValueError(f"{status!r} is not a gRPC status of failure, such as 'UNAUTHENTICATED'")


class Variant(Enum):
    SOTW = "sotw"
    DELTA = "delta"
    POLL = "poll"


@dataclass(slots=True)
class Request:
    """Either kind of discovery request. `names` is the whole list, or under delta the names to add."""

    type_url: str = ""
    names: Sequence[str] = ()
    unsubscribe: Sequence[str] = ()
    version: str = ""
    initial_versions: Mapping[str, str] = field(default_factory=dict)
    nonce: str = ""
    error: str | None = None


@dataclass(slots=True)
class Response:
    type_url: str
    resources: list[Resource]
    removed: list[str] = field(default_factory=list)
    heartbeats: list[Resource] = field(default_factory=list)
    unknown_aliases: list[str] = field(default_factory=list)
    version: str = ""
    nonce: str = ""
    with_ttl: bool = True
    repeated: int = 0  # how many resources, at the end, the client has already

    def with_changes_last(self) -> "Response":
        changed = len(self.resources) - self.repeated
        return replace(self, resources=self.resources[changed:] + self.resources[:changed], repeated=0)


@dataclass(slots=True)
class Receipt:
    """What one request amounted to."""

    type_url: str
    subscribed: Sequence[str] = ()
    unsubscribed: Sequence[str] = ()
    ack_latency: float | None = None
    rejected: Mapping[str, Resource | None] = field(default_factory=dict)  # with what the client had before
    rejection: Rejection | None = None  # None while the rejected names are still being narrowed down
