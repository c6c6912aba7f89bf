"""What an OpenID provider says of itself, and which objects ask for that."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.objects.builtin_plugins import built_in_of
from pygress.objects.higress import WasmPlugin
from pygress.objects.route_policy import Line, RoutePolicy, WebAddress

KINDS_WITH_ISSUERS = ("RoutePolicy", "WasmPlugin")


class ProviderMetadata(Struct, frozen=True):
    """The members of a discovery document. An issuer of tokens alone has no endpoints."""

    issuer: Line
    jwks_uri: WebAddress
    authorization_endpoint: WebAddress = ""
    token_endpoint: WebAddress = ""
    end_session_endpoint: WebAddress = ""
    token_endpoint_auth_methods_supported: tuple[str, ...] = ()


class OpenIdProvider(Struct, frozen=True):
    """The outcome of discovery. Its ref is that of its `WantedIssuer`."""

    ref: Ref
    metadata: ProviderMetadata | None
    problem: str = ""


class WantedIssuer(NamedTuple):
    owner: Ref
    url: str
    ca_secret: str = ""

    @property
    def ref(self) -> Ref:
        name = f"{self.owner.kind} {self.owner.name} {self.url} {self.ca_secret}".strip()
        return Ref(OpenIdProvider.__name__, self.owner.namespace, name)


def wanted_issuers(obj: object) -> Iterator[WantedIssuer]:
    if isinstance(obj, RoutePolicy):
        if (jwt := obj.spec.jwt) and not (jwt.jwks_uri or jwt.jwks_secret):
            yield WantedIssuer(obj.ref, jwt.issuer, jwt.ca_secret)
        if (oidc := obj.spec.oidc) and not oidc.endpoints:
            yield WantedIssuer(obj.ref, oidc.issuer, oidc.ca_secret)
    elif isinstance(obj, WasmPlugin) and (built_in := built_in_of(obj, True)) and built_in.name == "oidc":
        yield from (WantedIssuer(obj.ref, url) for url in sorted(set(_issuer_urls(obj.spec))))


def _issuer_urls(spec: object, depth: int = 4) -> Iterator[str]:
    """Those of a plugin's default configuration and of its rules."""
    if isinstance(spec, dict) and isinstance(url := spec.get("oidc_issuer_url"), str) and "${" not in url:
        yield url
    if depth and isinstance(spec, dict | list):
        for member in spec.values() if isinstance(spec, dict) else spec:
            yield from _issuer_urls(member, depth - 1)
