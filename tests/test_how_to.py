"""The commands of the tutorial and the how-to pages, as written, but with a tiny model."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests import tiny

ROOT = Path(__file__).parent.parent
TINY = tiny.flags({"seeds": 0, "train.steps": 4, "eval.final_size": 8})
FEW_HELD_OUT = ["--config.data.test_size=200", "--config.data.gen_size=200"]


@pytest.mark.parametrize("page", ["tutorial", "own-data", "own-grammar", "own-model", "text"])
def test_the_commands_run(page, tmp_path, monkeypatch, hierjax_command):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    script = "".join(blocks).replace("\\\n", " ")
    # Each point of a sweep compiles anew, so only the last value is trained.
    lines = re.sub(r"(--sweep [\w.]+=)\S*,", r"\1", script).splitlines()
    commands = [words for line in lines if (words := shlex.split(line, comments=True))]
    assert ["hierjax", "train"] in [command[:2] for command in commands]
    for program, *arguments in commands:
        flags = {"train": TINY, "data": FEW_HELD_OUT}.get(arguments[0], [])
        flags = [flag for flag in flags if page != "text" or "config.data" not in flag]
        outcome = hierjax_command(*arguments, *flags)
        assert (program, outcome.status, bool(outcome.out)) == ("hierjax", 0, True), outcome.err
    for promised in re.findall(r"`((?:mine|runs|figure)/\S+)`", text):
        assert Path(promised).exists(), promised
