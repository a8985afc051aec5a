import pytest

from hierjax import cli
from tests.text import setting


@pytest.fixture(scope="session")
def text_run(tmp_path_factory):
    """A finished run. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("runs") / "text"
    assert cli.main(setting.command(folder)) == 0
    return folder


@pytest.fixture(scope="session")
def gpt2(tmp_path_factory):
    return setting.write_gpt2(tmp_path_factory.mktemp("gpt2"))
