"""The admin port's HTTP application."""

import ipaddress
from collections import Counter
from importlib import resources
from typing import Protocol

from aiohttp import web
from aiohttp.typedefs import Handler

from pygress.admin.api import AdminApiError, Api, reply
from pygress.admin.metrics import Metrics
from pygress.admin.state import State

MAX_BODY_BYTES = 64 * 1024

_PROMETHEUS = {"content-type": "text/plain; version=0.0.4; charset=utf-8"}
_CONSOLE = resources.files("pygress.admin") / "console"
_CONTENT_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class EnvoyPages(Protocol):
    """Each gives None while Envoy does not answer."""

    async def metrics(self) -> bytes | None: ...

    async def traffic(self) -> bytes | None: ...


def application(
    state: State,
    metrics: Metrics,
    *,
    loopback: bool,
    envoy: EnvoyPages | None = None,
) -> web.Application:
    async def healthy(_request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def ready(_request: web.Request) -> web.Response:
        reasons = await state.unready()
        return web.Response(text="\n".join(reasons or ["ok"]) + "\n", status=503 if reasons else 200)

    async def own_metrics(_request: web.Request) -> web.Response:
        counts = Counter(proxy.state for proxy in state.proxies())
        for name in ("synced", "pending", "rejected"):
            metrics.proxies.labels(name).set(counts[name])
        return web.Response(body=await metrics.exposition(), headers=_PROMETHEUS)

    async def proxy_metrics(_request: web.Request) -> web.Response:
        return web.Response(body=_answered(await _running(envoy).metrics()), headers=_PROMETHEUS)

    async def traffic_metrics(_request: web.Request) -> web.Response:
        page = _answered(await _running(envoy).traffic())
        return web.Response(body=page + await metrics.nginx_exposition(), headers=_PROMETHEUS)

    middlewares = [_finish, _refuse_foreign_names] if loopback else [_finish]
    app = web.Application(middlewares=middlewares, client_max_size=MAX_BODY_BYTES)
    app.add_routes([web.get("/healthz", healthy), web.get("/readyz", ready)])
    app.add_routes([web.get("/metrics", own_metrics), web.get("/metrics/envoy", proxy_metrics)])
    app.add_routes([web.get("/metrics/traffic", traffic_metrics)])
    app.add_routes(Api(state, envoy.traffic if envoy else None).routes())
    app.add_routes(
        web.get(f"/{name}", _console) for name in ("", *(each.name for each in _CONSOLE.iterdir()))
    )
    return app


def _running(envoy: EnvoyPages | None) -> EnvoyPages:
    if envoy is None:
        raise AdminApiError(404, "this process runs no Envoy")
    return envoy


def _answered(page: bytes | None) -> bytes:
    if page is None:
        raise AdminApiError(503, "Envoy does not answer")
    return page


async def _console(request: web.Request) -> web.Response:
    name = request.path[1:] or "index.html"
    content_type = _CONTENT_TYPES[name.rpartition(".")[2]]
    return web.Response(text=(_CONSOLE / name).read_text("utf-8"), content_type=content_type)


@web.middleware
async def _finish(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        response = await handler(request)
    except AdminApiError as error:
        response = reply({"error": str(error)}, error.status)
    response.headers.update(_HEADERS)
    return response


@web.middleware
async def _refuse_foreign_names(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A web page could otherwise read the API by pointing its own name at the loopback address."""
    if request.path.startswith("/api/") and not _is_local(request.headers.get("host", "localhost")):
        raise AdminApiError(403, "on loopback the API answers only to localhost or an IP address")
    return await handler(request)


def _is_local(authority: str) -> bool:
    name = authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name.lower() == "localhost"
    return True
