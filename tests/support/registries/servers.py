"""Real Consul, ZooKeeper and Eureka servers behind one interface."""

import contextlib
import http.client
import json
import subprocess

from kazoo.client import KazooClient

from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.registries.following import bridge, secret
from tests.support.waiting import wait_until


class Server:
    """A registry on loopback. All instances are on 127.0.0.1, so a port identifies one."""

    type = ""
    credentials = None  # the data of a Secret that lets a client in

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with (self.folder / "server.log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder)

        def ready():
            assert self.process.poll() is None, (self.folder / "server.log").read_text()[-4000:]
            return self.is_ready()

        wait_until(ready, f"{self.type} to start", 180)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def objects(self, **fields):
        """An McpBridge for this server, and its Secret."""
        entry = {"type": self.type, "name": "test", "domain": "127.0.0.1", "port": self.port}
        if not self.credentials:
            return [bridge(entry | fields)]
        return [secret(**self.credentials), bridge(entry | {"authSecretName": "login"} | fields)]

    def http(self, method, path, document=None, headers=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            headers = {"content-type": "application/json", "accept": "application/json", **(headers or {})}
            connection.request(method, path, document and json.dumps(document), headers)
            response = connection.getresponse()
            body = response.read()
        if response.status >= 300:
            raise ConnectionError(f"{method} {path}: {response.status} {body[:300]}")
        return body


class Consul(Server):
    type = "consul"

    def __init__(self, folder):
        super().__init__(folder)
        self.credentials = {"consulToken": "root-token"}

    def command(self):
        ports = {name: free_port() for name in ("serf_lan", "server")} | {"http": self.port}
        tokens = dict.fromkeys(("master", "agent"), self.credentials["consulToken"])
        settings = {
            "node_name": "test",
            "datacenter": "dc_1",
            "bind_addr": "127.0.0.1",
            "client_addr": "127.0.0.1",
            "ports": ports | dict.fromkeys(("dns", "grpc", "serf_wan"), -1),
            "disable_update_check": True,
            "connect": {"enabled": False},
            "log_level": "warn",
            "acl": {"enabled": True, "default_policy": "deny", "tokens": tokens},
        }
        (self.folder / "consul.json").write_text(json.dumps(settings))
        return [require("consul"), "agent", "-dev", "-config-file", "consul.json"]

    def is_ready(self):
        return b"consul" in self.api("GET", "catalog/services")

    def api(self, method, path, document=None):
        return self.http(method, f"/v1/{path}", document, {"x-consul-token": self.credentials["consulToken"]})

    def host(self, name):
        return f"{name}.dc-1.consul"

    def register(self, name, port, *, healthy=True, weight=1, metadata=None, tags=()):
        identity = f"{name}-{port}"
        service = {"ID": identity, "Service": name, "Port": port, "Meta": metadata, "Tags": tags}
        check = {"Name": identity, "ServiceID": identity, "Status": "passing" if healthy else "critical"}
        service["Weights"] = {"Passing": weight, "Warning": 1}
        node = {"Node": "backends", "Address": "127.0.0.1"}
        self.api("PUT", "catalog/register", node | {"Service": service, "Check": check})

    def deregister(self, name, port):
        self.api("PUT", "catalog/deregister", {"Node": "backends", "ServiceID": f"{name}-{port}"})


class Eureka(Server):
    type = "eureka"

    def command(self):
        settings = {
            "server.address": "127.0.0.1",
            "server.port": self.port,
            "server.tomcat.basedir": self.folder,
            "server.compression.enabled": "true",
            "spring.cloud.inetutils.ignored-interfaces": ".*",
            "eureka.instance.hostname": "127.0.0.1",
            "eureka.client.register-with-eureka": "false",
            "eureka.client.fetch-registry": "false",
            "eureka.client.service-url.defaultZone": f"http://127.0.0.1:{self.port}/eureka/",  # no peer
            "eureka.server.use-read-only-response-cache": "false",
        }
        return [require("eureka-server"), *(f"--{key}={value}" for key, value in settings.items())]

    def is_ready(self):
        return self.http("GET", "/eureka/apps")

    def host(self, name):
        return f"{name}.eureka"

    def register(self, name, port, *, healthy=True, weight=1, metadata=None, secure=False):
        center = "com.netflix.appinfo.InstanceInfo$DefaultDataCenterInfo"
        instance = {
            "instanceId": f"{name}-{port}",
            "app": name.upper(),
            "hostName": "backend",
            "ipAddr": "127.0.0.1",
            "status": "UP" if healthy else "DOWN",
            "port": {"$": 80 if secure else port, "@enabled": str(not secure).lower()},
            "securePort": {"$": port if secure else 443, "@enabled": str(secure).lower()},
            "dataCenterInfo": {"@class": center, "name": "MyOwn"},
            "leaseInfo": {"durationInSecs": 3600},
            "metadata": {"weight": str(weight), **(metadata or {})},
        }
        self.http("POST", f"/eureka/apps/{name.upper()}", {"instance": instance})

    def deregister(self, name, port):
        self.http("DELETE", f"/eureka/apps/{name.upper()}/{name}-{port}")


class ZooKeeper(Server):
    """Registers in Spring Cloud's layout."""

    type = "zookeeper"
    client = None

    def command(self):
        settings = {
            "dataDir": self.folder,
            "clientPort": self.port,
            "clientPortAddress": "127.0.0.1",
            "admin.enableServer": "false",
            "preAllocSize": 64,
        }
        (self.folder / "zoo.cfg").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        return [require("zookeeper-server"), str(self.folder / "zoo.cfg")]

    def is_ready(self):
        retry = {"max_tries": -1, "max_delay": 0.2}
        self.client = KazooClient(f"127.0.0.1:{self.port}", connection_retry=retry)
        self.client.start(120)
        return True

    def stop(self):
        if self.client:
            self.client.stop()
            self.client.close()
        super().stop()

    def host(self, name):
        return f"{name}.services.zookeeper"

    def register(self, name, port, *, healthy=True, weight=1, metadata=None, root="/services", acl=None):
        status = "UP" if healthy else "OUT_OF_SERVICE"
        payload = {
            "@class": "org.springframework.cloud.zookeeper.discovery.ZookeeperInstance",
            "metadata": {"instance_status": status, "weight": str(weight), **(metadata or {})},
        }
        instance = {"name": name, "address": "127.0.0.1", "port": port, "sslPort": None, "payload": payload}
        path, content = f"{root}/{name}/{port}", json.dumps(instance).encode()
        if self.client.exists(path):
            self.client.set(path, content)
        else:
            self.client.ensure_path(f"{root}/{name}")
            self.client.create(path, content, acl=acl)

    def deregister(self, name, port):
        self.client.delete(f"/services/{name}/{port}")
