"""A TCP relay that stands in for a Service, and for a network that fails."""

import asyncio
import contextlib
import socket
import threading


class Relay:
    """Sends each connection to the first of `targets`, loopback ports, that accepts it."""

    def __init__(self, *targets):
        self.targets = list(targets)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self.port = 0
        self._servers = []
        self._writers = set()
        self._flowing = asyncio.Event()
        self._flowing.set()

    def __enter__(self):
        self._thread.start()
        self.listen()
        return self

    def listen(self):
        """Also accept connections, on the same port, in the caller's network namespace."""
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self._servers.append(self._call(asyncio.start_server(self._connect, sock=listener)))

    def __exit__(self, *_error):
        self._call(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @contextlib.contextmanager
    def cut(self):
        """Break the open connections, and refuse new ones."""
        targets, self.targets = self.targets, []
        self._call(self._abort())
        try:
            yield
        finally:
            self.targets = targets

    @contextlib.contextmanager
    def stalled(self):
        """Keep the connections open, and pass nothing on."""
        self._loop.call_soon_threadsafe(self._flowing.clear)
        try:
            yield
        finally:
            self._loop.call_soon_threadsafe(self._flowing.set)

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _abort(self):
        for writer in self._writers:
            writer.transport.abort()

    async def _close(self):
        for server in self._servers:
            server.close()
        self.targets = []
        self._flowing.set()
        await self._abort()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    async def _connect(self, client_reader, client_writer):
        self._writers.add(client_writer)
        for port in self.targets:
            with contextlib.suppress(OSError):
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(self._copy(client_reader, writer), self._copy(reader, client_writer))
                break
        client_writer.close()
        self._writers.discard(client_writer)

    async def _copy(self, reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(65536):
                await self._flowing.wait()
                writer.write(data)
                await writer.drain()
