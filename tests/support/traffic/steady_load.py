"""Requests without pause on kept and on new connections, of which none may fail."""

import collections
import contextlib
import http.client
import itertools
import threading

from tests.support.traffic.gateway import trusting
from tests.support.waiting import wait_until

PAUSE_SECONDS = 0.005
WITNESSED = 20


class SteadyLoad:
    """A client for HTTP and, given a port, one for HTTPS. Every other request is a POST, never retried.

    With `newcomer`, a third opens a connection for each request, and so notices a closed port.
    """

    def __init__(
        self, host, http_port, https_port, *, address="127.0.0.1", newcomer=False, pause=PAUSE_SECONDS
    ):
        self.backends = collections.Counter()
        self.failures = []
        self._host = host
        self._pause = pause
        self._done = threading.Event()
        connections = [http.client.HTTPConnection(address, http_port, timeout=30)]
        if https_port:
            connections.append(
                http.client.HTTPSConnection(address, https_port, timeout=30, context=trusting())
            )
        self._threads = [threading.Thread(target=self._send, args=(each,)) for each in connections]
        if newcomer:
            fresh = http.client.HTTPConnection(address, http_port, timeout=30)
            self._threads.append(threading.Thread(target=self._send, args=(fresh, False)))

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, error, *_):
        try:
            if error is None:
                self.witness()
        finally:
            self._done.set()
            for thread in self._threads:
                thread.join()
        assert not self.failures, f"{len(self.failures)} requests failed: {self.failures[:5]}"

    def witness(self):
        """Wait until the present state of things has been tried by some requests."""
        enough = self.backends.total() + WITNESSED
        wait_until(lambda: self.failures or self.backends.total() >= enough, "more requests")

    def _send(self, connection, keep=True):
        methods = itertools.cycle(("GET", "POST"))
        with contextlib.closing(connection):
            while not self._done.wait(self._pause):
                try:
                    connection.request(next(methods), "/", headers={"Host": self._host})
                    response = connection.getresponse()
                    body = response.read()
                except (OSError, http.client.HTTPException) as error:
                    self.failures.append(repr(error))
                    connection.close()
                    continue
                if not keep:
                    connection.close()
                if response.status == 200:
                    self.backends[response.headers["x-backend"]] += 1
                else:
                    self.failures.append((response.status, body[:200]))
