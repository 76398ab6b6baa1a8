"""Imports flow one way. Those inside functions and under TYPE_CHECKING count too."""

import ast
from pathlib import Path

import networkx as nx
import pytest

import dagcheck

LAYERS = [
    "errors",
    "common",
    "graph",
    "data",
    "stats",
    "regress",
    "engines",
    "run",
    "diagnose",
    "report",
    "simulate",
    "api",
    "integrations",
    "editor",
    "cli",
    "__main__",
]
SHARED_BY_ENGINES = {"base", "determinism", "eligibility", "refusals", "registry", "selection"}
PACKAGE = Path(dagcheck.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    graph = nx.DiGraph()
    for module, path in MODULES.items():
        for name in imported_names(path):
            package, _, inner = name.partition(".")
            if package == "dagcheck" and inner != "__version__":
                target = inner if inner in MODULES else inner.rpartition(".")[0]
                assert target in MODULES, f"{module} reaches {name} through the lazy package"
                graph.add_edge(module, target)
    return graph


def test_each_layer_imports_only_those_below_it(imports):
    height = {module: LAYERS.index(module.partition(".")[0]) for module in MODULES}
    assert [(user, used) for user, used in imports.edges if height[used] > height[user]] == []


def test_there_are_no_cycles(imports):
    assert [sorted(cycle) for cycle in nx.strongly_connected_components(imports) if len(cycle) > 1] == []


def test_no_engine_imports_another(imports):
    def engine(module):
        layer, name, *_ = [*module.split("."), None]
        return name if layer == "engines" and name not in SHARED_BY_ENGINES else None

    crossing = [(user, used) for user, used in imports.edges if engine(user) and engine(used)]
    assert [(user, used) for user, used in crossing if engine(user) != engine(used)] == []
