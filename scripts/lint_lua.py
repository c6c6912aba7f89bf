"""Runs luacheck on the scripts as Envoy gets them: `python -m scripts.lint_lua`.

A script is joined from several files, which share their locals, so no file can be checked alone. The scripts
come from the examples in tests/recorded, and each warning is traced back to its file.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from pygress.outputs.envoy.filters import joined_lua
from pygress.outputs.envoy.status_port import StatusPort, status_listener
from tests.support.recorded.rendering import EXAMPLES, ROOT, TARGETS, lua_files, rendered

LUACHECK = ["luacheck", "-", "--std", "luajit", "--formatter", "plain", "--codes", "--no-config"]
LUACHECK += ["--globals", "envoy_on_request", "envoy_on_response"]
UNUSED, LONG_LINE = "W211", "W631"


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def warnings_in(script: str, files: dict[Path, str]) -> Iterator[tuple[Path | None, int, str]]:
    """The file is None for a line that Python generates."""
    origins: dict[int, tuple[Path | None, int]] = {}
    for path, source in files.items():
        if source in script:
            before = script[: script.index(source)].count("\n")
            origins |= {before + line: (path, line) for line in range(1, source.count("\n") + 1)}
    result = subprocess.run(LUACHECK, input=script, capture_output=True, text=True)
    reports = re.findall(r"(?m)^stdin:(\d+):\d+: (.*)$", result.stdout)
    if result.returncode and not reports:
        sys.exit(f"luacheck failed: {result.stdout}{result.stderr}")
    for line, message in reports:
        if int(line) in origins or LONG_LINE not in message:
            yield *origins.get(int(line), (None, int(line))), message


def problems() -> Iterator[str]:
    files = lua_files()
    outputs = [rendered(example, target)[0] for example in EXAMPLES for target in TARGETS]
    outputs.append(status_listener(StatusPort(("127.0.0.1", 15021), ()), "admin.sock"))
    scripts = {joined_lua("loopback")}  # only a cluster's objects lead to it
    scripts |= {text for text in texts_in(outputs) if "function envoy_on_" in text}
    warnings = {script: set(warnings_in(script, files)) for script in scripts}
    for path, source in files.items():
        if not any(source in script for script in scripts):
            yield f"{path.relative_to(ROOT)}: no example in tests/recorded uses it, so it was not checked"
    for warning in set().union(*warnings.values()):
        path, line, message = warning
        users = [script for script in scripts if path and files[path] in script]
        # A shared helper need be used by only one of the scripts that hold it.
        if UNUSED not in message or all(warning in warnings[script] for script in users):
            yield f"{path.relative_to(ROOT) if path else 'generated Lua'}:{line}: {message}"


def main() -> None:
    if not shutil.which("luacheck"):
        print("luacheck is missing, so the Lua was not checked. .ci/install/luacheck.sh installs it.")
        sys.exit(1 if os.environ.get("CI") else 0)
    sys.exit("\n".join(sorted(problems())) or 0)


if __name__ == "__main__":
    main()
