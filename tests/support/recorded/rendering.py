"""Runs `pygress render` on the examples in tests/recorded."""

import shlex
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import yaml
from click.testing import CliRunner

from pygress.cli import main
from pygress.frontends.resolve.certificates import self_signed
from tests.support.manifests.builders import secret, service

ROOT = Path(__file__).parents[3]
FOLDER = ROOT / "tests" / "recorded"
EXAMPLES = sorted(path.parent.name for path in FOLDER.glob("*/input.yaml"))
_FLAGS = {
    "envoy": ["--layout", "scoped"],
    "istio": ["--istio-companion-socket", "/run/companion.sock", "--istio-copy-secrets", "--show-secrets"],
}
TARGETS = tuple(_FLAGS)
# One empty function, exported under the name that tells the ABI's version.
_EMPTY_MODULE = b"\0asm\1\0\0\0\1\4\1\x60\0\0\3\2\1\0\7\x1b\1\x17proxy_abi_version_0_2_1\0\0\n\4\1\2\0\x0b"


def rendered(example, target):
    """The documents, and what was printed to standard error."""
    text = (FOLDER / example / "input.yaml").read_text()
    first_line = text.partition("\n")[0]
    flags = shlex.split(first_line.removeprefix("# flags:")) if first_line.startswith("# flags:") else []
    with tempfile.NamedTemporaryFile(suffix=".wasm") as module:
        Path(module.name).write_bytes(_EMPTY_MODULE)
        manifests = f"{text.replace('<module>', module.name)}\n---\n{yaml.safe_dump_all(_surroundings())}"
        arguments = ["render", "-", "--to", target, *_FLAGS[target], *flags]
        result = CliRunner().invoke(main, arguments, manifests, catch_exceptions=False)
    assert result.exit_code == 0, f"{example}: {result.stderr}"
    printed = result.stdout.replace(module.name, "<module>")
    return list(yaml.load_all(printed, yaml.CSafeLoader)), result.stderr.replace(module.name, "<module>")


def lua_files():
    return {path: path.read_text() for path in sorted((ROOT / "src").rglob("*.lua"))}


def _surroundings():
    pair = self_signed(datetime(2025, 1, 1, tzinfo=UTC), b"recorded")
    tls = secret("tls", {"tls.crt": pair.chain, "tls.key": pair.key.reveal(), "ca.crt": pair.chain})
    return [*service("a", 8001), *service("b", 8002), tls]
