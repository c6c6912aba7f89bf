"""Envoy is sent backends while the routes are still being built, and no client sees a half-built gateway."""

import contextlib
import os
import socket
from collections import Counter

from pygress.engine.stages import BATCH
from tests.support.manifests.builders import ingress, service
from tests.support.traffic.gateway import PATIENCE, Gateway
from tests.support.traffic.unvalidated import REFUSED_TIMEOUT, without_validation
from tests.support.waiting import wait_until

HOSTS = 3 * BATCH
SPECIAL = {
    "guarded": {"whitelist-source-range": "10.9.0.0/16"},
    "refused": {"proxy-connect-timeout": str(REFUSED_TIMEOUT)},
}


def test_the_first_answers_are_the_final_ones(tmp_path, a):
    gateway = without_validation(Gateway(tmp_path, "--access-log", "off"))
    objects = [ingress("wide", "*.test", "h0")]
    for number in range(HOSTS):
        name = f"h{number}"
        objects += [ingress(name, f"{name}.test", name), *service(name, a.port)]
        if number in (0, HOSTS - 1):  # in the first batch, and in the last
            for kind, annotations in SPECIAL.items():
                objects.append(
                    ingress(f"{kind}{number}", f"{kind}{number}.test", name, annotations=annotations)
                )
    gateway.write(*objects)
    expected = {
        f"{name}{number}.test": status
        for name, status in {"h": 200, "guarded": 403, "refused": 503}.items()
        for number in (0, HOSTS - 1)
    }
    answers = Counter()

    def ask_until_ready():
        is_ready = "ready on" in gateway.log
        for host in expected:
            with contextlib.suppress(ConnectionRefusedError):
                answers[host, gateway.request(host).status] += 1
        return is_ready

    gateway.start(wait=False)
    try:
        wait_until(ask_until_ready)
        assert set(answers) == set(expected.items())
        quarantined = {each["object"] for each in gateway.api("diagnostics?q=proxy-rejected")["items"]}
        assert quarantined == {f"Ingress default/refused{number}" for number in (0, HOSTS - 1)}
    finally:
        gateway.stop()


def test_an_admin_port_that_is_taken_during_the_start_is_a_plain_error(tmp_path):
    os.mkfifo(pipe := tmp_path / "late.yaml")
    gateway = Gateway(tmp_path, pipe, files=False).start(wait=False)
    try:
        with pipe.open("w"), socket.create_server(("127.0.0.1", gateway.admin_port)):
            assert gateway.process.wait(PATIENCE) == 1
    finally:
        gateway.stop()
    assert gateway.log.endswith("address already in use; choose another with --admin-port\n")
