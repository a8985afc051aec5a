import gc
import io
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import hypothesis
import pytest

from tests import gcs

# Before JAX starts: several devices on any machine, and no use of the user's caches.
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_NUM_CPU_DEVICES"] = "3"
# Tiny models spend their time in the compiler. The campaign of kills turns its optimizer back on.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
_CACHE = tempfile.TemporaryDirectory(prefix="hierjax-tests-")
if "PYTEST_XDIST_WORKER" not in os.environ:  # Workers inherit it, and so share what they compile.
    os.environ["HIERJAX_CACHE"] = _CACHE.name

gc.set_threshold(100_000, 20, 50)  # Tracing makes many objects, and collecting took a tenth of it.

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The slowest files first, or one worker would end with them while the others idle."""
    slowest = ("test_hosts.py", "test_notebooks.py")
    items.sort(key=lambda i: (i.path.name not in slowest, i.path.parent.name != "training"))


def pytest_unconfigure():
    _CACHE.cleanup()


@pytest.fixture(scope="session", autouse=True)
def cloud():
    """The mock of Cloud Storage. It serves every test, so that none can reach the real one."""
    with gcs.serving() as server:
        os.environ.update(server.environment())
        yield server


_DRAWN = {}
_ABOUT_FIGURES = {"analysis", "formats", "human", "inside"}


@pytest.fixture(autouse=True)
def each_figure_drawn_once(request, monkeypatch):
    """Every training ends with a report. Most tests can do with an earlier image of that name."""
    if request.path.parent.name in _ABOUT_FIGURES:
        return
    from hierjax.reporting import pages

    def figure(out, name, caption, drawing, write=pages.figure):
        def savefig(file, format, draw=drawing.savefig, **options):
            if (name, format) not in _DRAWN:
                draw(image := io.BytesIO(), format=format, **options)
                _DRAWN[name, format] = image.getvalue()
            file.write(_DRAWN[name, format])

        drawing.savefig = savefig
        return write(out, name, caption, drawing)

    monkeypatch.setattr(pages, "figure", figure)


@pytest.fixture
def bucket(cloud):
    """`gs://NAME`, an empty bucket that subprocesses see too."""
    name = f"bucket-{next(cloud.numbers)}"
    cloud.buckets[name] = {}
    yield f"gs://{name}"
    del cloud.buckets[name]
    cloud.clock_offset = 0.0


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def hierjax_command(capsys, monkeypatch):
    """Runs `hierjax ...` in this process."""
    from hierjax import cli

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = cli.main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def mccoy():
    """The folder with the files of McCoy, Frank & Linzen (2020), which we may not ship."""
    default = Path(__file__).parents[2] / "shared" / "data" / "mccoy"
    folder = Path(os.environ.get("HIERJAX_MCCOY", default))
    if not (folder / "question.gen").is_file():
        pytest.skip("McCoy's files are absent; set HIERJAX_MCCOY to their folder")
    return folder


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished run of a tiny language model. Copy it before changing it."""
    from hierjax import cli
    from tests import tiny

    folder = tmp_path_factory.mktemp("runs") / "tiny"
    assert cli.main(tiny.command(folder)) == 0
    return folder
