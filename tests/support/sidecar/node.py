"""A node and a pod as two network namespaces, and as much of a kubelet as it takes to run the sidecar."""

import contextlib
import ctypes
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.programs import require, unavailable
from tests.support.sidecar.pods import call, container, project, running
from tests.support.waiting import wait_until

CLONE_NEWNET = 0x40000000
POD_IPS = ("10.244.0.2", "fd00:244::2")
NODE_IPS = ("10.244.0.1", "fd00:244::1")


class Namespace:
    """Lives as long as a process of ours, so it leaves nothing behind on the machine."""

    def __init__(self, stack):
        if sys.platform != "linux" or os.geteuid() != 0:
            unavailable("network namespaces need root on Linux")
        for program in ("ip", "iptables", "nsenter", "setpriv", "unshare"):
            require(program)
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(running(["unshare", "--net", "sh", "-c", "echo; read _"], **options))
        if not holder.stdout.readline():
            unavailable("cannot make a network namespace")
        self.pid = holder.pid
        self.prefix = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def run(self, *command, **options):
        return subprocess.run(
            [*self.prefix, *command], check=True, text=True, stdout=subprocess.PIPE, **options
        ).stdout

    def configure(self, ipv4, ipv6):
        steps = [
            "link set lo up",
            "link set eth0 up",
            f"addr add {ipv4}/24 dev eth0",
            f"addr add {ipv6}/64 dev eth0 nodad",
        ]
        self.run("ip", "-batch", "-", input="\n".join(steps) + "\n")

    @contextlib.contextmanager
    def entered(self):
        """Sockets that this thread makes meanwhile belong to the namespace."""
        with open("/proc/thread-self/ns/net") as home, open(f"/proc/{self.pid}/ns/net") as target:
            _set_namespace(target)
            try:
                yield
            finally:
                _set_namespace(home)


def _set_namespace(file):
    if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), CLONE_NEWNET):
        raise RuntimeError(f"setns: {os.strerror(ctypes.get_errno())}")


class Sandbox:
    """Runs the injected containers of `manifest` with their own commands, variables, users and mounts."""

    def __init__(self, stack, manifest, secrets, directory, pod_ips=POD_IPS):
        self.manifest, self.pod_ips, self._stack = manifest, pod_ips, stack
        self.node, self.pod = Namespace(stack), Namespace(stack)
        self.node.run(*f"ip link add name eth0 type veth peer name eth0 netns {self.pod.pid}".split())
        self.node.configure(*NODE_IPS)
        self.pod.configure(*POD_IPS)
        self.volumes = {}
        for volume in manifest["spec"]["volumes"]:
            path = self.volumes[volume["name"]] = directory / volume["name"]
            project(path, secrets[volume["secret"]["secretName"]] if "secret" in volume else {}).chmod(0o777)

    def start(self):
        self.execute("istio-init")
        command, environment = self._launch("istio-proxy")
        self.agent = self._stack.enter_context(running(command, env=environment))
        startup = container(self.manifest, "istio-proxy")["startupProbe"]
        wait_until(
            lambda: self.agent.poll() is not None or self.passes(startup), "the sidecar's startup probe"
        )
        assert self.agent.poll() is None
        return self

    def execute(self, name, command=None):
        command, environment = self._launch(name, command)
        subprocess.run(command, env=environment, check=True)

    def listen(self, port):
        with self.pod.entered():
            return socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)

    def call(self, port, path="/", method="GET", *, host=None, **options):
        """A request from the node."""
        with self.node.entered():
            return call(port, path, method, host=host or self.pod_ips[0], **options)

    def passes(self, probe, host=None, **options):
        """The kubelet's verdict."""
        try:
            if action := probe.get("httpGet"):
                return 200 <= self.call(action["port"], action["path"], host=host, **options).status < 400
            with (
                self.node.entered(),
                socket.create_connection((host or self.pod_ips[0], probe["tcpSocket"]["port"]), 30),
            ):
                return True
        except OSError:
            return False

    def _launch(self, name, command=None):
        spec = container(self.manifest, name)
        security = spec["securityContext"]
        # The extra capability lets any user run a Python that is installed in a private directory.
        granted = [*security["capabilities"].get("add", ()), "DAC_READ_SEARCH"]
        capabilities = ",".join(["-all", *(f"+{capability.lower()}" for capability in granted)])
        identity = [f"--reuid={security['runAsUser']}", f"--regid={security['runAsGroup']}", "--clear-groups"]
        limits = [f"--{kind}={capabilities}" for kind in ("bounding-set", "inh-caps", "ambient-caps")]
        script = ["mount -t tmpfs tmpfs /run"]
        for mount in spec.get("volumeMounts", ()):
            source, target = self.volumes[mount["name"]], mount["mountPath"]
            assert target.startswith("/run/"), "only /run is private to the container"
            script += [
                shlex.join(["mkdir", "-p", target]),
                shlex.join(["mount", "--bind", str(source), target]),
            ]
        program = command or [*spec["command"], *spec["args"]]
        setpriv = ["setpriv", *identity, *limits, "--securebits=+no_setuid_fixup", "--no-new-privs"]
        script.append(shlex.join(["exec", *setpriv, *program]))
        fields = {"status.podIP": self.pod_ips[0], "status.podIPs": ",".join(self.pod_ips)}
        environment = {
            entry["name"]: entry["value"]
            if "value" in entry
            else fields[entry["valueFrom"]["fieldRef"]["fieldPath"]]
            for entry in spec.get("env", ())
        }
        environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        return [*self.pod.prefix, "unshare", "--mount", "sh", "-ec", "\n".join(script)], environment
