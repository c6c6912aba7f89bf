"""REST-JSON polling. Each distinct poll is a stream, so that pollers are ordered like other clients."""

import asyncio
import json
import ssl
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from typing import Any

from aiohttp import web
from google.protobuf import json_format

from pygress.hostport import host_port
from pygress.proto import discovery
from pygress.xds.credentials import Credentials, credentials_of
from pygress.xds.dump import to_dict
from pygress.xds.hooks import log
from pygress.xds.protocol.stream import Stream
from pygress.xds.protocol.values import Refused, Request, Response, Variant
from pygress.xds.resource import Resource
from pygress.xds.sessions import Caller, Sessions
from pygress.xds.transport import csds, decoding
from pygress.xds.transport.services import SERVICES
from pygress.xds.transport.tls import MutualTls

_HTTP_STATUS = {
    "INVALID_ARGUMENT": HTTPStatus.BAD_REQUEST,
    "UNAUTHENTICATED": HTTPStatus.UNAUTHORIZED,
    "PERMISSION_DENIED": HTTPStatus.FORBIDDEN,
    "RESOURCE_EXHAUSTED": HTTPStatus.TOO_MANY_REQUESTS,
    "UNAVAILABLE": HTTPStatus.SERVICE_UNAVAILABLE,
}
_SWEEPS_PER_TIMEOUT = 4
_CONVERSIONS_BETWEEN_PAUSES = 50


@asynccontextmanager
async def listen(sessions: Sessions, host: str, port: int, tls: MutualTls | None) -> AsyncIterator[int]:
    pollers = _Pollers(sessions)
    app = web.Application(client_max_size=sessions.limits.max_request_bytes, middlewares=[_refusals])
    app.router.add_post("/v3/discovery:client_status", partial(_client_status, sessions))
    for service in SERVICES:
        if service.path:
            app.router.add_post(f"/v3/discovery:{service.path}", partial(pollers.poll, service.type_url))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    sweeper = asyncio.create_task(pollers.sweep())
    try:
        await web.TCPSite(runner, host, port, ssl_context=_ssl_context(tls) if tls else None).start()
        yield runner.addresses[0][1]
    finally:
        sweeper.cancel()
        await runner.cleanup()
        pollers.close()


def _ssl_context(tls: MutualTls) -> ssl.SSLContext:
    files = tls.watch()

    def use_current_files(connection: Any, server_name: str | None, initial: Any) -> None:
        connection.context = files.current().context

    context = files.current().context
    context.sni_callback = use_current_files
    return context


@web.middleware
async def _refusals(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refused as refusal:
        status = _HTTP_STATUS.get(refusal.status, HTTPStatus.INTERNAL_SERVER_ERROR)
        return web.Response(status=status, text=f"{refusal}\n")


def _peer(http: web.Request) -> str:
    """Without a port, since polls come over any connection."""
    return host_port(http.remote or "", "*")


def _credentials(http: web.Request) -> Credentials:
    connection = http.get_extra_info("ssl_object")
    der = connection.getpeercert(binary_form=True) if connection else None
    return credentials_of(ssl.DER_cert_to_PEM_cert(der) if der else None, http.headers.items())


async def _parse(http: web.Request, kind: Any) -> Any:
    try:
        fields = json.loads(await http.read())
        if not isinstance(fields, dict):
            raise ValueError("it must be a JSON object")
        if isinstance(node := fields.get("node"), dict):
            node.pop("extensions", None)  # hundreds of entries in every poll, and of no use here
        return json_format.ParseDict(fields, kind(), ignore_unknown_fields=True)
    except (ValueError, TypeError, RecursionError, json_format.Error) as error:
        message = f"the request is not a valid {kind.DESCRIPTOR.name}: {str(error)[:200]}"
        raise Refused(message, "INVALID_ARGUMENT") from error


async def _client_status(sessions: Sessions, http: web.Request) -> web.Response:
    request = await _parse(http, discovery.client_status().ClientStatusRequest)
    response = await csds.client_status(await sessions.visible_to(_credentials(http)), request)
    for config in response.config:
        for entry in config.generic_xds_configs:
            if discovery.message_class(entry.xds_config.type_url) is None:
                entry.ClearField("xds_config")
    return web.json_response(json_format.MessageToDict(response, preserving_proto_field_name=True))


class _Pollers:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._streams: OrderedDict[Hashable, tuple[Stream, float]] = OrderedDict()  # longest silent first
        self._json: dict[tuple[str, str], bytes] = {}
        self._older_json: dict[tuple[str, str], bytes] = {}

    async def poll(self, type_url: str, http: web.Request) -> web.Response:
        message = await _parse(http, discovery.messages().DiscoveryRequest)
        caller = Caller(decoding.node_of(message), _peer(http), _credentials(http))
        response = await self._answer(caller, type_url, decoding.sotw_request(message))
        if response is None:
            return web.Response(status=HTTPStatus.NOT_MODIFIED)
        return web.Response(body=await self._encode(response), content_type="application/json")

    async def _answer(self, caller: Caller, type_url: str, request: Request) -> Response | None:
        key = caller.peer, caller.node, caller.credentials.identity(), type_url, frozenset(request.names)
        known = self._streams.pop(key, None)
        sessions = self._sessions
        stream = known[0] if known else await sessions.open(caller, Variant.POLL, type_url, lambda: None)
        try:
            await sessions.receive(stream, request)
            response = sessions.next_response(stream)
        except BaseException:
            sessions.close(stream)
            raise
        if overtaken := self._streams.pop(key, None):  # the same poll came again while a callback ran
            sessions.close(overtaken[0])
        self._streams[key] = stream, sessions.clock()
        if not stream.client.started:
            raise Refused("nothing has been published for this node yet", "UNAVAILABLE")
        return response

    async def _encode(self, response: Response) -> bytes:
        parts = []
        for count, resource in enumerate(response.resources, start=1):
            parts.append(self._as_json(resource))
            if count % _CONVERSIONS_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
        envelope = json.dumps({"version_info": response.version, "type_url": response.type_url}).encode()
        return b'%s, "resources": [%s]}' % (envelope[:-1], b",".join(parts))

    def _as_json(self, resource: Resource) -> bytes:
        key = resource.type_url, resource.version
        if key not in self._json:
            try:
                self._json[key] = (
                    self._older_json.get(key) or json.dumps(to_dict(resource, redact=False)).encode()
                )
            except ValueError as error:
                log.error("cannot answer a poll: %s", error)
                raise Refused(str(error), "INTERNAL") from error
        return self._json[key]

    async def sweep(self) -> None:
        """Forget pollers that have gone silent, and JSON that nobody has been sent lately."""
        timeout = self._sessions.limits.poller_timeout
        while True:
            for _ in range(_SWEEPS_PER_TIMEOUT):
                await asyncio.sleep(timeout / _SWEEPS_PER_TIMEOUT)
                self.close(silent_since=self._sessions.clock() - timeout)
            self._older_json, self._json = self._json, {}

    def close(self, silent_since: float = float("inf")) -> None:
        while self._streams and next(iter(self._streams.values()))[1] <= silent_since:
            _, (stream, _) = self._streams.popitem(last=False)
            self._sessions.close(stream)
