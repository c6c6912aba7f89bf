"""Runs the containers of a pod template as local processes, with their own arguments, variables and mounts.

Each gets a mount namespace with a private /run, so every mount must lie below /run. Images, users and
probes are not applied. Use it inside `pod_network`, since the containers listen on every address.
"""

import base64
import contextlib
import os
import shlex
import subprocess

from pygress.supervisor.binary import find_envoy
from tests.support.programs import require
from tests.support.traffic.gateway import PYGRESS

_SERVICE_ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"


class Pod(contextlib.ExitStack):
    def __init__(self, cluster, deployment, folder, hosts=()):
        """`hosts` are names that resolve to loopback."""
        super().__init__()
        self.spec = deployment["spec"]["template"]["spec"]
        self._cluster = cluster
        self._namespace = deployment["metadata"]["namespace"]
        self._folder = folder
        folder.mkdir()
        (folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(hosts)}\n")
        for volume in self.spec["volumes"]:
            self._write(volume["name"], self._files(volume))

    @property
    def log(self):
        return (self._folder / "log").read_text()

    def start(self):
        for container in self.spec.get("initContainers", []):
            process = self._launch(container)
            if container.get("restartPolicy") != "Always":
                assert process.wait(60) == 0, self.log
        for container in self.spec["containers"]:
            self._launch(container)
        return self

    def pre_stop(self):
        (container,) = self.spec["containers"]
        return self._launch(container | {"args": [], **container["lifecycle"]["preStop"]["exec"]})

    def _files(self, volume):
        if "secret" not in volume:
            return {}
        path = f"/api/v1/namespaces/{self._namespace}/secrets/{volume['secret']['secretName']}"
        return {name: base64.b64decode(text) for name, text in self._cluster.get(path)["data"].items()}

    def _write(self, volume, files):
        (self._folder / volume).mkdir(exist_ok=True)
        for name, content in files.items():
            (self._folder / volume / name).write_bytes(content)

    def _mounts(self, container):
        mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
        mounts.pop("/tmp", None)
        if account := self.spec.get("serviceAccountName"):
            files = {
                "token": self._cluster.token_for(self._namespace, account).encode(),
                "namespace": self._namespace.encode(),
                "ca.crt": self._cluster.authority.certificate.read_bytes(),
            }
            self._write("account", files)
            mounts[_SERVICE_ACCOUNT] = "account"
        assert all(path.startswith("/run/") for path in mounts)
        return mounts

    def _launch(self, container):
        steps = [["mount", "-t", "tmpfs", "tmpfs", "/run"]]
        steps.append(["mount", "--bind", self._folder / "hosts", "/etc/hosts"])
        for path, volume in self._mounts(container).items():
            steps += [["mkdir", "-p", path], ["mount", "--bind", self._folder / volume, path]]
        program, *arguments = [*container.get("command", ["envoy"]), *container["args"]]
        arguments = [argument.replace("$(POD_NAME)", self._folder.name) for argument in arguments]
        steps.append(["exec", *{"pygress": PYGRESS, "envoy": [find_envoy()]}[program], *arguments])
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        env = {
            "PATH": os.environ["PATH"],
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self._cluster.port),
        }
        log = self.enter_context((self._folder / "log").open("ab"))
        command = [require("unshare"), "--mount", "sh", "-c", script]
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process
