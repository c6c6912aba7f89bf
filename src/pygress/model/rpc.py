"""Policies that turn the HTTP requests of a forwarding route into remote procedure calls."""

from enum import StrEnum

from msgspec import Struct

from pygress.model.backends import Endpoint
from pygress.model.policy import Phase, Policy


class ParameterSource(StrEnum):
    QUERY = "QUERY"
    HEADER = "HEADER"
    PATH = "PATH"  # one segment
    PATH_TAIL = "PATH_TAIL"  # a segment and all that follow it
    BODY = "BODY"  # a member of the JSON object
    ENTIRE_BODY = "ENTIRE_BODY"


class Parameter(Struct, frozen=True, omit_defaults=True):
    source: ParameterSource
    java_type: str
    key: str = ""
    segment: int = 0  # for the path's sources; the first is 1


class DubboMethod(Struct, frozen=True):
    service: str
    version: str
    group: str
    name: str
    parameters: tuple[Parameter, ...] = ()
    attached_headers: tuple[str, ...] = ()  # in lower case; `*` is all


class DubboCall(Policy, frozen=True):
    """The companion makes the call. The route's destinations speak no HTTP, and only say who provides it."""

    method: DubboMethod
    providers: tuple[Endpoint, ...]
    timeout: float  # in seconds

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"the Dubbo call {self.method.service}.{self.method.name}"


class GrpcTranscoding(Policy, frozen=True):
    """JSON to gRPC and back. The route's destinations speak HTTP/2."""

    descriptor_set: bytes  # a FileDescriptorSet that Envoy accepts
    services: tuple[str, ...]
    auto_mapping: bool = False  # a method without an HTTP rule is `POST /package.Service/Method`
    keeps_field_names: bool = False
    prints_defaults: bool = False
    ignores_unknown_query: bool = False

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"gRPC, by the HTTP rules of {', '.join(self.services)}"


# A route hands its `DubboCall` to the companion as JSON in this header, and puts the prefix before the path.
DUBBO_HEADER = "x-pygress-dubbo"
DUBBO_PREFIX = "/dubbo"
# Envoy takes header values of up to 16 KiB, which a method and its providers share.
MAX_METHOD_BYTES = 4000
MAX_PROVIDERS_BYTES = 12000
