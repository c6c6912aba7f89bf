"""A MOCK of Nacos's naming service over HTTP and gRPC, since its makers publish no server package."""

import contextlib
import json
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import grpc

from pygress.sources.registries.nacos import wire
from tests.support.ports import free_port
from tests.support.registries.servers import Server


class NacosMock(Server):
    def __init__(self, folder, type="nacos2"):
        super().__init__(folder)
        self.type = type
        self.credentials = {"nacosUsername": "reader", "nacosPassword": "p&ss word"}
        self.token_seconds = 18000
        self.logins = 0
        self.requests = []  # the parameters or headers of each request that needs a token
        self.acknowledged = []
        self._services = {}
        self._streams = {}  # by peer, since Nacos knows a client by its TCP connection
        self._subscribers = {}
        self._lock = threading.RLock()

    def start(self):
        self._grpc = grpc.server(ThreadPoolExecutor(16), options=[("grpc.so_reuseport", 0)])
        unary = grpc.unary_unary_rpc_method_handler(self._unary, wire.decode, wire.encode)
        stream = grpc.stream_stream_rpc_method_handler(self._stream, wire.decode, wire.encode)
        self._grpc.add_generic_rpc_handlers(
            [
                grpc.method_handlers_generic_handler("Request", {"request": unary}),
                grpc.method_handlers_generic_handler("BiRequestStream", {"requestBiStream": stream}),
            ]
        )
        self._http = self._bind()
        self._http.mock = self
        self._grpc.start()
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def _bind(self):
        for _ in range(20):
            try:
                server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
                self._grpc.add_insecure_port(f"127.0.0.1:{self.port + 1000}")
            except RuntimeError:  # only the first port is known to be free
                server.server_close()
                self.port = free_port()
            else:
                return server
        raise RuntimeError("no free pair of ports")

    def stop(self):
        self._grpc.stop(0).wait()
        self._http.shutdown()
        self._http.server_close()
        self._services.clear()
        self._subscribers.clear()

    def host(self, name):
        return f"{name}.default-group.public.nacos"

    def register(
        self,
        name,
        port,
        *,
        healthy=True,
        weight=1,
        metadata=None,
        group="DEFAULT_GROUP",
        namespace="public",
        enabled=True,
    ):
        instance = {"ip": "127.0.0.1", "port": port, "weight": float(weight), "metadata": metadata or {}}
        with self._lock:
            key = namespace, group, name
            self._services.setdefault(key, {})[port] = instance | {"healthy": healthy, "enabled": enabled}
            self._notify(key)

    def deregister(self, name, port):
        with self._lock:
            key = "public", "DEFAULT_GROUP", name
            del self._services[key][port]
            self._notify(key)

    def push(self, kind, request_id):
        for stream in list(self._streams.values()):
            stream.put(_payload(kind, requestId=request_id))

    def answer_http(self, path, parameters):
        if path == "/nacos/serverlist":
            return 200, f"127.0.0.1:{self.port}\n"
        if path == ("/nacos/v3/auth/user/login" if self.type == "nacos3" else "/nacos/v1/auth/login"):
            if [parameters["username"], parameters["password"]] != list(self.credentials.values()):
                return 403, "user not found!"
            self.logins += 1
            return 200, json.dumps({"accessToken": "token", "tokenTtl": self.token_seconds})
        if self.type == "nacos3" or not path.startswith("/nacos/v1/ns/"):
            return 410, "gone"
        if not self._admits(parameters):
            return 403, "user not found!"
        namespace = parameters["namespaceId"]
        if path.endswith("/service/list"):
            count, names = self._page(namespace, parameters)
            return 200, json.dumps({"count": count, "doms": names})
        return 200, json.dumps(self._info((namespace, *parameters["serviceName"].split("@@"))))

    def _admits(self, parameters):
        self.requests.append(parameters)
        return parameters.get("accessToken") == "token"

    def _page(self, namespace, request):
        with self._lock:
            names = [key[2] for key in self._services if key[:2] == (namespace, request["groupName"])]
        number, size = int(request["pageNo"]), int(request["pageSize"])
        return len(names), names[(number - 1) * size : number * size]

    def _info(self, key):
        with self._lock:
            hosts = list(self._services.get(key, {}).values())
            return {
                "groupName": key[1],
                "name": key[2],
                "hosts": hosts,
                "lastRefTime": time.time_ns() // 10**6,
            }

    def _notify(self, key):
        for peer in self._subscribers.get(key, set()) & self._streams.keys():
            self._streams[peer].put(
                _payload("NotifySubscriberRequest", requestId="1", serviceInfo=self._info(key))
            )

    def _unary(self, payload, context):
        request, kind = json.loads(payload.body), payload.type.replace("Request", "Response")
        if payload.type != "ServerCheckRequest" and context.peer() not in self._streams:
            return _payload(
                "ErrorResponse", resultCode=500, errorCode=301, message="Connection is unregistered."
            )
        if payload.type in ("ServerCheckRequest", "HealthCheckRequest"):
            return _payload(kind, resultCode=200)
        if not self._admits(payload.headers):
            return _payload(kind, resultCode=500, errorCode=403, message="user not found!")
        if payload.type == "ServiceListRequest":
            count, names = self._page(request["namespace"], request)
            return _payload(kind, resultCode=200, count=count, serviceNames=names)
        with self._lock:
            key = request["namespace"], request["groupName"], request["serviceName"]
            peers = self._subscribers.setdefault(key, set())
            (peers.add if request["subscribe"] else peers.discard)(context.peer())
            return _payload(kind, resultCode=200, serviceInfo=self._info(key))

    def _stream(self, incoming, context):
        assert next(incoming).type == "ConnectionSetupRequest"
        peer, outgoing = context.peer(), queue.SimpleQueue()
        self._streams[peer] = outgoing

        def read():
            with contextlib.suppress(grpc.RpcError):
                for reply in incoming:
                    self.acknowledged.append((reply.type, json.loads(reply.body)["requestId"]))
            with self._lock:
                del self._streams[peer]
            outgoing.put(None)

        threading.Thread(target=read, daemon=True).start()
        yield from iter(outgoing.get, None)


def _payload(kind, **body):
    return wire.Payload(kind, json.dumps(body).encode(), {})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        status, text = self.server.mock.answer_http(url.path, dict(parse_qsl(url.query) + parse_qsl(form)))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    do_POST = do_GET

    def log_message(self, *_):
        """Silent."""
