"""Installed outside the checkout, the package serves the example."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.traffic.gateway import send
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def wheel(folder):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("pygress-*.whl"))


def git_url(_folder):
    require("git")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder / "bin" / "python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_serves_the_example(source, python, tmp_path):
    pip = [*PIP, "--python", python]
    subprocess.run(
        [*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", source(tmp_path)], check=True
    )
    example = shutil.copytree(ROOT / "examples" / "demo", tmp_path / "demo")
    http, https, admin = (str(free_port()) for _ in range(3))
    ports = ["--http-port", http, "--https-port", https, "--admin-port", admin]
    with subprocess.Popen([python, example / "serve.py", *ports], cwd=tmp_path) as demo:
        try:
            wait_until(lambda: send(int(admin), "localhost", "/readyz").status == 200)
            assert send(int(http), "demo.bar.com", "/demo").body.startswith(b"Hello from the demo backend")
            assert send(int(admin), "localhost", "/console.js").status == 200
        finally:
            demo.terminate()
    assert demo.returncode == 0
    subprocess.run([python.with_name("pygress"), "check", example], cwd=tmp_path, check=True)
    subprocess.run([*pip, "uninstall", "--yes", "pygress"], check=True)
