"""The five kinds of route."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from pygress.diagnostics import Field
from pygress.objects.fields import Stranger
from pygress.objects.gateway_api.filters import PATH_CHARACTERS, Filters, Method, check_filters
from pygress.objects.gateway_api.references import ParentReference, WeightedReference
from pygress.objects.gateway_api.schema import (
    ApiManifest,
    DnsName,
    Duration,
    HeaderName,
    HeaderValue,
    Hostname,
    Schema,
    at_most,
    demand,
    demand_distinct,
    seconds,
)

_PLAIN_PATH = re.compile(f"/{PATH_CHARACTERS}*")
_ODD_PATH = re.compile(r"//|/\.\.?(?:/|\Z)|%2[fF]")
_SERVICE = re.compile(r"\.?[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.ASCII)
_METHOD = re.compile(r"[A-Za-z_]\w*", re.ASCII)

_Comparison = Literal["Exact", "RegularExpression"]


class PathPattern(Schema, frozen=True, kw_only=True):
    type: Literal["Exact", "PathPrefix", "RegularExpression"] = "PathPrefix"
    value: Annotated[str, at_most(1024)] = "/"

    def __post_init__(self) -> None:
        if self.type != "RegularExpression":
            demand(_PLAIN_PATH.fullmatch(self.value), "must begin with / and have only a path's characters")
            demand(not _ODD_PATH.search(self.value), "cannot have //, %2F, or a segment that is . or ..")


class ValuePattern(Schema, frozen=True, kw_only=True):
    type: _Comparison = "Exact"
    name: HeaderName
    value: HeaderValue


_ValuePatterns = Annotated[tuple[ValuePattern, ...], at_most(16)]


class HttpMatch(Schema, frozen=True, kw_only=True):
    path: PathPattern = PathPattern()
    method: Method | None = None
    headers: _ValuePatterns = ()
    query_params: _ValuePatterns = ()

    def __post_init__(self) -> None:
        for patterns in (self.headers, self.query_params):
            demand_distinct((each.name for each in patterns), "conditions on one name")


class MethodPattern(Schema, frozen=True, kw_only=True):
    type: _Comparison = "Exact"
    service: Annotated[str, at_most(1024)] = ""
    method: Annotated[str, at_most(1024)] = ""

    def __post_init__(self) -> None:
        demand(self.service or self.method, "needs a service or a method")
        if self.type == "Exact":
            demand(not self.service or _SERVICE.fullmatch(self.service), "must name a service, such as a.B")
            demand(not self.method or _METHOD.fullmatch(self.method), "must name a method, without dots")


class GrpcMatch(Schema, frozen=True, kw_only=True):
    method: MethodPattern | None = None
    headers: _ValuePatterns = ()

    def __post_init__(self) -> None:
        demand_distinct((each.name for each in self.headers), "conditions on one name")


class FilteredReference(WeightedReference, frozen=True, kw_only=True):
    filters: Filters = ()


class CookieLifetime(Schema, frozen=True, kw_only=True):
    lifetime_type: Literal["Permanent", "Session"] = "Session"


class SessionPersistence(Schema, frozen=True, kw_only=True):
    type: Literal["Cookie", "Header"] = "Cookie"
    session_name: Annotated[str, at_most(128)] = ""
    absolute_timeout: Duration = ""
    idle_timeout: Duration = ""  # in the definitions before 1.6
    cookie_config: CookieLifetime | None = None

    def __post_init__(self) -> None:
        demand(self.type == "Cookie" or not self.cookie_config, "can have a cookieConfig only for a cookie")
        demand(self.absolute_timeout or not self.is_permanent, "needs an absoluteTimeout to be Permanent")

    @property
    def is_permanent(self) -> bool:
        return self.cookie_config is not None and self.cookie_config.lifetime_type == "Permanent"


class RuleTimeouts(Schema, frozen=True, kw_only=True):
    request: Duration = ""
    backend_request: Duration = ""

    def __post_init__(self) -> None:
        whole = seconds(self.request)
        demand(not whole or seconds(self.backend_request) <= whole, "has a backendRequest above its request")


class RuleRetry(Schema, frozen=True, kw_only=True):
    codes: tuple[Annotated[int, Meta(ge=400, le=599)], ...] = ()
    attempts: Annotated[int, Meta(ge=0)] = 1
    backoff: Duration = ""


class _RequestRule(Schema, frozen=True, kw_only=True):
    name: DnsName = ""
    filters: Filters = ()
    backend_refs: Annotated[tuple[FilteredReference, ...], at_most(16)] = ()
    session_persistence: SessionPersistence | None = None

    def filter_lists(self) -> list[Filters]:
        return [self.filters, *(backend.filters for backend in self.backend_refs)]


class HttpRule(_RequestRule, frozen=True, kw_only=True):
    matches: Annotated[tuple[HttpMatch, ...], at_most(64)] = ()  # none is every request
    timeouts: RuleTimeouts = RuleTimeouts()
    retry: RuleRetry | None = None

    def __post_init__(self) -> None:
        kinds = [match.path.type for match in self.matches] or ["PathPrefix"]
        for filters in self.filter_lists():
            check_filters(filters, for_grpc=False)
            is_clear = kinds == ["PathPrefix"] or not any(each.replaces_prefix for each in filters)
            demand(is_clear, "needs exactly one match, a PathPrefix, to replace a prefix")
        redirects = any(each.request_redirect for each in self.filters)
        demand(not (redirects and self.backend_refs), "cannot both redirect and have backendRefs")


class GrpcRule(_RequestRule, frozen=True, kw_only=True):
    matches: Annotated[tuple[GrpcMatch, ...], at_most(64)] = ()

    def __post_init__(self) -> None:
        for filters in self.filter_lists():
            check_filters(filters, for_grpc=True)


class RelayRule(Schema, frozen=True, kw_only=True):
    name: DnsName = ""
    backend_refs: Annotated[tuple[WeightedReference, ...], at_most(16, least=1)]


class BrokenRule(Struct, frozen=True):
    """Kept, because dropping it would hand its requests to a shorter rule."""

    field: Field
    problem: str
    matches: tuple[HttpMatch | GrpcMatch, ...]  # as far as they can be read, and so no narrower than meant


Rule = HttpRule | GrpcRule | RelayRule | BrokenRule


class RouteSpec(Schema, frozen=True, kw_only=True):
    """Rules are read one by one, so that a bad one leaves the others working."""

    parent_refs: Annotated[tuple[ParentReference, ...], at_most(32)] = ()
    use_default_gateways: Literal["All", "None"] = "None"
    rules: Annotated[tuple[Any, ...], at_most(16)] | None = None

    def __post_init__(self) -> None:
        demand_distinct(self.parent_refs, "equal parentRefs")


class RequestRouteSpec(RouteSpec, frozen=True, kw_only=True):
    hostnames: Annotated[tuple[Hostname, ...], at_most(16)] = ()


class TlsRouteSpec(RouteSpec, frozen=True, kw_only=True):
    hostnames: Annotated[tuple[Hostname, ...], at_most(1024)] = ()


class RouteResource(ApiManifest, frozen=True):
    parents: tuple[ParentReference, ...]
    hostnames: tuple[str, ...]
    rules: tuple[Rule, ...]
    annotations: dict[str, str]
    uses_default_gateways: bool = False
    unknown_fields: tuple[Stranger, ...] = ()  # outside the spec
    is_unreadable: bool = False  # it is a guess at a manifest that cannot be loaded
