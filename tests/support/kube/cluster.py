"""A real etcd and kube-apiserver on loopback, with RBAC on and ServiceAccount tokens.

There is no controller manager, scheduler or kubelet: objects are stored and admitted, and nothing runs.
"""

import atexit
import base64
import contextlib
import functools
import http.client
import json
import secrets
import shutil
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path

import yaml

from tests.support.authority import Authority
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.waiting import wait_until

CHART = Path(__file__).parents[3] / "charts" / "pygress"


class ApiError(Exception):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body.get('message', body)}")
        self.status = status


def plural(kind):
    name = kind.lower()
    if name == "endpoints":
        return name
    return name[:-1] + "ies" if name.endswith("cy") else name + ("es" if name.endswith("s") else "s")


def path_of(obj):
    version, metadata = obj["apiVersion"], obj["metadata"]
    group = "/api/v1" if version == "v1" else f"/apis/{version}"
    scope = f"/namespaces/{metadata['namespace']}" if metadata.get("namespace") else ""
    return f"{group}{scope}/{plural(obj['kind'])}/{metadata['name']}"


class Cluster:
    """`kubeconfig` is an administrator's. `authority` signs the server's certificate, and clients'."""

    ADDRESSES = ("127.0.0.1",)  # in the API server's certificate

    def __init__(self, folder):
        self.folder = Path(folder)
        self.port, self._etcd_port = free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.authority = Authority(self.folder / "pki")
        self.admin_token = secrets.token_hex(16)
        self.kubeconfig = self.write_kubeconfig("admin", {"token": self.admin_token})
        self._tls = ssl.create_default_context(cafile=self.authority.certificate)
        self._connections = threading.local()
        self._processes = {}
        self._namespaces = set()

    def __enter__(self):
        try:
            self._start_etcd()
            self.start_api_server()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error):
        for name in reversed(list(self._processes)):
            self._kill(name)

    def start_api_server(self):
        self._start("kube-apiserver", self._api_server_flags())
        wait_until(self._is_ready, f"kube-apiserver (see {self.folder})", timeout=180)

    def _api_server_flags(self):
        certificate, key = self.authority.issue("kube-apiserver", *self.ADDRESSES)
        tokens = self.folder / "tokens.csv"
        tokens.write_text(f"{self.admin_token},admin,admin,system:masters\n")
        return {
            "etcd-servers": f"http://127.0.0.1:{self._etcd_port}",
            "bind-address": "127.0.0.1",
            "secure-port": self.port,
            "advertise-address": "192.0.2.1",
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "10.96.0.0/16",
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "client-ca-file": self.authority.certificate,
            "token-auth-file": tokens,
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            # No controller is there to create each namespace's default account.
            "disable-admission-plugins": "ServiceAccount",
            "allow-privileged": "true",
            # With no kube-proxy, a webhook's Service is reached through its endpoints.
            "enable-aggregator-routing": "true",
        }

    def stop_api_server(self):
        self._kill("kube-apiserver")

    def compact(self):
        """Drop all of etcd's history."""
        etcdctl = [require("etcdctl"), f"--endpoints=127.0.0.1:{self._etcd_port}"]
        status = json.loads(subprocess.check_output([*etcdctl, "endpoint", "status", "-w", "json"]))
        revision = status[0]["Status"]["header"]["revision"]
        subprocess.run([*etcdctl, "compact", "--physical", str(revision)], check=True, capture_output=True)

    def request(self, method, path, body=None, *, content_type="application/json", token=None):
        """The decoded answer. Raises `ApiError` for a status of 300 or more."""
        headers = {"Authorization": f"Bearer {token or self.admin_token}", "Content-Type": content_type}
        status, content = self._exchange(method, path, None if body is None else json.dumps(body), headers)
        answer = json.loads(content) if content.startswith(b"{") else {"message": content.decode()}
        if status >= 300:
            raise ApiError(status, answer)
        return answer

    def get(self, path_or_object):
        return self.request("GET", _as_path(path_or_object))

    def has(self, path_or_object):
        try:
            return bool(self.get(path_or_object))
        except ApiError as error:
            if error.status != 404:
                raise
            return False

    def apply(self, *objects):
        """Create or replace each object, and its namespace. Returns the last as stored."""
        stored = None
        for obj in objects:
            if (namespace := obj["metadata"].get("namespace")) and namespace not in self._namespaces:
                self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
            path = f"{path_of(obj)}?fieldManager=tests&force=true&fieldValidation=Strict"
            stored = self.request("PATCH", path, obj, content_type="application/apply-patch+yaml")
            if obj["kind"] == "Namespace":
                self._namespaces.add(obj["metadata"]["name"])
        return stored

    def create(self, *objects):
        """Cheaper than `apply`, for many new objects in a namespace that exists."""
        for obj in objects:
            self.request("POST", path_of(obj).rpartition("/")[0], obj)

    def delete(self, *paths_or_objects):
        for target in paths_or_objects:
            try:
                self.request("DELETE", _as_path(target))
            except ApiError as error:
                if error.status != 404:
                    raise

    def new_namespace(self, prefix="test"):
        name = f"{prefix}-{secrets.token_hex(4)}"
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        return name

    def token_for(self, namespace, account):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.request("POST", path, {"spec": {"expirationSeconds": 3600}})["status"]["token"]

    def kubeconfig_for(self, namespace, account):
        """A kubeconfig with the rights of an existing ServiceAccount."""
        user = {"token": self.token_for(namespace, account)}
        return self.write_kubeconfig(f"{namespace}.{account}", user, namespace)

    def write_kubeconfig(self, name, user, namespace="default", server=None):
        trusted = base64.b64encode(self.authority.certificate.read_bytes()).decode()
        place = {"server": server or self.url, "certificate-authority-data": trusted}
        context = {"cluster": "test", "user": name, "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": place}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": "test", "context": context}],
        }
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(yaml.safe_dump(config))
        return path

    def kubectl(self, *arguments, stdin=None, check=True):
        cache = f"--cache-dir={self.folder / 'kubectl'}"
        return _run([require("kubectl"), f"--kubeconfig={self.kubeconfig}", cache, *arguments], stdin, check)

    def helm(self, *arguments, check=True):
        return _run([require("helm"), f"--kubeconfig={self.kubeconfig}", *arguments], None, check)

    def _start_etcd(self):
        clients, peers = (f"http://127.0.0.1:{port}" for port in (self._etcd_port, self._etcd_port + 1))
        flags = {
            "data-dir": self.folder / "etcd",
            "unsafe-no-fsync": "true",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        self._start("etcd", flags)

    def _start(self, program, flags):
        command = [require(program), *(f"--{name}={value}" for name, value in flags.items())]
        with (self.folder / f"{program}.log").open("ab") as log:
            self._processes[program] = subprocess.Popen(command, stdout=log, stderr=log)

    def _kill(self, program):
        process = self._processes.pop(program)
        process.kill()
        process.wait()

    def _is_ready(self):
        for program, process in self._processes.items():
            assert process.poll() is None, (self.folder / f"{program}.log").read_text()[-2000:]
        with contextlib.suppress(ApiError):
            return self.get("/readyz")

    def _exchange(self, method, path, body, headers):
        kept = getattr(self._connections, "kept", None)
        connection = kept or http.client.HTTPSConnection(
            "127.0.0.1", self.port, context=self._tls, timeout=90
        )
        self._connections.kept = None
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            answer = response.status, response.read()
        except (OSError, http.client.HTTPException):
            connection.close()
            if kept is None:
                raise
            return self._exchange(method, path, body, headers)
        self._connections.kept = connection
        return answer


def _as_path(target):
    return target if isinstance(target, str) else path_of(target)


def _run(command, stdin, check):
    result = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True, timeout=400)
    assert not (check and result.returncode), f"{command} failed:\n{result.stderr}"
    return result


def render_chart(*arguments, release="pygress", namespace="pygress-system"):
    """The objects of `helm template`, which needs no cluster."""
    command = [require("helm"), "template", release, CHART, f"--namespace={namespace}", *arguments]
    return [obj for obj in yaml.safe_load_all(_run(command, None, True).stdout) if obj]


@functools.cache
def shared_cluster():
    """The one cluster of this test run. Keep to a namespace of your own, and delete what has none."""
    folder = tempfile.mkdtemp(prefix="pygress-cluster-")
    cluster = Cluster(folder).__enter__()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(cluster.__exit__)
    return cluster
