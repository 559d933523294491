"""Imports flow one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import segprop

PACKAGE = Path(segprop.__file__).parent
ROWS = [
    {"core"},
    {"io", "features", "propagation"},
    {"learning", "analysis", "methods", "estimators"},
    {"segmentation"},
    {"workflows"},
    {"apps"},
]
PARTS = {
    path.stem
    for path in PACKAGE.iterdir()
    if path.name[0] not in "_." and (path.suffix == ".py" or any(path.glob("*.py")))
}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            yield from (f"{getattr(node, 'module', '')}.{alias.name}".strip(".") for alias in node.names)


def imports_of(part):
    """The other parts that one imports, inside functions too."""
    paths = [*PACKAGE.glob(f"{part}.py"), *(PACKAGE / part).rglob("*.py")]
    names = [name for path in paths for name in imported_names(path)]
    return {name.split(".")[1] for name in names if name.startswith("segprop.")} & PARTS - {part}


@pytest.mark.parametrize("part", sorted(PARTS))
def test_each_part_imports_only_from_the_rows_above_it(part):
    row = next(number for number, row in enumerate(ROWS) if part in row)
    assert imports_of(part) <= set().union(*ROWS[:row])


def module_graph():
    """What each module imports of the package, inside functions and for types too."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    return {
        name: {each if each in paths else each.rpartition(".")[0] for each in imported_names(path)}
        & paths.keys() - {name}
        for name, path in paths.items()
    }


def test_no_modules_import_each_other_in_a_circle():
    graph = module_graph()
    assert "segprop.segmentation.plan" in graph["segprop.segmentation.solve"]
    TopologicalSorter(graph).prepare()  # its error names the circle
