"""A real one-node cluster: a kubelet, containerd, kube-proxy, DNS, and addresses for load balancers.

with Node(folder, images.of_chart()) as node:
    node.helm("install", "pygress", CHART, "--wait")

It has network, mount and process namespaces of its own, and no route out. The thread that enters it joins its
network. The machine's control groups and kernel settings are read-only there, so no resource limit applies.
"""

import contextlib
import http.client
import ipaddress
import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

from tests.support.kube.cluster import ApiError, Cluster, path_of
from tests.support.kube.pod_network import pod_network
from tests.support.node import images
from tests.support.programs import require
from tests.support.waiting import wait_until

NODE_IP, NODE_IPV6 = "10.244.0.1", "fd00:244::1"
POD_RANGES = ("10.244.0.0/24", "fd00:244::/64")
SERVICE_RANGES = ("10.96.0.0/16", "fd00:96::/112")
BALANCERS = ipaddress.ip_network("10.97.0.0/24")  # the lower half is handed out, the upper may be asked for
POLL_SECONDS = 0.3

_PROGRAMS = "containerd ctr runc nft kubelet kube-proxy kube-scheduler kube-controller-manager coredns"
_NETWORK = f"""
address delete {NODE_IP}/24 dev lo
link add cni0 address 02:00:00:00:00:01 type bridge
address add {NODE_IP}/24 dev cni0
address add {NODE_IPV6}/64 dev cni0 nodad
link set cni0 up promisc on
route add {SERVICE_RANGES[0]} dev cni0
route add {SERVICE_RANGES[1]} dev cni0
route add {BALANCERS} dev cni0
"""
_CONTAINERD = """
version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/run/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = {{bin_dir = "/usr/lib/cni", conf_dir = "{folder}/cni"}}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{BinaryName = "{folder}/runtime"}}
"""
_CNI_PLUGINS = [
    {
        "type": "bridge",
        "bridge": "cni0",
        "isDefaultGateway": True,
        "ipam": {"type": "host-local", "ranges": [[{"subnet": subnet}] for subnet in POD_RANGES]},
    },
    {"type": "portmap", "capabilities": {"portMappings": True}},
]
_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "cgroupsPerQOS": False,
    "clusterDNS": [NODE_IP],
    "clusterDomain": "cluster.local",
    "enforceNodeAllocatable": [],
    "evictionHard": {"nodefs.available": "0%"},
    "failSwapOn": False,
    "imageGCHighThresholdPercent": 100,
    "localStorageCapacityIsolation": False,
    "maxPods": 240,
    "oomScoreAdj": 0,
    "resolvConf": "",
}


class Node(Cluster):
    """`archives` are the images that pods may use. The logs of its programs and pods stay in `folder`."""

    ADDRESSES = ("127.0.0.1", "10.96.0.1")

    def __init__(self, folder, archives):
        super().__init__(folder)
        for program in _PROGRAMS.split():
            require(program)
        self._archives = [images.pause(), *archives]

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            stack.enter_context(pod_network())
            subprocess.run([require("ip"), "-batch", "-"], input=_NETWORK.lstrip(), text=True, check=True)
            stack.callback(shutil.rmtree, self.folder / "etcd", ignore_errors=True)
            boot = stack.enter_context(self._boot())
            super().__enter__()
            stack.callback(super().__exit__)
            boot.stdin.write(b"\n")
            self.wait(lambda: self._is_up(boot), f"the node (see {self.folder})", timeout=300)
            stack.enter_context(self._handing_out_addresses())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_error):
        self._stack.close()

    def wait(self, condition, what="the condition", timeout=180):
        """`wait_until`, at a pace that spares the API server."""
        return wait_until(condition, what, timeout, POLL_SECONDS)

    def pods(self, namespace, selector=""):
        return self.get(f"/api/v1/namespaces/{namespace}/pods?labelSelector={selector}")["items"]

    def settle(self, namespace):
        """Wait until every rollout there is complete, and the pods that it replaced are gone."""
        self.kubectl("rollout", "status", "deployment,daemonset", "-n", namespace, "--timeout=300s")
        self.wait(lambda: not any(map(_is_leaving, self.pods(namespace))), "old pods to end")

    def balancer(self, namespace, name):
        """The address of a LoadBalancer Service."""
        path = f"/api/v1/namespaces/{namespace}/services/{name}"
        return self.wait(lambda: self.get(path)["status"]["loadBalancer"].get("ingress"))[0]["ip"]

    def _api_server_flags(self):
        flags = super()._api_server_flags()
        for without_a_node in (
            "endpoint-reconciler-type",
            "disable-admission-plugins",
            "enable-aggregator-routing",
        ):
            del flags[without_a_node]
        return flags | {
            "bind-address": "0.0.0.0",
            "advertise-address": NODE_IP,
            "service-cluster-ip-range": ",".join(SERVICE_RANGES),
            "kubelet-preferred-address-types": "InternalIP",
        }

    def _boot(self):
        (self.folder / "cni").mkdir()
        for name, text in {
            "kubelet.json": json.dumps(_KUBELET),
            "containerd.toml": _CONTAINERD.format(pause=images.PAUSE, folder=self.folder),
            "cni/node.conflist": json.dumps({"cniVersion": "1.0.0", "name": "node", "plugins": _CNI_PLUGINS}),
            "Corefile": ".:53 {\nkubernetes cluster.local {\nkubeconfig admin.kubeconfig test\n}\n}\n",
        }.items():
            (self.folder / name).write_text(text)
        private = ["--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = [require("unshare"), *private, "bash", Path(__file__).with_name("boot.sh"), *self._archives]
        env = os.environ | {"NODE_ADDRESSES": f"{NODE_IP},{NODE_IPV6}", "POD_RANGES": ",".join(POD_RANGES)}
        with (self.folder / "boot.log").open("wb") as log:
            return subprocess.Popen(
                command, 0, cwd=self.folder, env=env, stdin=subprocess.PIPE, stdout=log, stderr=log
            )

    def _is_up(self, boot):
        assert boot.poll() is None, (self.folder / "boot.log").read_text()
        with contextlib.suppress(ApiError):
            self.get("/api/v1/namespaces/default/serviceaccounts/default")
            return "KubeletReady" in json.dumps(self.get("/api/v1/nodes/node")["status"])

    @contextlib.contextmanager
    def _handing_out_addresses(self):
        """Stands in for a cloud. kube-proxy routes the addresses."""
        done, given = threading.Event(), {}

        def serve():
            while not done.wait(POLL_SECONDS):
                with contextlib.suppress(ApiError, OSError, http.client.HTTPException):
                    for service in self.get("/api/v1/services?fieldSelector=spec.type=LoadBalancer")["items"]:
                        self._give_address(service | {"apiVersion": "v1", "kind": "Service"}, given)

        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _give_address(self, service, given):
        path = path_of(service)
        own = given.setdefault(path, str(BALANCERS[len(given) % 126 + 1]))
        address = service["spec"].get("loadBalancerIP") or own
        wanted = [{"ip": address, "ipMode": "VIP"}] if ipaddress.ip_address(address) in BALANCERS else []
        if service["status"]["loadBalancer"].get("ingress", []) != wanted:
            status = {"status": {"loadBalancer": {"ingress": wanted}}}
            self.request("PATCH", f"{path}/status", status, content_type="application/merge-patch+json")


def _is_leaving(pod):
    return "deletionTimestamp" in pod["metadata"]
