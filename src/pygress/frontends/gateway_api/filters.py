"""A rule's filters as policies. These raise `NotUsable` or `Unguardable` for one that must shut the rule."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pygress.diagnostics import Code, Effect, Field, Ref
from pygress.frontends.gateway_api.backends import BackendFinder
from pygress.frontends.gateway_api.context import NotUsable, kind_of
from pygress.frontends.policies.guarding import Unguardable
from pygress.frontends.resolve import variables
from pygress.model import regex
from pygress.model.backends import Protocol
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.paths import escaped
from pygress.model.policies import Captures, HostRewrite, Mirror, PathRewrite
from pygress.model.policy import Policy
from pygress.model.routes import Redirect
from pygress.model.rule_filters import CrossOrigin, ExternalAuthorization, Mirrors
from pygress.model.text import Source, Text, Variable
from pygress.objects import route_policy
from pygress.objects.gateway_api.filters import (
    AuthFilter,
    CorsFilter,
    HeaderModifier,
    MirrorFilter,
    PathModifier,
    RedirectFilter,
    RouteFilterSpec,
)
from pygress.objects.gateway_api.references import LocalReference

UNSUPPORTED_VALUE = "UnsupportedValue"

_USUAL_PORTS = {"http": 80, "https": 443}
_REST = Variable(Source.CAPTURE, "1")
_VARY = HeaderEdits(response=(HeaderEdit(Operation.APPEND, "vary", ("Origin",)),))
_ESCAPE = re.compile(r"(%[0-9A-Fa-f]{2})")


class Doorway(NamedTuple):
    """How clients reach a listener."""

    scheme: str = "http"
    port: int = 80


@dataclass(slots=True)
class Filtered:
    """What the filters of one rule, or of one of its backends, add up to."""

    finder: BackendFinder
    prefix: str  # of the rule's only match, where a filter replaces it
    doorway: Doorway
    policies: dict[type, Policy] = field(default_factory=dict)
    headers: HeaderEdits = field(default_factory=HeaderEdits)
    host: str = ""
    redirect: Redirect | None = None
    route_policies: list[Ref] = field(default_factory=list)

    def add(self, spec: RouteFilterSpec, at: Field) -> None:
        if modifier := spec.request_header_modifier:
            self.host = next((each.value for each in modifier.set if each.name.lower() == "host"), self.host)
            self.headers += HeaderEdits(request=tuple(self._edits(modifier, at, sets_host=True)))
        elif modifier := spec.response_header_modifier:
            self.headers += HeaderEdits(response=tuple(self._edits(modifier, at, sets_host=False)))
        elif rewrite := spec.url_rewrite:
            self.host = rewrite.hostname or self.host
            if rewrite.path:
                self._keep(PathRewrite(self._new_path(rewrite.path)))
        elif spec.request_redirect:
            self.redirect = self._redirect(spec.request_redirect)
        elif spec.request_mirror:
            self._mirror(spec.request_mirror, (*at, "requestMirror", "backendRef"))
        elif spec.cors:
            self._keep(_cross_origin(spec.cors))
            self.headers += _VARY
        elif spec.external_auth:
            self._keep(self._authorization(spec.external_auth, (*at, "externalAuth", "backendRef")))
        elif spec.extension_ref:
            self.route_policies.append(self._extension(spec.extension_ref))

    def all_policies(self) -> Iterator[Policy]:
        yield from self.policies.values()
        if self.host:
            yield HostRewrite((self.host,))

    def _keep(self, *policies: Policy) -> None:
        self.policies.update((type(policy), policy) for policy in policies)

    def _extension(self, reference: LocalReference) -> Ref:
        if (reference.group, reference.kind) == (route_policy.GROUP, route_policy.RoutePolicy.__name__):
            return Ref(reference.kind, self.finder.context.ref.namespace, reference.name)
        error = NotUsable(
            "InvalidKind", Code.BAD_VALUE, f"{kind_of(reference)} is no filter that pygress has"
        )
        self.finder.unresolved.append(error.objection)
        raise error

    def _edits(self, modifier: HeaderModifier, at: Field, sets_host: bool) -> Iterator[HeaderEdit]:
        """Of several of one operation that name one header, the API counts the first alone."""
        edits: dict[tuple[Operation, str], Text] = {
            (Operation.REMOVE, name.lower()): () for name in modifier.remove
        }
        for operation, headers in ((Operation.SET, modifier.set), (Operation.APPEND, modifier.add)):
            for header in headers:
                edits.setdefault((operation, header.name.lower()), (header.value,))
        for (operation, name), value in edits.items():
            if name != "host":
                yield HeaderEdit(operation, name, value)
            elif not (sets_host and operation is Operation.SET):
                self.finder.context.report(
                    Code.BAD_VALUE, at, "Host can only be set, on a request", Effect.IGNORED
                )

    def _new_path(self, modifier: PathModifier) -> Text:
        if modifier.replace_full_path is not None:
            return (_as_path(modifier.replace_full_path),)
        new, old = _as_path(modifier.replace_prefix_match or "").rstrip("/"), regex.literal(self.prefix)
        self._keep(Captures(f"{old}(.*)" if new else f"{old}/?(.*)"))
        return new or "/", _REST

    def _redirect(self, spec: RedirectFilter) -> Redirect:
        scheme = spec.scheme or self.doorway.scheme
        port = spec.port or (_USUAL_PORTS[scheme] if spec.scheme else self.doorway.port)
        origin = (
            f"{scheme}://",
            spec.hostname or variables.HOST,
            "" if port == _USUAL_PORTS[scheme] else f":{port}",
        )
        path = self._new_path(spec.path) if spec.path else (variables.REQUEST_URI,)
        return Redirect(spec.status_code, variables.joined((*origin, *path)), keep_query=bool(spec.path))

    def _mirror(self, spec: MirrorFilter, at: Field) -> None:
        percent = 100.0 if spec.percent is None else spec.percent
        if spec.fraction:
            percent = 100 * spec.fraction.numerator / spec.fraction.denominator
        protocol = Protocol.HTTP2 if self.finder.context.ref.kind == "GRPCRoute" else Protocol.HTTP1
        if (backend := self.finder.find(spec.backend_ref, at, protocol, Effect.IGNORED)) and percent:
            earlier = self.policies.get(Mirrors)
            self._keep(
                Mirrors(
                    (*(earlier.mirrors if isinstance(earlier, Mirrors) else ()), Mirror(backend, percent))
                )
            )

    def _authorization(self, spec: AuthFilter, at: Field) -> ExternalAuthorization:
        if ExternalAuthorization in self.policies:
            raise NotUsable(
                "IncompatibleFilters", Code.BAD_VALUE, "a rule can have only one ExternalAuth filter"
            )
        http, asked = spec.http, spec.http or spec.grpc
        protocol = Protocol.HTTP1 if http else Protocol.HTTP2
        if (backend := self.finder.find(spec.backend_ref, at, protocol, Effect.NO_BACKEND)) is None:
            raise Unguardable("the backend of its ExternalAuth filter cannot be used")
        return ExternalAuthorization(
            backend,
            grpc=http is None,
            path_prefix=_as_path(http.path).rstrip("/") if http else "",
            sent_headers=tuple(name.lower() for name in (asked.allowed_headers if asked else ())),
            copied_headers=tuple(name.lower() for name in (http.allowed_response_headers if http else ())),
            max_body_bytes=spec.forward_body.max_size,
        )


def _as_path(text: str) -> str:
    """Absolute, with its own escapes kept and every other character that a path cannot have escaped."""
    parts = _ESCAPE.split(text if text.startswith("/") else f"/{text}")
    return "".join(part if index % 2 else escaped(part) for index, part in enumerate(parts))


def _cross_origin(spec: CorsFilter) -> CrossOrigin:
    return CrossOrigin(
        tuple(dict.fromkeys(map(_as_browsers_send, spec.allow_origins))),
        spec.allow_methods,
        spec.allow_headers,
        spec.expose_headers,
        spec.allow_credentials,
        spec.max_age,
    )


def _as_browsers_send(origin: str) -> str:
    scheme = origin.partition(":")[0]
    return origin.lower().removesuffix(f":{_USUAL_PORTS.get(scheme)}")
