"""One route of the model, as routes of a VirtualService and the patches that complete them.

istiod applies each object as it comes, so a route can be live before its patch. One that must wait for it
is written with a fault that answers 503, which only the patch lifts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import structs

from pygress.model.guards import ClientCheck
from pygress.model.routes import Forward, Redirect, Route
from pygress.model.text import Source, Variable
from pygress.outputs.istio import forwarding, lifting, matches, names, patches, servers, wrapping
from pygress.outputs.istio.objects import Json, present
from pygress.outputs.istio.served import IstioGateway, ServedHost
from pygress.outputs.istio.support import may_serve_unpatched
from pygress.outputs.istio.target import Target
from pygress.outputs.istio.upstreams import upstream

SHUT: Json = {"directResponse": {"status": 503}}
_MISDIRECTED: Json = {"directResponse": {"status": 421}}
_FAULT: Json = {"fault": {"abort": {"httpStatus": 503, "percentage": {"value": 100}}}}
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_HOST = Variable(Source.HOST)
_WHOLE_URI = (Variable(Source.REQUEST_URI), Variable(Source.TRIMMED_REQUEST_URI))


@dataclass
class RouteTable:
    host: ServedHost
    gateway: IstioGateway
    wildcard_gateways: list[str]
    target: Target
    routes: list[Json] = field(default_factory=list)
    patches: list[Json] = field(default_factory=list)
    rate_limits: list[wrapping.RateLimit] = field(default_factory=list)
    _names: set[str] = field(default_factory=set)

    def add(self, route: Route) -> None:
        for piece, native in _pieces(route):
            self._add(piece, native)

    def _add(self, route: Route, native: list[Json] | None) -> None:
        patch, rate_limits = wrapping.wrap(route, self.gateway.settings, self.target)
        self.rate_limits += rate_limits
        if native is not None:
            del patch["match"]
        waits = native is None or not may_serve_unpatched(route)
        body = self._lift(route, patch, waits)
        if waits:
            wrapping.require_filters(patch, route.policy(ClientCheck), self.gateway.settings)
            body |= _FAULT if "route" in body else {}
        name = self._name(route, waits)
        alternatives = native or [matches.wider(route.matches[0])]
        # All under one name, so that one patch serves them.
        for test, retries in forwarding.retry_variants(route, patch):
            self._list(name, route, [match | test for match in alternatives], body | retries)
        if route.policy(ClientCheck):
            self._refuse_elsewhere(alternatives)
        if patch:
            self.patches.append(patches.merge_route(name, patch))

    def _lift(self, route: Route, patch: Json, waits: bool) -> Json:
        action = route.action
        if isinstance(action, Forward):
            targets = [upstream(each, self.target).destination() for each in action.backends()]
            body = lifting.lift_forward(patch, targets)
            headers = lifting.lift_headers(patch)
            return body | {
                "headers": forwarding.with_client_details(
                    headers, route, action, self.gateway.settings.forwarding
                )
            }
        if waits:
            return dict(SHUT)  # Istio allows no fault here, so the patch brings the answer
        if isinstance(action, Redirect):
            return _to_https(action) or dict(SHUT)
        answer = patch.pop("direct_response")
        text = answer.get("body", {}).get("inline_string")
        return {"directResponse": present(status=answer["status"], body=present(string=text))}

    def _list(self, name: str, route: Route, alternatives: list[Json], body: Json) -> None:
        if route.policy(ClientCheck):
            server = servers.tls_gateway_name(self.host.name, self.target)
            alternatives = [
                match | {"gateways": [server], "port": self.gateway.listeners.https.port}
                for match in alternatives
            ]
        self.routes.append({"name": name, "match": alternatives, **body})

    def _refuse_elsewhere(self, alternatives: list[Json]) -> None:
        """Only the host's own HTTPS server has asked the client for a certificate."""
        places: list[Json] = [{"port": self.gateway.listeners.http.port}]
        places += [{"gateways": self.wildcard_gateways}] if self.wildcard_gateways else []
        elsewhere = [match | place for match in alternatives for place in places]
        self.routes.append({"name": "pygress.misdirected", "match": elsewhere, **_MISDIRECTED})

    def _name(self, route: Route, waits: bool) -> str:
        """Patches find routes by name alone. It changes when an older patch must not open the route."""
        action = route.action
        leads_to = (
            sorted({str(backend.address) for backend in action.backends()})
            if isinstance(action, Forward)
            else ()
        )
        identity = (self.host.name, route.matches, waits and leads_to, waits, type(action).__name__)
        name = (
            f"{route.origin.ref.qualified_name if route.origin.ref else 'pygress'}-{names.digest(identity)}"
        )
        while name in self._names:
            name += "+"
        self._names.add(name)
        return name


def _pieces(route: Route) -> Iterator[tuple[Route, list[Json] | None]]:
    """A patch reaches every match of a route, so a match that needs one gets a route of its own."""
    alternatives = [matches.native(match) for match in route.matches]
    if None not in alternatives:
        yield route, [match for spellings in alternatives for match in spellings or ()]
        return
    for match, native in zip(route.matches, alternatives, strict=True):
        yield structs.replace(route, matches=(match,)), native


def _to_https(redirect: Redirect) -> Json | None:
    """Serves until the patch brings the exact form."""
    location = redirect.location
    usual = location[:-1] == ("https://", _HOST) and location[-1] in _WHOLE_URI
    if not (usual and redirect.status in _REDIRECT_STATUSES):
        return None
    return {"redirect": {"scheme": "https", "redirectCode": redirect.status}}
