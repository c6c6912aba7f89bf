"""What tests share lives in tests/support."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]


def imported_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names)


def is_test_module(name):
    return name.startswith(("tests.", "test_", "conftest", ".")) and not name.startswith("tests.support.")


def test_nothing_imports_a_test_module():
    paths = [path for folder in ("tests", "benchmarks", "scripts") for path in (ROOT / folder).rglob("*.py")]
    assert Path(__file__) in paths
    imports = [(path, name) for path in paths for name in imported_names(path.read_text())]
    assert [(path, name) for path, name in imports if is_test_module(name)] == []
