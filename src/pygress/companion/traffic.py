"""Serves /metrics/traffic for the status port of the Envoy beside it."""

import asyncio
from http import HTTPStatus
from pathlib import Path

from pygress.http_server import ServerRequest, ServerResponse
from pygress.local_http import LocalAddress, LocalCallError
from pygress.traffic.exposition import CONTENT_TYPE, traffic_page
from pygress.traffic.stats import ADMIN_HEADER


class TrafficPage:
    def __init__(self) -> None:
        self._turn = asyncio.Lock()  # eager scrapers must leave threads for password checks

    async def handle(self, request: ServerRequest) -> ServerResponse:
        if not (written := request.headers.get(ADMIN_HEADER.encode(), b"").decode()):
            return ServerResponse(HTTPStatus.BAD_REQUEST)
        admin: LocalAddress = ("127.0.0.1", int(written)) if written.isdecimal() else Path(written)
        try:
            async with self._turn:
                page = await asyncio.to_thread(traffic_page, admin)
        except LocalCallError:
            return ServerResponse(HTTPStatus.SERVICE_UNAVAILABLE, b"Envoy does not answer\n")
        return ServerResponse(HTTPStatus.OK, page, (("content-type", CONTENT_TYPE),))
