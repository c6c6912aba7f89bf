"""The application in the node's pods. It answers with its pod's name."""

import signal
import socket
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PodHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        time.sleep(float(self.headers.get("x-delay", 0)))
        self.send_response(200)
        self.send_header("x-backend", socket.gethostname())
        self.send_header("x-seen", self.headers.get("x-added", ""))
        self.send_header("content-length", "0")
        self.end_headers()

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    ThreadingHTTPServer(("", 9000), PodHandler).serve_forever()
