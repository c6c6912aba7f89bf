"""Rules for the whole package that import-linter's contracts do not express."""

import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import pygress


def test_no_modules_import_each_other():
    """Imports inside functions and under TYPE_CHECKING count. A `CycleError` names the modules."""
    graph = grimp.build_graph("pygress", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pygress.diagnostics") < order.index("pygress.sources.store")


def test_a_public_class_name_is_defined_once():
    """`pygress.xds` is a library, with names of its own."""
    package = Path(pygress.__file__).parent
    files = [
        path for path in package.rglob("*.py") if path.relative_to(package).parts[0] not in ("xds", "proto")
    ]
    names = Counter(name for path in files for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text()))
    assert names["Route"] == 1
    assert [name for name, count in names.items() if count > 1] == []
