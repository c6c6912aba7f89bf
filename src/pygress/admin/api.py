"""The read-only JSON API. Lists take `q`, `offset` and `limit`, and answer with `total` and `items`."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import msgspec
from aiohttp import web

from pygress import explain
from pygress.admin import gateway_views, views
from pygress.admin.hosts import Hosts
from pygress.admin.plain import plain
from pygress.admin.route_traffic import route_counts
from pygress.admin.search import Search
from pygress.admin.state import State
from pygress.diagnostics import Ref, quoted
from pygress.model.gateway import INGRESS_GATEWAY, HostKey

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
    def __init__(self, state: State, traffic_page: Callable[[], Awaitable[bytes | None]] | None) -> None:
        self._state, self._traffic_page = state, traffic_page

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/status", self._status),
            web.get("/api/applied", self._applied),
            web.get("/api/hosts", self._hosts),
            web.get("/api/host", self._host),
            web.get("/api/traffic", self._traffic),
            web.get("/api/gateways", self._gateways),
            web.get("/api/policies", self._policies),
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
        hosts = Hosts(self._state)
        keys = hosts.found_by(self._search(request))
        if request.query.get("failing") == "true":
            keys = list(filter(hosts.faults, keys))
        return _page(request, keys, lambda key: views.host_summary(self._state.model, hosts, key))

    async def _host(self, request: web.Request) -> web.Response:
        return reply(views.host_details(self._state, Hosts(self._state), self._named_hosts(request)))

    async def _routes(self, request: web.Request) -> web.Response:
        """In the order in which they are tried."""
        hosts, served = Hosts(self._state), self._state.model.hosts.values
        is_named = "host" in request.query
        keys = self._named_hosts(request) if is_named else hosts.found_by(self._search(request))
        routes = [(key, route) for key in keys for route in served[key].routes]
        return _page(request, routes, lambda pair: views.route(self._state, hosts, *pair))

    async def _traffic(self, request: web.Request) -> web.Response:
        served = self._state.model.hosts.values
        origins = {route.origin.ref for key in self._named_hosts(request) for route in served[key].routes}
        page = await self._traffic_page() if self._traffic_page else None
        if page is None:
            return reply({"items": None})
        return reply({"items": await asyncio.to_thread(route_counts, page, set(filter(None, origins)))})

    def _named_hosts(self, request: web.Request) -> list[HostKey]:
        name = request.query.get("host", "")
        if keys := sorted(key for key in self._state.model.hosts.values if key.name == name.lower()):
            return keys
        raise AdminApiError(404, f"there is no host {quoted(name)}")

    def _search(self, request: web.Request) -> Search:
        return Search(_wanted(request), self._state.inventory)

    async def _diagnostics(self, request: web.Request) -> web.Response:
        search, diagnostics = self._search(request), self._state.diagnostics()
        if search.text:
            of_hosts = Hosts(self._state).diagnostics_found_by(search)
            diagnostics = [each for each in diagnostics if each in of_hosts or search.finds_diagnostic(each)]
        return _page(request, diagnostics, lambda diagnostic: views.diagnostic(self._state, diagnostic))

    async def _gateways(self, request: web.Request) -> web.Response:
        found = [each for each in gateway_views.gateway_ids(self._state.model) if _wanted(request) in each]
        return _page(request, found, lambda identity: gateway_views.gateway(self._state, identity))

    async def _policies(self, request: web.Request) -> web.Response:
        search, diagnostics = self._search(request), self._state.diagnostics()
        policies = self._state.inventory.policies()
        found = [ref for ref in policies if search.text in str(ref).lower() or search.finds_object([ref])]
        return _page(request, found, lambda ref: gateway_views.policy(self._state, ref, diagnostics))

    async def _certificates(self, request: web.Request) -> web.Response:
        """Those that are not valid yet first, and then the soonest to expire."""
        register, search, now = self._state.certificates, self._search(request), time.time()
        found = [
            (usage, validity)
            for usage, validity in (await register.validities()).items()
            if search.finds_object([usage.secret]) or any(map(search.finds_host, register.hosts(usage)))
        ]
        found.sort(key=lambda pair: (pair[1].starts <= now, pair[1].expires, pair[0]))
        return _page(request, found, lambda pair: views.certificate(self._state, *pair))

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


def _page(request: web.Request, items: Sequence[T], show: Callable[[T], object]) -> web.Response:
    offset = _number(request, "offset", 0, 10**9)
    limit = _number(request, "limit", DEFAULT_LIMIT, MAX_LIMIT)
    return reply({"total": len(items), "items": [show(item) for item in items[offset : offset + limit]]})


def _number(request: web.Request, name: str, default: int, most: int) -> int:
    text = request.query.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 12 and int(text) <= most):
        raise AdminApiError(400, f"{name} must be a whole number from 0 to {most}")
    return int(text)
