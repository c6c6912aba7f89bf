"""A TCP service whose port another program holds."""

import socket

from tests.support.manifests.builders import ingress, manifest, service
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway, send
from tests.support.waiting import wait_until


def test_it_is_reported_and_holds_up_nothing_else(backend, tmp_path):
    first, second = free_port(), free_port()
    gateway = Gateway(tmp_path, "--tcp-services-configmap", "default/tcp", "--access-log", "off")

    def write(*ports, host):
        tcp = manifest("ConfigMap", "tcp", data=dict.fromkeys(ports, "default/a:80"))
        gateway.write(tcp, ingress("web", host, "a"), *service("a", backend.port))

    def is_serving(port, host):
        try:
            return send(port, host).status == 200
        except ConnectionError:
            return False

    with socket.create_server(("127.0.0.1", 0)) as squatter:
        busy = squatter.getsockname()[1]
        write(busy, first, host="one.test")
        with gateway:
            assert is_serving(first, "any")
            assert is_serving(gateway.http_port, "one.test")
            wait_until(lambda: f"tcp-{busy}" in str(gateway.diagnostics()), "the report")
            assert [found["object"] for found in gateway.diagnostics()] == ["ConfigMap default/tcp"]

            write(busy, second, host="two.test")
            wait_until(lambda: is_serving(second, "any"), "the new port")
            wait_until(lambda: is_serving(gateway.http_port, "two.test"), "the new host")
            wait_until(lambda: not is_serving(first, "any"), "the old port to close")

            write(second, host="two.test")
            wait_until(lambda: not gateway.diagnostics(), "the report to go")
