"""A real `pygress run` or `pygress serve` on free ports, and requests through it.

with Echo("a") as backend, Gateway(tmp_path) as gateway:
    gateway.apply(ingress("web", "shop.test", "web"), *service("web", backend.port))
    assert gateway.request("shop.test").echo["backend"] == "a"
"""

import contextlib
import http.client
import itertools
import json
import socket
import ssl
import subprocess
import sys
from dataclasses import dataclass

import yaml

from tests.support.ports import free_port
from tests.support.traffic.coverage import AnnotatedHosts
from tests.support.waiting import wait_until

PYGRESS = [sys.executable, "-m", "pygress"]
PATIENCE = 60


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict  # lower-case names; repeated ones joined by ", "
    body: bytes
    certificate: bytes | None = None  # DER

    @property
    def echo(self):
        """What an `Echo` saw, or nothing if none answered."""
        return json.loads(self.body) if "x-backend" in self.headers and self.body else {}


def trusting():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def send(
    port,
    host,
    path="/",
    *,
    method="GET",
    headers=None,
    body=None,
    tls=None,
    sni=None,
    client=None,
    address="127.0.0.1",
):
    """One request on a new connection, with the path as given. `tls` is True or an SSLContext."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1")) as connection:
        connection.sock = socket.create_connection((address, port), PATIENCE, client and (client, 0))
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        certificate = None
        if tls:
            context = trusting() if tls is True else tls
            name = host.partition(":")[0] if sni is None else sni
            connection.sock = context.wrap_socket(connection.sock, server_hostname=name or None)
            certificate = connection.sock.getpeercert(binary_form=True)
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # refused during an upload
            connection.request(method, path, body, {"Host": host, **(headers or {})})
        response = connection.getresponse()
        received = {name.lower(): ", ".join(response.headers.get_all(name)) for name in response.headers}
        return Reply(response.status, received, response.read(), certificate)


class Gateway:
    """Starts on entry and waits until it is ready. `folder` is a scratch directory of its own."""

    def __init__(self, folder, *flags, command="run", files=True, env=None):
        """With `files=False` no manifests folder is named, for a gateway that reads only a cluster."""
        self.folder = folder
        self.manifests = folder / "manifests"
        self.manifests.mkdir(parents=True, exist_ok=True)
        self.http_port, self.https_port, self.admin_port, self.xds_port = (free_port() for _ in range(4))
        self.process = None
        self.annotated = AnnotatedHosts()
        self._env = env
        self._marks = itertools.count()
        self.argv = [*PYGRESS, command, *([self.manifests] if files else [])]
        self.argv += ["--http-port", self.http_port, "--https-port", self.https_port]
        self.argv += ["--admin-port", self.admin_port]
        self.argv += ["--xds-port", self.xds_port] if command == "serve" else ["--concurrency", 1]
        self.argv += flags  # a repeated flag overrides the one above

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()

    def start(self, *, wait=True):
        with (self.folder / "gateway.log").open("ab") as log:
            self.process = subprocess.Popen(list(map(str, self.argv)), stdout=log, stderr=log, env=self._env)
        if wait:
            self.wait_for("/readyz")
        return self

    def stop(self):
        """End it without waiting for clients, and return its exit status."""
        for patience in (0.5, 10):  # the second signal cuts the drain short
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                return self.process.wait(patience)
        self.process.kill()
        return self.process.wait()

    @property
    def log(self):
        return (self.folder / "gateway.log").read_text(errors="replace")

    def write(self, *objects, file="objects.yaml"):
        """Replace a file atomically with these objects, each a dict or YAML text. Does not wait."""
        texts = (obj if isinstance(obj, str) else yaml.dump(obj, Dumper=yaml.CSafeDumper) for obj in objects)
        self.annotated.replace(file, objects)
        draft = self.folder / "draft"
        draft.write_text("\n---\n".join(texts))
        draft.replace(self.manifests / file)

    def apply(self, *objects, file="objects.yaml"):
        """Replace a file's objects, and return once every connected Envoy has the result."""
        self.write(*objects, file=file)
        self.sync()

    def delete(self, file):
        self.apply("# Emptied first: a file that merely disappears gets a moment to come back.", file=file)
        (self.manifests / file).unlink()

    def sync(self):
        """Wait until all earlier writes are in effect. Files are noticed in order, so a mark shows that."""
        name = f"mark-{next(self._marks)}"
        self.write({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}}, file="zz-mark.yaml")
        self.wait_for(f"/api/objects/Service/default/{name}")
        self.wait_for("/api/applied")

    def wait_for(self, path):
        """Wait until a path on the admin port answers 200."""

        def answers():
            assert self.process.poll() is None, f"the gateway exited:\n{self.log}"
            return self.admin(path).status == 200

        try:
            wait_until(answers, path, PATIENCE)
        except AssertionError as error:
            error.add_note(self.log[-4000:])
            raise

    def admin(self, path, **details):
        return send(self.admin_port, "localhost", path, **details)

    def api(self, path):
        reply = self.admin(f"/api/{path}")
        assert reply.status == 200, reply
        return json.loads(reply.body)

    def diagnostics(self):
        """Each has severity, code, object, field, file, line, message and effect."""
        return self.api("diagnostics?limit=1000")["items"]

    def request(self, host, path="/", *, tls=None, **details):
        """See `send` for the details."""
        self.annotated.note_request(host)
        return send(self.https_port if tls else self.http_port, host, path, tls=tls, **details)
