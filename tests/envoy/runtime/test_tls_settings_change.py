"""The HTTPS chains' connection manager is sent apart from the listener, and connections outlive it."""

import http.client
import socket

from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service, tls_secret
from tests.support.traffic.gateway import Gateway, trusting

ROUNDS = 12


def settings(keep_alive):
    metadata = {"name": "settings"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"keep-alive": keep_alive}}


def connect(gateway):
    connection = http.client.HTTPConnection("shop.test")
    raw = socket.create_connection(("127.0.0.1", gateway.https_port), 60)
    connection.sock = trusting().wrap_socket(raw, server_hostname="shop.test")
    return connection


def status(connection, path):
    connection.request("GET", path)
    response = connection.getresponse()
    response.read()
    return response.status


def test_open_connections_are_served_while_settings_change_and_return(tmp_path, a):
    secret = tls_secret("shop", *Authority(tmp_path).issue("shop", "shop.test"))
    gateway = Gateway(tmp_path, "--configmap", "default/settings", "--concurrency", 2)
    gateway.write(ingress("shop", "shop.test", "a", secret="shop"), secret, *service("a", a.port))
    gateway.write(settings(100), file="settings.yaml")
    with gateway:
        for number in range(ROUNDS):
            old = connect(gateway)
            assert status(old, "/") == 200
            gateway.apply(settings(101 + number % 5), file="settings.yaml")
            assert gateway.request("shop.test", "//odd", tls=True).status == 200
            assert status(old, "//odd") == 200
            old.close()
        assert gateway.api("diagnostics")["total"] == 0
        assert "Backtrace" not in gateway.log
