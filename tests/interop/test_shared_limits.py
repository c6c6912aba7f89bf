"""Two gateways and a real Redis, with TLS and a password."""

import collections
import itertools
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.authority import Authority
from tests.support.manifests.builders import service
from tests.support.manifests.recipes import named_by, route_policy
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.waiting import wait_until

LIMIT = 200
PASSWORD = "p4ss-of-redis"
AWAY, BACK = "Redis is away", "Redis is back"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("limits"), free_port()
    authority = Authority(folder)
    certificate, key = authority.issue("redis", "127.0.0.1")
    command = [
        require("redis-server"),
        "--bind",
        "127.0.0.1",
        "--port",
        "0",
        "--tls-port",
        str(port),
        "--save",
        "",
    ]
    command += ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    command += ["--requirepass", PASSWORD]
    place = f"127.0.0.1:{port}/1"
    with ExitStack() as stack:

        def start_redis():
            lab.redis = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
            stack.callback(lab.redis.kill)
            wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)

        environment = os.environ | {
            "PYGRESS_REDIS_PASSWORD": PASSWORD,
            "PYGRESS_REDIS_CA": authority.certificate.read_text(),
        }
        gateways = [
            Gateway(
                folder / "one",
                "--redis",
                f"rediss://:{PASSWORD}@{place}?ssl_ca_certs={authority.certificate}",
            ),
            Gateway(folder / "other", "--redis", f"rediss://{place}", env=environment),
        ]
        lab = SimpleNamespace(gateways=gateways, start_redis=start_redis)
        start_redis()
        backend = stack.enter_context(Echo())
        policy = route_policy(
            "fair", rateLimit={"requests": LIMIT, "per": "1h", "by": "header:x-team", "shared": True}
        )
        for gateway in gateways:
            gateway.write(*service("a", backend.port), policy, named_by("fair", "shop.test"))
            stack.enter_context(gateway)
        wait_until(lambda: is_shared(lab))
        yield lab


def ask(gateway, team):
    return gateway.request("shop.test", headers={"x-team": team})


def is_shared(lab):
    team = os.urandom(8).hex()
    return [ask(each, team).headers["x-ratelimit-remaining"] for each in lab.gateways][-1] == str(LIMIT - 2)


def load(lab, team, requests, midway=lambda: None):
    def one(number, gateway):
        if number == requests // 2:
            midway()
        return ask(gateway, team).status

    with ThreadPoolExecutor(8) as pool:
        return collections.Counter(pool.map(one, range(requests), itertools.cycle(lab.gateways)))


def test_they_admit_one_limit_between_them(lab):
    assert load(lab, "both", 3 * LIMIT) == {200: LIMIT, 429: 2 * LIMIT}
    assert not any(gateway.diagnostics() or PASSWORD in gateway.log for gateway in lab.gateways)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_without_redis_each_counts_alone_and_fails_nothing(lab, ending):
    before = [gateway.log.count(AWAY) for gateway in lab.gateways]
    assert load(lab, ending.name, LIMIT, lambda: lab.redis.send_signal(ending)) == {200: LIMIT}
    assert load(lab, ending.name, 2 * LIMIT) == {200: LIMIT, 429: LIMIT}
    wait_until(
        lambda: all(each.log.count(AWAY) > old for each, old in zip(lab.gateways, before, strict=True))
    )

    lab.redis.kill()
    lab.redis.wait()
    lab.start_redis()
    wait_until(lambda: is_shared(lab) and all(BACK in gateway.log for gateway in lab.gateways))


def test_an_envoy_without_a_companion_still_limits(tmp_path):
    policy = route_policy("fair", rateLimit={"requests": 2, "per": "1h", "by": "header:x-team"})
    with Echo() as backend, Gateway(tmp_path, command="serve") as gateway:
        gateway.apply(*service("a", backend.port), policy, named_by("fair", "shop.test"))
        with RemoteEnvoy(tmp_path, bootstrap_for(gateway)):
            wait_until(lambda: ask(gateway, "first").status == 200)
            assert [ask(gateway, "second").status for _ in range(3)] == [200, 200, 429]
