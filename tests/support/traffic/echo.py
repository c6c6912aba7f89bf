"""Backends that answer with what they were sent.

The reply is JSON: backend, method, path, version, headers, body_bytes, body. A request steers it with
`x-echo-status: 503`, `x-echo-delay: SECONDS`, `x-echo-header: NAME: VALUE` (repeatable) and
`x-echo-fail-times: N` (503 for the first N requests to that path). A WebSocket gets its messages back.
"""

import asyncio
import collections
import threading

from aiohttp import web

BODY_SHOWN = 4096


class Echo:
    """`with Echo("a") as backend:` serves on `backend.port`, from a thread of its own."""

    def __init__(self, name="echo", *, host="127.0.0.1", port=0, tls=None, handler=None):
        """`tls` is a server-side SSLContext. `handler` is an aiohttp handler to answer with instead."""
        self.name, self.host, self.port = name, host, port
        self.seen = collections.deque(maxlen=1000)
        self._tls = tls
        self._handler = handler or self._answer
        self._attempts = collections.Counter()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        server = web.Server(self._handler, access_log=None, max_field_size=65536, max_line_size=65536)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, self.host, self.port, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]

    async def _answer(self, request):
        if request.headers.get("upgrade", "").lower() == "websocket":
            return await _repeat_messages(request)
        seen = await self._describe(request)
        self.seen.append(seen)
        await asyncio.sleep(float(request.headers.get("x-echo-delay", 0)))
        response = web.json_response(seen, status=self._status(request), headers={"x-backend": self.name})
        for line in request.headers.getall("x-echo-header", ()):
            name, _, value = line.partition(":")
            response.headers.add(name, value.strip())
        return response

    async def _describe(self, request):
        size, start = 0, b""
        async for chunk in request.content.iter_any():
            size += len(chunk)
            start += chunk[: BODY_SHOWN - len(start)]
        return {
            "backend": self.name,
            "method": request.method,
            "path": request.raw_path,
            "version": "{}.{}".format(*request.version),
            "headers": {name.lower(): ", ".join(request.headers.getall(name)) for name in request.headers},
            "body_bytes": size,
            "body": start.decode(errors="replace"),
        }

    def _status(self, request):
        if failures := int(request.headers.get("x-echo-fail-times", 0)):
            self._attempts[request.raw_path] += 1
            if self._attempts[request.raw_path] <= failures:
                return 503
        return int(request.headers.get("x-echo-status", 200))


async def _repeat_messages(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    async for message in socket:
        await socket.send_str(message.data)
    return socket
