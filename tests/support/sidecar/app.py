"""The application behind the sidecar under test."""

import contextlib
import json
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import grpc
import h2.config
import h2.connection
import h2.events
import h2.exceptions
from grpc_health.v1 import health, health_pb2_grpc

OPENMETRICS = "application/openmetrics-text; version=1.0.0; charset=utf-8"


class _Handler(BaseHTTPRequestHandler):
    """Echoes the request. The query may set `status`, `location`, `size` and `hops`."""

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/hang":
            self.server.hanging.append(self)
            self.rfile.read()
            self.server.hanging.remove(self)
        elif url.path == "/metrics" and "openmetrics" in self.headers["Accept"]:
            self._send(200, "# TYPE orders gauge\norders 7\n# EOF\n", {"Content-Type": OPENMETRICS})
        elif url.path == "/metrics":
            self._send(200, "# TYPE orders gauge\norders 7", {"Content-Type": "text/plain"})
        elif int(query.get("hops", 0)):
            self._send(302, "", {"Location": f"/?hops={int(query['hops']) - 1}"})
        else:
            echo = {"target": self.path, "headers": self.headers.items(), "peer": self.client_address[0]}
            headers = {"X-App": "private"} | ({"Location": query["location"]} if "location" in query else {})
            self._send(
                int(query.get("status", 200)), "x" * int(query.get("size", 0)) or json.dumps(echo), headers
            )

    def _send(self, status, text, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        with contextlib.suppress(OSError):
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_arguments):
        pass


class Http2Handler(socketserver.BaseRequestHandler):
    """Answers 201 with the request's headers."""

    def handle(self):
        connection = h2.connection.H2Connection(
            h2.config.H2Configuration(client_side=False, header_encoding="ascii")
        )
        connection.initiate_connection()
        with contextlib.suppress(OSError, h2.exceptions.ProtocolError):
            while data := self.request.recv(65536):
                for event in connection.receive_data(data):
                    if isinstance(event, h2.events.RequestReceived):
                        connection.send_headers(event.stream_id, [(":status", "201")])
                        connection.send_data(
                            event.stream_id, json.dumps(dict(event.headers)).encode(), end_stream=True
                        )
                self.request.sendall(connection.data_to_send())


@contextlib.contextmanager
def http_app(listener=None, tls=None, handler=_Handler):
    """Serves on the given listening socket, or on a loopback port."""
    listener = listener or socket.create_server(("127.0.0.1", 0))
    server = ThreadingHTTPServer(listener.getsockname(), handler, bind_and_activate=False)
    server.socket.close()
    server.socket = tls.wrap_socket(listener, server_side=True) if tls else listener
    server.port, server.hanging = server.server_address[1], []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


@contextlib.contextmanager
def grpc_app(address="127.0.0.1:0"):
    """Yields grpcio's own health service, with the `port` that it serves on."""
    server = grpc.server(ThreadPoolExecutor(2))
    service = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(service, server)
    service.port = server.add_insecure_port(address)
    server.start()
    try:
        yield service
    finally:
        server.stop(None).wait()
