"""Pods, certificates and processes for the tests of the sidecar."""

import contextlib
import http.client
import json
import shutil
import ssl
import subprocess
import sys
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pygress.sidecar.injection.pod import Context, inject_pod
from pygress.sidecar.injection.shape import all_containers, named
from pygress.sidecar.injection.values import InjectorValues
from tests.support.authority import Authority

PYGRESS = [sys.executable, "-m", "pygress"]


def pod(annotations=None, labels=None, spec=None, **container):
    metadata = {"name": "web", "annotations": annotations or {}, "labels": labels or {}}
    containers = [{"name": "app", "image": "app:1", **container}]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {"containers": containers, **(spec or {})},
    }


def inject(subject, values=None, **context):
    return inject_pod(subject, Context(msgspec.convert(values or {}, InjectorValues), **context))


def container(subject, name):
    return named(all_containers(subject["spec"]), name)


def variable(subject, name):
    entry = named(container(subject, "istio-proxy")["env"], name)
    return entry and entry["value"]


def probers(subject):
    return json.loads(variable(subject, "ISTIO_KUBE_APP_PROBERS") or "{}")


def apply_patch(document, operations):
    document = json.loads(json.dumps(document))
    for operation in operations:
        *parents, last = (
            key.replace("~1", "/").replace("~0", "~") for key in operation["path"].split("/")[1:]
        )
        target = document
        for key in parents:
            target = target[key]
        if operation["op"] != "add":
            del target[last]
        if operation["op"] != "remove":
            target[last] = operation["value"]
    return document


class Issuer:
    """A certificate authority that hands out Secrets."""

    def __init__(self):
        folder = tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, folder)
        self._authority = Authority(folder)
        self.pem = self._authority.certificate.read_text()

    def secret(self, name="app.test"):
        """The files of a TLS Secret, good for this name and for 127.0.0.1."""
        certificate, key = self._authority.issue(name, name, "127.0.0.1")
        return {"tls.crt": certificate.read_text(), "tls.key": key.read_text(), "ca.crt": self.pem}

    def client(self, identity=None):
        """A context that trusts this authority, and presents the certificate of the Secret `identity`."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.load_verify_locations(cadata=self.pem)
        return present(context, identity) if identity else context


def present(context, secret):
    with tempfile.NamedTemporaryFile("w") as file:
        print(secret["tls.crt"], secret["tls.key"], sep="", file=file, flush=True)
        context.load_cert_chain(file.name)
    return context


def project(directory, files):
    """Write or update a Secret or ConfigMap volume as the kubelet does: by renaming one link."""
    directory.mkdir(exist_ok=True)
    generation = Path(tempfile.mkdtemp(prefix="..", dir=directory))
    generation.chmod(0o755)
    for name, text in files.items():
        (generation / name).write_text(text)
        if not (directory / name).is_symlink():
            (directory / name).symlink_to(f"..data/{name}")
    (directory / "..data_tmp").symlink_to(generation.name)
    (directory / "..data_tmp").rename(directory / "..data")
    return directory


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen([str(part) for part in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass
class Answer:
    status: int
    body: bytes
    headers: http.client.HTTPMessage


def call(
    port, path, method="GET", *, host="127.0.0.1", headers=(), body=None, tls=None, source=None, timeout=30
):
    options = {"timeout": timeout, "source_address": source and (source, 0)}
    kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
    with contextlib.closing(kind(host, port, **options, **({"context": tls} if tls else {}))) as connection:
        connection.putrequest(method, path, skip_host="Host" in dict(headers), skip_accept_encoding=True)
        for name, value in [*headers, *([("Content-Length", len(body))] if body else [])]:
            connection.putheader(name, value)
        connection.endheaders(body)
        response = connection.getresponse()
        return Answer(response.status, response.read(), response.headers)


def review(port, subject, tls, path="/inject", version="v1", **request):
    fields = {"uid": "u-1", "operation": "CREATE", "namespace": "shop", "object": subject, **request}
    body = {"apiVersion": f"admission.k8s.io/{version}", "kind": "AdmissionReview", "request": fields}
    headers = [("Content-Type", "application/json")]
    return call(port, path, "POST", headers=headers, body=json.dumps(body).encode(), tls=tls)
