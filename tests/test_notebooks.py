"""The notebooks, in a real kernel, with tiny models in place of their parameters."""

from pathlib import Path

import nbclient
import nbformat
import pytest

from tests import tiny
from tests.formats import archives

RELEASED = archives.read("version1-programs")
PRESENT = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
# By content, so that one which has not changed since its release runs once.
NOTEBOOKS = {
    **{text: f"released {name}" for name, text in RELEASED.items() if name.endswith(".ipynb")},
    **{path.read_bytes(): path.stem for path in PRESENT},
}
SLOW = "papers", "inside"
PARAMETERS = f"""
overrides = questions = {tiny.SETTINGS | {"seeds": "0", "train.steps": 4}}
ordinals, cells, size = {{"seeds": "0", "train.steps": 4}}, cells[-1:], 4
"""
TEXT_PARAMETERS = f"""
examples = Path({str(Path(__file__).parent.parent / "examples/text")!r})
overrides = {{key: value for key, value in overrides.items() if not key.startswith("data.")}}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebooks")


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(text, id=name, marks=[pytest.mark.slow] * name.endswith(SLOW))
        for text, name in NOTEBOOKS.items()
    ],
)
def test_it_runs_and_shows_its_figures(content, folder):
    notebook = nbformat.reads(content.decode(), as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Clear the outputs."
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    cell.source = f"cells = []\n{cell.source}{PARAMETERS}"
    if "examples = " in cell.source:
        cell.source += TEXT_PARAMETERS
    nbclient.execute(notebook, cwd=str(folder))
    figures = [cell for cell in notebook.cells if "Image(" in cell.source]
    assert figures and all("image/png" in cell.outputs[-1].data for cell in figures)
