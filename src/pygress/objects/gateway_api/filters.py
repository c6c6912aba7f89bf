"""The filters of HTTPRoute and GRPCRoute."""

from typing import Annotated, Literal

from msgspec import Meta

from pygress.objects.gateway_api.references import BackendReference, LocalReference
from pygress.objects.gateway_api.schema import (
    DnsName,
    HeaderName,
    HeaderValue,
    PortNumber,
    Schema,
    at_most,
    demand,
    demand_distinct,
    form,
)

PATH_CHARACTERS = r"(?:[-A-Za-z0-9/._~!$&'()*+,;=:@]|%[0-9a-fA-F]{2})"
_ORIGIN = r"\*|https?://(?:(?:\*\.)?[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)*|\*)(?::[0-9]{1,5})?"
_REPEATABLE = ("RequestMirror", "ExtensionRef", "ExternalAuth")
_MEMBERS = {
    "RequestHeaderModifier": "request_header_modifier",
    "ResponseHeaderModifier": "response_header_modifier",
    "RequestMirror": "request_mirror",
    "ExtensionRef": "extension_ref",
    "RequestRedirect": "request_redirect",
    "URLRewrite": "url_rewrite",
    "CORS": "cors",
    "ExternalAuth": "external_auth",
}

Method = Literal["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"]
_HeaderNames = Annotated[tuple[HeaderName, ...], at_most(64)]
_NewPath = Annotated[str, form(r"[^\x00-\x20\x7f]*", "a path without spaces", 1024)]


class NamedValue(Schema, frozen=True, kw_only=True):
    name: HeaderName
    value: HeaderValue


class HeaderModifier(Schema, frozen=True, kw_only=True):
    set: Annotated[tuple[NamedValue, ...], at_most(16)] = ()
    add: Annotated[tuple[NamedValue, ...], at_most(16)] = ()
    remove: Annotated[tuple[HeaderName, ...], at_most(16)] = ()

    def __post_init__(self) -> None:
        for headers in (self.set, self.add):
            demand_distinct((header.name for header in headers), "entries for one header")
        demand_distinct(self.remove, "equal names to remove")


class MirrorFraction(Schema, frozen=True, kw_only=True):
    numerator: Annotated[int, Meta(ge=0)]
    denominator: Annotated[int, Meta(ge=1)] = 100

    def __post_init__(self) -> None:
        demand(self.numerator <= self.denominator, "must not be more than one")


class MirrorFilter(Schema, frozen=True, kw_only=True):
    backend_ref: BackendReference
    percent: Annotated[int, Meta(ge=0, le=100)] | None = None
    fraction: MirrorFraction | None = None

    def __post_init__(self) -> None:
        demand(self.percent is None or self.fraction is None, "cannot have both a percent and a fraction")


class PathModifier(Schema, frozen=True, kw_only=True):
    type: Literal["ReplaceFullPath", "ReplacePrefixMatch"]
    replace_full_path: _NewPath | None = None
    replace_prefix_match: _NewPath | None = None

    def __post_init__(self) -> None:
        given = (self.replace_full_path is not None, self.replace_prefix_match is not None)
        is_full = self.type == "ReplaceFullPath"
        demand(given == (is_full, not is_full), f"must have just r{self.type[1:]}, as its type says")


class RewriteFilter(Schema, frozen=True, kw_only=True):
    hostname: DnsName = ""
    path: PathModifier | None = None


class RedirectFilter(RewriteFilter, frozen=True, kw_only=True):
    scheme: Literal["http", "https"] | None = None
    port: PortNumber = 0
    status_code: Literal[301, 302, 303, 307, 308] = 302


class CorsFilter(Schema, frozen=True, kw_only=True):
    allow_origins: Annotated[
        tuple[Annotated[str, form(_ORIGIN, "* or an origin such as https://*.example.com", 253)], ...],
        at_most(64),
    ] = ()
    allow_methods: Annotated[tuple[Literal[Method, "*"], ...], at_most(9)] = ()
    allow_headers: _HeaderNames = ()
    expose_headers: _HeaderNames = ()
    allow_credentials: bool = False
    max_age: Annotated[int, Meta(ge=1, le=2**31 - 1)] = 5

    def __post_init__(self) -> None:
        for allowed in (self.allow_origins, self.allow_methods, self.allow_headers):
            demand("*" not in allowed or len(allowed) == 1, "cannot list * beside other values")


class GrpcAuthSpec(Schema, frozen=True, kw_only=True):
    allowed_headers: _HeaderNames = ()


class HttpAuthSpec(GrpcAuthSpec, frozen=True, kw_only=True):
    path: Annotated[str, form(f"{PATH_CHARACTERS}+", "a path", 1024)] = ""
    allowed_response_headers: _HeaderNames = ()


class ForwardedBody(Schema, frozen=True, kw_only=True):
    max_size: Annotated[int, Meta(ge=0, le=65535)] = 0


class AuthFilter(Schema, frozen=True, kw_only=True):
    protocol: Literal["HTTP", "GRPC"]
    backend_ref: BackendReference
    grpc: GrpcAuthSpec | None = None
    http: HttpAuthSpec | None = None
    forward_body: ForwardedBody = ForwardedBody()

    def __post_init__(self) -> None:
        given, is_http = (self.http is not None, self.grpc is not None), self.protocol == "HTTP"
        demand(
            given == (is_http, not is_http), f"must have just {self.protocol.lower()}, as its protocol says"
        )


class RouteFilterSpec(Schema, frozen=True, kw_only=True):
    type: Literal[
        "RequestHeaderModifier",
        "ResponseHeaderModifier",
        "RequestMirror",
        "ExtensionRef",
        "RequestRedirect",
        "URLRewrite",
        "CORS",
        "ExternalAuth",
    ]
    request_header_modifier: HeaderModifier | None = None
    response_header_modifier: HeaderModifier | None = None
    request_mirror: MirrorFilter | None = None
    extension_ref: LocalReference | None = None
    request_redirect: RedirectFilter | None = None
    url_rewrite: RewriteFilter | None = None
    cors: CorsFilter | None = None
    external_auth: AuthFilter | None = None

    def __post_init__(self) -> None:
        given = [kind for kind, member in _MEMBERS.items() if getattr(self, member) is not None]
        demand(given == [self.type], f"must have the settings of its type, {self.type}, and no others")

    @property
    def replaces_prefix(self) -> bool:
        change = self.url_rewrite or self.request_redirect
        return bool(change and change.path and change.path.type == "ReplacePrefixMatch")


Filters = Annotated[tuple[RouteFilterSpec, ...], at_most(16)]


def check_filters(filters: Filters, for_grpc: bool) -> None:
    kinds = [each.type for each in filters]
    demand_distinct((kind for kind in kinds if kind not in _REPEATABLE), "filters of one type")
    demand(not {"RequestRedirect", "URLRewrite"} <= set(kinds), "cannot both redirect and rewrite")
    for kind in kinds if for_grpc else ():
        demand(kind in tuple(_MEMBERS)[:4], f"has a {kind} filter, which a GRPCRoute cannot have")
