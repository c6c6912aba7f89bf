"""The read-only JSON API. Lists take `q`, `offset` and `limit`, and answer with `total` and `items`."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec
from aiohttp import web

from pygress.admin import views
from pygress.admin.plain import plain
from pygress.admin.state import State
from pygress.diagnostics import Ref, quoted
from pygress.model.gateway import INGRESS_GATEWAY, HostKey
from pygress.model.routes import Host

T = TypeVar("T")

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000


class AdminApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Question(msgspec.Struct, forbid_unknown_fields=True):
    """Posted, so that a header's value stays out of URLs and logs."""

    url: str
    method: str = "GET"
    headers: dict[str, str | list[str]] = {}
    client: str = "127.0.0.1"
    gateway: str = INGRESS_GATEWAY


def reply(document: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(document), status=status, content_type="application/json")


class Api:
    def __init__(self, state: State) -> None:
        self._state = state

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/status", self._status),
            web.get("/api/applied", self._applied),
            web.get("/api/hosts", self._hosts),
            web.get("/api/routes", self._routes),
            web.get("/api/diagnostics", self._diagnostics),
            web.get("/api/certificates", self._certificates),
            web.get("/api/proxies", self._proxies),
            web.get("/api/objects/{kind}/{namespace}/{name}", self._object),
            web.post("/api/explain", self._explain),
        ]

    async def _status(self, _request: web.Request) -> web.Response:
        return reply(
            {
                "unready": await self._state.unready(),
                "hosts": len(self._state.model.hosts.values),
                "ingresses": len(self._state.model.ingresses.values),
                "proxies": len(self._state.proxies()),
                "diagnostics": self._state.severities(),
            }
        )

    async def _applied(self, _request: web.Request) -> web.Response:
        waiting = await self._state.unapplied()
        return reply({"waiting_for": waiting}, 503 if waiting else 200)

    async def _hosts(self, request: web.Request) -> web.Response:
        model = self._state.model
        return _page(request, self._matching_hosts(request), lambda key: views.host_summary(model, key))

    async def _routes(self, request: web.Request) -> web.Response:
        """In the order in which they are tried."""
        name = request.query.get("host")
        hosts = self._state.model.hosts.values
        if name is None:
            keys = self._matching_hosts(request)
        elif not (keys := sorted(key for key in hosts if key.name == name.lower())):
            raise AdminApiError(404, f"there is no host {quoted(name)}")
        routes = [(key, route) for key in keys for route in hosts[key].routes]
        return _page(request, routes, lambda pair: views.route(self._state, *pair))

    def _matching_hosts(self, request: web.Request) -> list[HostKey]:
        hosts, wanted = self._state.model.hosts.values, _wanted(request)
        return [key for key in sorted(hosts) if wanted in key.name or _mentions(hosts[key], wanted)]

    async def _diagnostics(self, request: web.Request) -> web.Response:
        wanted = _wanted(request)
        diagnostics = [
            each for each in self._state.diagnostics() if not wanted or wanted in str(each).lower()
        ]
        return _page(request, diagnostics, lambda diagnostic: views.diagnostic(self._state, diagnostic))

    async def _certificates(self, request: web.Request) -> web.Response:
        """The soonest to expire first."""
        wanted = _wanted(request)
        certificates = [
            (certificate, hosts)
            for certificate, hosts in views.certificates(self._state)
            if any(wanted in text.lower() for text in (certificate.secret.qualified_name, *hosts))
        ]
        certificates.sort(key=lambda pair: (pair[0].expires, pair[0].secret))
        return _page(request, certificates, lambda pair: views.certificate(*pair))

    async def _proxies(self, request: web.Request) -> web.Response:
        wanted = _wanted(request)
        proxies = [proxy for proxy in self._state.proxies() if wanted in f"{proxy.id} {proxy.state}".lower()]
        return _page(request, proxies, lambda proxy: proxy)

    async def _object(self, request: web.Request) -> web.Response:
        """Whether an object was read, and from where, but never what it holds."""
        ref = Ref(**request.match_info)
        if not self._state.has_object(ref):
            raise AdminApiError(404, f"there is no object {quoted(str(ref))}")
        return reply(views.place(self._state, ref, ()))

    async def _explain(self, request: web.Request) -> web.Response:
        from pygress import explain  # few servers are ever asked

        try:
            asked = msgspec.json.decode(await request.read(), type=Question)
            question = explain.RequestSpec(asked.url, asked.method, asked.headers, asked.client)
            knowledge = explain.Knowledge(self._state.diagnostics)
            explanation = explain.explain(self._state.model, question, asked.gateway, knowledge)
        except ValueError as error:
            raise AdminApiError(400, str(error)) from None
        return reply({"explanation": plain(explanation), "text": explain.as_text(explanation)})


def _wanted(request: web.Request) -> str:
    return request.query.get("q", "").strip().lower()


def _mentions(host: Host, wanted: str) -> bool:
    """Whether an Ingress's name or a path holds the text."""
    for route in host.routes:
        if route.origin.ref and wanted in route.origin.ref.qualified_name:
            return True
        for match in route.matches:
            if wanted in match.path.value.lower():
                return True
    return False


def _page(request: web.Request, items: Sequence[T], show: Callable[[T], object]) -> web.Response:
    offset = _number(request, "offset", 0, 10**9)
    limit = _number(request, "limit", DEFAULT_LIMIT, MAX_LIMIT)
    return reply({"total": len(items), "items": [show(item) for item in items[offset : offset + limit]]})


def _number(request: web.Request, name: str, default: int, most: int) -> int:
    text = request.query.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 12 and int(text) <= most):
        raise AdminApiError(400, f"{name} must be a whole number from 0 to {most}")
    return int(text)
