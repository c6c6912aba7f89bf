"""Rules for the whole package that import-linter's contracts do not express."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other():
    """Imports inside functions and under TYPE_CHECKING count. A `CycleError` names the modules."""
    graph = grimp.build_graph("pygress", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pygress.diagnostics") < order.index("pygress.sources.store")
