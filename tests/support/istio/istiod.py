"""A real istiod that reads pygress by MCP, and a stock Envoy as its gateway. Start both in `pod_network`."""

import contextlib
import json
import os
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
import yaml

from pygress.supervisor.binary import find_envoy
from tests.support.kube.pod_network import POD_PREFIX
from tests.support.ports import free_port
from tests.support.waiting import wait_until

NAMESPACE = "istio-system"
_ACCOUNT = "gateway"
_SERVER_NAME = f"istiod.{NAMESPACE}.svc"
_ENVIRONMENT = {
    "POD_NAME": "istiod",
    "POD_NAMESPACE": NAMESPACE,
    "INJECT_ENABLED": "false",
    "VALIDATION_ENABLED": "false",
    "VALIDATION_WEBHOOK_CONFIG_NAME": "",
    "ENABLE_DEBUG_ENDPOINT_AUTH": "false",
    # These filters are only in Istio's own build of Envoy.
    "PILOT_ENABLE_METADATA_EXCHANGE": "false",
    "PILOT_ENABLE_ALPN_FILTER": "false",
}


def find_istiod():
    """No package registry carries it, so unlike other programs it may be missing in CI too."""
    return shutil.which("pilot-discovery") or pytest.skip("istiod (pilot-discovery) is not on PATH")


def _envoy():
    """Istio's proxies are built on older releases than ours, which ISTIO_TEST_ENVOY can name."""
    chosen = os.environ.get("ISTIO_TEST_ENVOY")
    return find_envoy(Path(chosen) if chosen else None)


@contextlib.contextmanager
def running(command, log, **details):
    with log.open("ab") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **details)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _fetch(port, path):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=30) as response:
        return response.read()


def _wait_until_ready(process, port, log):
    def is_ready():
        assert process.poll() is None, log.read_text()[-2000:]
        return _fetch(port, "/ready") is not None

    wait_until(is_ready, f"readiness; see {log}", timeout=600)


class Mesh:
    def __init__(self, cluster, folder, source, **mesh_config):
        """`source` is `xds://host:port`, `fs:///folder`, a whole entry of `configSources`, or None."""
        self._mesh_config = mesh_config
        self._cluster, self._folder, self._source = cluster, folder, source
        self._debug_port, self._xds_port, self._admin_port = free_port(), free_port(), free_port()
        self.istiod_log, self.envoy_log = folder / "istiod.log", folder / "gateway.log"

    @contextlib.contextmanager
    def istiod(self):
        sources = [
            each if isinstance(each, dict) else {"address": each} for each in (self._source, "k8s://") if each
        ]
        mesh = self._folder / "mesh" / "mesh.yaml"  # istiod reads it again whenever a file beside it changes
        mesh.parent.mkdir(exist_ok=True)
        mesh.write_text(
            yaml.safe_dump(
                {
                    "configSources": sources,
                    "ingressControllerMode": "OFF",
                    "defaultProviders": {"metrics": []},
                    "enableAutoMtls": False,  # its certificates come from Istio's agent, which is not here
                }
                | self._mesh_config
            )
        )
        self._cluster.apply(*_gateway_account())
        certificate, key = self._cluster.authority.issue("istiod", _SERVER_NAME)
        flags = {
            "kubeconfig": self._cluster.kubeconfig,
            "meshConfig": mesh,
            "httpAddr": f"127.0.0.1:{self._debug_port}",
            "secureGRPCAddr": f"127.0.0.1:{self._xds_port}",
            "grpcAddr": "",
            "httpsAddr": "",
            "monitoringAddr": "",
            "ctrlz_port": 0,
            "keepaliveTimeout": "10m",  # on a busy machine, Envoy can take long over a large listener
            "caCertFile": self._cluster.authority.certificate,
            "tlsCertFile": certificate,
            "tlsKeyFile": key,
        }
        command = [find_istiod(), "discovery", *(f"--{name}={value}" for name, value in flags.items())]
        with running(command, self.istiod_log, env=os.environ | _ENVIRONMENT, cwd=self._folder) as process:
            _wait_until_ready(process, self._debug_port, self.istiod_log)
            yield process

    @contextlib.contextmanager
    def gateway(self, workers=1):
        bootstrap = self._folder / "gateway.json"
        bootstrap.write_text(json.dumps(self._bootstrap()))
        command = [_envoy(), "-c", bootstrap, "--concurrency", workers, "--disable-hot-restart"]
        with running(command, self.envoy_log) as process:
            _wait_until_ready(process, self._admin_port, self.envoy_log)
            yield process

    def accepted(self):
        """(kind, name) of each object that passed istiod's validation."""
        configs = json.loads(_fetch(self._debug_port, "/debug/configz"))
        return {(config["kind"], config["metadata"]["name"]) for config in configs}

    def envoy_config(self):
        return _fetch(self._admin_port, "/config_dump").decode()

    def rejections(self):
        stats = _fetch(self._admin_port, "/stats?filter=update_rejected$").decode().splitlines()
        return [line for line in stats if not line.endswith(": 0")]

    def _bootstrap(self):
        """istiod gives Secrets only over TLS, to a proxy with its ServiceAccount's token."""
        path = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/{_ACCOUNT}/token"
        token = self._cluster.request("POST", path, {"spec": {"audiences": ["istio-ca"]}})["status"]["token"]
        service = {
            "envoy_grpc": {"cluster_name": "istiod"},
            "initial_metadata": [{"key": "authorization", "value": f"Bearer {token}"}],
        }
        metadata = {
            "NAMESPACE": NAMESPACE,
            "SERVICE_ACCOUNT": _ACCOUNT,
            "CLUSTER_ID": "Kubernetes",
            "LABELS": {"istio": "ingressgateway"},
        }
        return {
            "node": {
                "id": f"router~{POD_PREFIX}200~gateway.{NAMESPACE}~{NAMESPACE}.svc.cluster.local",
                "cluster": "gateway",
                "metadata": metadata,
            },
            "admin": {"address": _loopback(self._admin_port)},
            "layered_runtime": {
                "layers": [{"name": "istio", "static_layer": {"re2.max_program_size.error_level": 32768}}]
            },
            "dynamic_resources": {
                "ads_config": {"api_type": "DELTA_GRPC", "grpc_services": [service]},
                "cds_config": {"ads": {}},
                "lds_config": {"ads": {}},
            },
            "static_resources": {"clusters": [self._istiod_cluster()]},
        }

    def _istiod_cluster(self):
        trust = {"trusted_ca": {"filename": str(self._cluster.authority.certificate)}}
        endpoint = {"endpoint": {"address": _loopback(self._xds_port)}}
        return {
            "name": "istiod",
            "http2_protocol_options": {},
            "load_assignment": {"cluster_name": "istiod", "endpoints": [{"lb_endpoints": [endpoint]}]},
            "transport_socket": {
                "name": "tls",
                "typed_config": {
                    "@type": "type.googleapis.com/"
                    "envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext",
                    "sni": _SERVER_NAME,
                    "common_tls_context": {"alpn_protocols": ["h2"], "validation_context": trust},
                },
            },
        }


def _loopback(port):
    return {"socket_address": {"address": "127.0.0.1", "port_value": port}}


def _gateway_account():
    metadata = {"name": _ACCOUNT, "namespace": NAMESPACE}
    rbac = "rbac.authorization.k8s.io"
    return [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
        {
            "apiVersion": f"{rbac}/v1",
            "kind": "Role",
            "metadata": metadata,
            "rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}],
        },
        {
            "apiVersion": f"{rbac}/v1",
            "kind": "RoleBinding",
            "metadata": metadata,
            "roleRef": {"apiGroup": rbac, "kind": "Role", "name": _ACCOUNT},
            "subjects": [{"kind": "ServiceAccount", **metadata}],
        },
    ]
