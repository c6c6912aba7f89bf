"""The HTTPS side of a webhook."""

import contextlib
import functools
import inspect
import logging
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

import msgspec
from aiohttp import web

from pygress.hostport import asyncio_host
from pygress.kube.reviews.certificate import ReloadingCertificate
from pygress.kube.reviews.review import Handler, MalformedReviewError, decode, encode

log = logging.getLogger(__name__)

MAX_BODY_MIB = 6
SHUTDOWN_SECONDS = 5.0


@contextlib.asynccontextmanager
async def serve_reviews(
    handlers: Mapping[str, Handler], *, host: str, port: int, certificate: Path, key: Path
) -> AsyncIterator[None]:
    """Serve each handler at its path, and `GET /healthz`. A path that ends in `/` takes all below it.

    A handler that raises costs its request a 500, which leaves the outcome to the webhook's
    `failurePolicy`. Entering raises `CertificateError`, or `OSError` if the port cannot be bound.
    """
    tls = ReloadingCertificate(certificate, key)
    app = web.Application(client_max_size=MAX_BODY_MIB * 2**20)
    app.router.add_get("/healthz", _healthy)
    for path, handler in handlers.items():
        pattern = path + "{subpath:.*}" if path.endswith("/") else path
        app.router.add_post(pattern, functools.partial(_answer, handler))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_SECONDS)
    await runner.setup()
    try:
        await web.TCPSite(runner, asyncio_host(host), port, ssl_context=tls.context).start()
        yield
    finally:
        await runner.cleanup()


async def _healthy(_request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _answer(handler: Handler, request: web.Request) -> web.Response:
    if request.content_type != "application/json":
        return _refuse(415, "the Content-Type must be application/json")
    try:
        envelope = decode(await request.read())
    except web.HTTPRequestEntityTooLarge:
        return _refuse(400, f"the body is larger than {MAX_BODY_MIB} MiB")
    except MalformedReviewError as error:
        return _refuse(400, str(error))
    verdict = handler(
        msgspec.structs.replace(envelope.request, subpath=request.match_info.get("subpath", ""))
    )
    if inspect.isawaitable(verdict):
        verdict = await verdict
    return web.Response(body=encode(envelope, verdict), content_type="application/json")


def _refuse(status: int, reason: str) -> web.Response:
    log.warning("refused a review: %r", reason)
    return web.Response(status=status, text=reason + "\n")
