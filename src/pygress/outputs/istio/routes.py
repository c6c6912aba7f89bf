"""The routes of one host, as those of a VirtualService and the EnvoyFilters that complete them.

istiod applies each object as it comes, so a route can be live before its patch. One that must wait for it
is written with a fault that answers 503, which only the patch lifts.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from pygress.model.guards import ClientCheck
from pygress.model.headers import HeaderEdits
from pygress.model.routes import ANY_HOST, Forward, Redirect, Respond, Route
from pygress.model.text import Source, Variable
from pygress.outputs.istio import (
    completions,
    filters,
    forwarding,
    lifting,
    matches,
    odd_paths,
    patches,
    rate_limits,
    servers,
    wrapping,
)
from pygress.outputs.istio.envoy_json import CONFIGS
from pygress.outputs.istio.filters import Scripts
from pygress.outputs.istio.objects import IstioObject, Json, present
from pygress.outputs.istio.served import IstioGateway, ServedHost
from pygress.outputs.istio.support import may_serve_unpatched
from pygress.outputs.istio.target import Target
from pygress.outputs.istio.upstreams import upstream

_SHUT: Json = {"directResponse": {"status": 503}}
_MISDIRECTED: Json = {"directResponse": {"status": 421}}
_FAULT: Json = {"fault": {"abort": {"httpStatus": 503, "percentage": {"value": 100}}}}
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_HOST = Variable(Source.HOST)
_WHOLE_URI = (Variable(Source.REQUEST_URI), Variable(Source.TRIMMED_REQUEST_URI))


class _Piece(NamedTuple):
    route: Route
    native: list[Json] | None  # its matches, if a VirtualService can spell them
    patch: Json
    limits: list[rate_limits.RateLimit]

    @property
    def waits(self) -> bool:
        return self.native is None or not may_serve_unpatched(self.route)

    @property
    def to_https(self) -> Json | None:
        """Istio's own redirect, which is all that the HTTPS port gets. For HTTP, a patch makes it exact."""
        action = self.route.action
        if self.waits or not isinstance(action, Redirect) or action.status not in _REDIRECT_STATUSES:
            return None
        usual = action.location[:-1] == ("https://", _HOST) and action.location[-1] in _WHOLE_URI
        return {"redirect": {"scheme": "https", "redirectCode": action.status}} if usual else None

    @property
    def is_simple(self) -> bool:
        """It needs no Lua, and a request gains nothing by slipping past it."""
        route = self.route
        if self.waits or self.limits or None in map(odd_paths.tolerant, route.matches):
            return False
        if self.to_https:
            return True
        if not self.patch.get(CONFIGS, {}).keys().isdisjoint(filters.SCRIPTS):
            return False
        is_open = isinstance(route.action, Forward) or route.action == Respond(503)  # a backend is missing
        return is_open or all(odd_paths.takes_all(match.path) for match in route.matches)


class RouteTable:
    def __init__(
        self, host: ServedHost, gateway: IstioGateway, wildcard_gateways: list[str], target: Target
    ) -> None:
        self._host, self._gateway, self._target = host, gateway, target
        self._wildcard_gateways = wildcard_gateways
        self._has_https = bool(wildcard_gateways) or servers.terminates_tls(host, gateway.settings, target)
        pieces = [piece for route in rate_limits.numbered(host.routes) for piece in self._pieces(route)]
        self._used_filters = {name for piece in pieces for name in piece.patch.get(CONFIGS, ())}
        is_simple = all(piece.is_simple for piece in pieces)
        self.scripts = Scripts.NONE if is_simple else Scripts.for_filters(self._used_filters)
        self.rate_limits = [limit for piece in pieces for limit in piece.limits]
        self.routes: list[Json] = []
        self.completions: dict[str, IstioObject] = {}
        if self.scripts:
            self._add_cleaner(pieces)
        elif not all(odd_paths.takes_all(match.path) for route in host.routes for match in route.matches):
            self.routes.append(odd_paths.DOT_SEGMENTS)
        for piece in pieces:
            self._add(piece)

    def _pieces(self, route: Route) -> Iterator[_Piece]:
        """A patch reaches every match of a route, so a match that needs one gets a route of its own."""
        alternatives = [matches.native(match) for match in route.matches]
        parts: list[tuple[Route, list[Json] | None]] = [(route, _joined(alternatives))]
        if None in alternatives:
            singles = (structs.replace(route, matches=(match,)) for match in route.matches)
            parts = list(zip(singles, alternatives, strict=True))
        for part, native in parts:
            patch, limits = wrapping.wrap(part, self._gateway.settings, self._target)
            if native is not None:
                del patch["match"]
            yield _Piece(part, native, patch, limits)

    def _add_cleaner(self, pieces: list[_Piece]) -> None:
        checks = (piece.route.policy(ClientCheck) for piece in pieces)
        subject = [filters.SUBJECT] if any(check and check.subject_pattern for check in checks) else []
        patch = odd_paths.cleaner([*self._used_filters, *subject])
        name = self._complete(patch, completions.over_tls(patch, ""))
        self.routes.append({"name": name, "match": [odd_paths.ODD], **_SHUT})

    def _add(self, piece: _Piece) -> None:
        route, patch = piece.route, piece.patch
        check = route.policy(ClientCheck)
        body = self._lift(piece)
        if piece.waits:
            wrapping.require_filters(patch, check, self._gateway.settings)
            body |= _FAULT if "route" in body else {}
        if self.scripts and isinstance(route.action, Forward):
            wrapping.idle_other_buffers(patch, self._used_filters)
        variants = forwarding.retry_variants(route, patch)
        secure = {} if piece.to_https and not self.scripts else completions.over_tls(patch, self._hsts(route))
        name = self._complete({} if check else patch, secure, route)
        if self.scripts:
            alternatives = piece.native or [matches.wider(route.matches[0])]
        else:
            alternatives = _joined([odd_paths.tolerant(match) for match in route.matches])
        place = self._own_server() if check else {}
        for test, retries in variants:
            listed = [match | test | place for match in alternatives]
            self.routes.append({"name": name, "match": listed, **body, **retries})
        if check:
            self._refuse_elsewhere(alternatives)

    def _lift(self, piece: _Piece) -> Json:
        route, patch, action = piece.route, piece.patch, piece.route.action
        if isinstance(action, Forward):
            targets = [upstream(each, self._target).destination() for each in action.backends()]
            body = lifting.lift_forward(patch, targets)
            headers = forwarding.with_client_details(
                lifting.lift_headers(patch), route, action, self._gateway.settings.forwarding
            )
            return body | {"headers": headers}
        if piece.waits or isinstance(action, Redirect):
            return piece.to_https or dict(_SHUT)  # Istio allows no fault here, so the patch brings the answer
        answer = patch.pop("direct_response")
        text = answer.get("body", {}).get("inline_string")
        return {"directResponse": present(status=answer["status"], body=present(string=text))}

    def _complete(self, plain: Json, secure: Json, route: Route | None = None) -> str:
        """Returns the name by which the patches find the route."""
        text = json.dumps([plain, secure])
        upstreams = [upstream(backend, self._target) for backend in route.backends()] if route else []
        completion = completions.completion(
            plain,
            secure if self._has_https else {},
            self._gateway,
            self._target,
            self._chain_depth() if route and route.policy(ClientCheck) else (),
            {each.host for each in upstreams if each.cluster in text},
        )
        if completion is None:
            return route.origin.ref.qualified_name if route and route.origin.ref else "pygress"
        self.completions[completion.name] = completion
        return completion.name

    def _hsts(self, route: Route) -> str:
        edits = route.policy(HeaderEdits) or HeaderEdits()
        return "" if any(edit.name == completions.HSTS for edit in edits.response) else self._host.hsts

    def _chain_depth(self) -> Iterator[Json]:
        authority = self._host.tls and self._host.tls.client_authority
        if authority and authority.max_depth is not None and self._host.name != ANY_HOST:
            yield patches.limit_chain_depth(self._host.name, authority.max_depth)

    def _own_server(self) -> Json:
        server = servers.tls_gateway_name(self._host.name, self._target)
        return {"gateways": [server], "port": self._gateway.listeners.https.port}

    def _refuse_elsewhere(self, alternatives: list[Json]) -> None:
        """Only the host's own HTTPS server has asked the client for a certificate."""
        places: list[Json] = [{"port": self._gateway.listeners.http.port}]
        places += [{"gateways": self._wildcard_gateways}] if self._wildcard_gateways else []
        elsewhere = [match | place for match in alternatives for place in places]
        self.routes.append({"name": "pygress.misdirected", "match": elsewhere, **_MISDIRECTED})


def _joined(alternatives: list[list[Json] | None]) -> list[Json]:
    return [match for spellings in alternatives for match in spellings or ()]
