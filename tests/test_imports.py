"""Imports run one way, and what needs no JAX loads none."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hierjax

PACKAGE = Path(hierjax.__file__).parent
PAGE = Path(__file__).parent.parent / "docs/architecture.md"


def layers():
    """Each part's height in the architecture page's table, which runs from the top down."""
    rows = re.findall(r"^\| (\d+) \| (`.*?) \|", PAGE.read_text("utf-8"), re.MULTILINE)
    return {name: int(n) for n, names in rows for name in re.findall(r"`(\w+)", names)}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def module_of(name):
    """The file that an imported name is in, if it is ours."""
    path = PACKAGE.parent.joinpath(*name.split("."))
    places = (
        p for stem in (path, path.parent) for p in (stem.with_suffix(".py"), stem / "__init__.py")
    )
    return next((p for p in places if p.is_relative_to(PACKAGE) and p.is_file()), None)


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


@pytest.fixture(scope="module")
def uses():
    top = PACKAGE / "__init__.py"  # For the version. It only passes on names of `api`.
    return {
        path: {module_of(name) for name in imports(path)} - {None, top, path}
        for path in PACKAGE.rglob("*.py")
    }


def test_a_part_imports_nothing_from_a_higher_layer_and_no_parts_import_each_other(uses):
    height = layers()
    assert set(height) == set(map(part_of, uses))
    edges = {(part_of(path), part_of(used)) for path in uses for used in uses[path]}
    assert ("running", "training") in edges
    assert [(a, b) for a, b in edges if height[a] < height[b]] == []
    graphlib.TopologicalSorter({a: {y for x, y in edges if x == a != y} for a in height}).prepare()


def test_the_package_stays_small_at_the_top():
    assert len(set(layers().values())) <= 6
    assert len(list(PACKAGE.glob("*.py"))) <= 6


def test_shared_code_imports_no_study(uses):
    users = {part_of(path) for path in uses for used in uses[path] if part_of(used) == "studies"}
    assert users == {"studies", "__init__", "inside"}


def test_no_files_import_each_other_and_none_is_unused(uses):
    graphlib.TopologicalSorter(uses).prepare()
    unused = set(uses) - set().union(*uses.values())
    assert {path.name for path in unused} == {"__init__.py", "__main__.py", "main.py"}


@pytest.mark.parametrize(
    ("library", "users"),
    [("tensorflow_datasets", {"data"}), ("flax", {"models"}), ("torch", set())],
)
def test_libraries_stay_in_their_place(library, users):
    paths = [p for p in PACKAGE.rglob("*.py") if any(n.startswith(library) for n in imports(p))]
    assert {path.relative_to(PACKAGE).parts[0] for path in paths} == users


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("hierjax, hierjax.cli, hierjax.studies.questions.examples", ["jax", "numpy"]),
        (
            "hierjax.running.sweep, hierjax.running.report, hierjax.storage.status, "
            "hierjax.sequences.run, hierjax.sequences.report, hierjax.studies.ordinals.run",
            ["jax", "tensorflow_datasets"],
        ),
    ],
)
def test_light_modules_stay_light(modules, absent):
    script = f"import sys, {modules}; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
