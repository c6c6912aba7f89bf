"""The routes of one host, as those of a VirtualService and the EnvoyFilters that complete them.

istiod applies each object as it comes, so a route can be live before its patch. One that must wait for it
is written with a fault that answers 503, which only the patch lifts.
"""

import json
from collections.abc import Iterator

from pygress.model.guards import ClientCheck
from pygress.model.headers import HeaderEdits
from pygress.model.routes import ANY_HOST, Forward, Redirect, Route
from pygress.outputs.istio import (
    completions,
    filters,
    forwarding,
    lifting,
    matches,
    odd_paths,
    patches,
    ports,
    rate_limits,
    servers,
    wrapping,
)
from pygress.outputs.istio.envoy_json import CONFIGS
from pygress.outputs.istio.filters import Scripts
from pygress.outputs.istio.objects import IstioObject, Json, present
from pygress.outputs.istio.pieces import Piece, are_simple, pieces_of
from pygress.outputs.istio.served import IstioGateway, ServedHost
from pygress.outputs.istio.target import Target
from pygress.outputs.istio.upstreams import upstream

_SHUT: Json = {"directResponse": {"status": 503}}
_MISDIRECTED: Json = {"directResponse": {"status": 421}}
_FAULT: Json = {"fault": {"abort": {"httpStatus": 503, "percentage": {"value": 100}}}}


class RouteTable:
    def __init__(
        self, host: ServedHost, gateway: IstioGateway, wildcard_gateways: list[str], target: Target
    ) -> None:
        self._host, self._gateway, self._target = host, gateway, target
        self._wildcard_gateways = wildcard_gateways
        self._has_https = bool(wildcard_gateways) or servers.terminates_tls(host, gateway.settings, target)
        pieces = [
            piece
            for route in rate_limits.numbered(host.routes)
            for piece in pieces_of(route, gateway.settings, target)
        ]
        if self._has_https and not gateway.settings.forwarding.trusts_scheme_and_host:
            pieces = ports.divided(pieces, gateway.listeners)
        self._used_filters = {name for piece in pieces for name in piece.patch.get(CONFIGS, ())}
        self.scripts = Scripts.NONE if are_simple(pieces) else Scripts.for_filters(self._used_filters)
        self.rate_limits = [limit for piece in pieces for limit in piece.limits if self.scripts]
        self.routes: list[Json] = []
        self.completions: dict[str, IstioObject] = {}
        if self.scripts:
            self._add_cleaner(pieces)
        elif narrow := {piece.port for piece in pieces if not piece.takes_all_paths}:
            self.routes.append(odd_paths.dot_segments(narrow.pop() if len(narrow) == 1 else 0))
        for piece in pieces:
            self._add(piece)

    def _add_cleaner(self, pieces: list[Piece]) -> None:
        checks = (piece.route.policy(ClientCheck) for piece in pieces)
        subject = [filters.SUBJECT] if any(check and check.subject_pattern for check in checks) else []
        name = self._complete(odd_paths.cleaner([*self._used_filters, *subject]))
        self.routes.append({"name": name, "match": [odd_paths.ODD], **_SHUT})

    def _add(self, piece: Piece) -> None:
        route, patch = piece.route, piece.patch
        check = route.policy(ClientCheck)
        body = self._lift(piece)
        if piece.waits:
            body |= _FAULT if "route" in body else {}
            if self.scripts:
                wrapping.require_scripts(patch, check, self._gateway.settings)
            else:
                wrapping.require_filters(patch)
        if self.scripts:
            wrapping.idle_other_buffers(patch, self._used_filters if "route" in body else ())
            alternatives = piece.native or [matches.wider(route.matches[0])]
        else:
            alternatives = piece.tolerant_matches
            if piece.limits:
                patch.setdefault(CONFIGS, {}).update(rate_limits.for_one_route(piece.limits))
        if piece.to_https and not self.scripts:  # so only the HTTP port has the script for it
            name = self._complete(piece.exact_redirect, route, self._gateway.listeners.http.port)
        else:
            name = self._complete(patch, route)
        body |= {"name": name, **piece.retries}
        for place, fields in self._places(piece, body):
            self.routes.append({"match": [match | place for match in alternatives], **fields})
        if check:
            self._refuse_elsewhere(alternatives)

    def _places(self, piece: Piece, body: Json) -> list[tuple[Json, Json]]:
        """Where the route is served, and with which fields. istiod builds each only for its own port."""
        edits = piece.route.policy(HeaderEdits) or HeaderEdits()
        has_own = any(edit.name == forwarding.HSTS for edit in edits.response)
        secure = body
        if self._host.hsts and self._has_https and not (has_own or piece.to_https):
            secure = body | {"headers": forwarding.with_hsts(body.get("headers", {}), self._host.hsts)}
        http, https = ({"port": listener.port} for listener in self._gateway.listeners)
        if piece.route.policy(ClientCheck):
            return [(https | {"gateways": [servers.tls_gateway_name(self._host.name, self._target)]}, secure)]
        if piece.port:
            return [(https, secure) if piece.port == https["port"] else (http, body)]
        return [({}, body)] if secure is body else [(http, body), (https, secure)]

    def _lift(self, piece: Piece) -> Json:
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

    def _complete(self, patch: Json, route: Route | None = None, port: int = 0) -> str:
        """Returns the name by which the patch finds the route."""
        if not patch:
            return route.origin.ref.qualified_name if route and route.origin.ref else "pygress"
        text = json.dumps(patch)
        upstreams = [upstream(backend, self._target) for backend in route.backends()] if route else []
        completion = completions.completion(
            patch,
            port,
            self._target,
            self._chain_depth() if route and route.policy(ClientCheck) else (),
            {each.host for each in upstreams if each.cluster in text},
        )
        self.completions[completion.name] = completion
        return completion.name

    def _chain_depth(self) -> Iterator[Json]:
        authority = self._host.tls and self._host.tls.client_authority
        if authority and authority.max_depth is not None and self._host.name != ANY_HOST:
            yield patches.limit_chain_depth(self._host.name, authority.max_depth)

    def _refuse_elsewhere(self, alternatives: list[Json]) -> None:
        """Only the host's own HTTPS server has asked the client for a certificate."""
        places: list[Json] = [{"port": self._gateway.listeners.http.port}]
        places += [{"gateways": self._wildcard_gateways}] if self._wildcard_gateways else []
        elsewhere = [match | place for match in alternatives for place in places]
        self.routes.append({"name": "pygress.misdirected", "match": elsewhere, **_MISDIRECTED})
