"""The tutorial's commands and the recipes' manifests, run as a reader would run them."""

import contextlib
import os
import re
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp import web

from tests.support.authority import Party
from tests.support.manifests.builders import ingress, secret, service
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "examples/recipes"
SHOP = "shop.example.com"


@pytest.fixture(scope="module")
def backends():
    with Echo("a") as first, Echo("b") as second:
        yield {"a": first, "b": second}


def test_the_tutorial(tmp_path):
    require("curl")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    ports = {name: str(free_port()) for name in ("HTTP", "HTTPS", "ADMIN")}
    env = os.environ | {f"PYGRESS_{name}_PORT": port for name, port in ports.items()} | {"no_proxy": "*"}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    page = (
        (ROOT / "docs/tutorial.md")
        .read_text()
        .replace("8080", ports["HTTP"])
        .replace("3000", str(free_port()))
    )
    steps = re.findall(r"(?m)^\$ (.*)\n([^$`].*)?", page)
    assert len(steps) > 10

    def prints(command, expected):
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
        return expected in done.stdout + done.stderr if expected else done.returncode == 0

    with contextlib.ExitStack() as stack:
        for command, expected in steps:
            if command.endswith("&"):
                server = subprocess.Popen(command.split()[:-1], cwd=tmp_path, env=env)
                stack.callback(stack.enter_context(server).terminate)
            elif command.startswith("curl"):
                wait_until(lambda step=(command, expected): prints(*step), command)
            else:
                assert prints(command, expected), command


def test_tls_with_cert_manager(tmp_path, backends):
    challenge = "/.well-known/acme-challenge/token"
    flags = [RECIPES / "cert-manager.yaml", "--backend", f"shop={backends['a'].address}"]
    solver = ingress("cm-acme-http-solver-x", SHOP, "cm-acme-http-solver-x", path=challenge)
    solver["spec"]["ingressClassName"] = "pygress"
    with Gateway(tmp_path, *flags) as gateway:
        assert [each["code"] for each in gateway.diagnostics()] == ["missing-secret"]
        gateway.apply(solver, *service("cm-acme-http-solver-x", backends["b"].port))
        assert gateway.request(SHOP, challenge).echo["backend"] == "b"
        root = Party("root")
        gateway.apply(secret("shop-tls", Party(SHOP, root).pair))
        assert gateway.request(SHOP, tls=ssl.create_default_context(cadata=root.pem)).echo["backend"] == "a"
        assert gateway.request(SHOP).status == 308


def test_forward_auth(tmp_path, backends):
    async def judge(request):
        return web.Response(status=int(request.headers["x-verdict"]), headers={"x-user": "ann"})

    with Echo(handler=judge) as auth:
        flags = ["--backend", f"shop={backends['a'].address}", "--backend", f"auth={auth.address}"]
        with Gateway(tmp_path, RECIPES / "forward-auth.yaml", *flags) as gateway:
            admitted, unknown, refused, failed = (
                gateway.request(SHOP, "/cart", headers={"x-verdict": verdict, "x-user": "root"})
                for verdict in ("200", "401", "403", "502")
            )
    assert admitted.echo["headers"]["x-user"] == "ann"
    assert unknown.headers["location"].startswith("https://login.example.com/start?rd=http")
    assert (unknown.status, refused.status, failed.status) == (302, 403, 500)


def test_a_canary(tmp_path, backends):
    def reached(count, **headers):
        return [gateway.request(SHOP, headers=headers).echo["backend"] for _ in range(count)]

    gateway = Gateway(tmp_path, RECIPES / "canary.yaml", "--backend", f"shop={backends['a'].address}")
    gateway.write(*service("shop-next", backends["b"].port))
    with gateway:
        assert 0 < reached(200).count("b") < 60
        assert set(reached(20, **{"x-canary": "always"})) == {"b"}
        gateway.apply(*service("shop-next"))
        assert set(reached(50)) == {"a"}


def test_internal_beside_external(tmp_path, backends):
    flags = [f"--backend={name}={backends['a'].address}" for name in ("shop", "stock")]
    for name, expected in {"pygress": [200, 404], "internal": [404, 200]}.items():
        with Gateway(tmp_path / name, RECIPES / "internal.yaml", "--ingress-class", name, *flags) as gateway:
            assert [gateway.request(host).status for host in (SHOP, "stock.corp.example.com")] == expected
