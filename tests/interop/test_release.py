"""What a release is made from."""

import subprocess
import tomllib
from pathlib import Path

import yaml

from tests.support.programs import require

ROOT = Path(__file__).parents[2]


def test_the_wheel_and_the_chart_have_one_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    chart = yaml.safe_load((ROOT / "charts/pygress/Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == version


def test_actionlint_accepts_the_workflows():
    workflows = sorted((ROOT / ".github/workflows").iterdir())
    result = subprocess.run([require("actionlint"), *workflows], cwd=ROOT, capture_output=True, text=True)
    assert workflows and result.returncode == 0, result.stdout + result.stderr
