"""The training arguments, checked here so that a typo does not wait in a queue or cost money."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hierjax import config
from hierjax.cli import train
from hierjax.config import axes
from hierjax.config.flags import read_overrides
from hierjax.config.settings import flatten
from hierjax.core.study import study_of
from hierjax.errors import InputError
from hierjax.studies.text.data import split_choices
from launch.commands import Parser

_FILE_KEYS = (
    "data.files.",
    "data.vectors",
    "data.grammar.file",
    "data.grammar.lexicon",
    "data.grammar.rules",
)


def _path_in(key: str, value: Any) -> str:
    """The local file that a setting names, if any."""
    if key == "model.module":
        return value.rpartition(":")[0]
    if key.startswith("data.choices."):
        return split_choices(value)[0]
    is_tokenizer = key == "data.tokenizer" and value not in ("words", "bpe")
    return value if key.startswith(_FILE_KEYS) or is_tokenizer else ""


@dataclasses.dataclass(frozen=True)
class Training:
    """One training command. The launcher decides whether it is distributed."""

    spec: str
    workdir: str
    only: list[str] | None
    flags: list[str]
    overrides: dict[str, str]
    plan: config.Plan
    sweep_over: axes.Axes

    @property
    def points(self) -> list[str]:
        """The points to train. A plain config is one point, named by the empty string."""
        return self.only or list(self.plan.points)

    def files(self) -> dict[tuple[str, str], Path]:
        """The local data files that the points name, by key and value."""
        return {
            (key, name): Path(path).expanduser()
            for point in self.points
            for key, name in flatten(self.plan.points[point])
            if (path := _path_in(key, name))
        }

    def arguments(self, *, distributed: bool) -> list[str]:
        """What follows the interpreter's name."""
        return [
            "-m",
            "hierjax.main",
            f"--config={self.spec}",
            f"--workdir={self.workdir}",
            *([f"--points={','.join(self.only)}"] if self.only else []),
            *self.flags,
            *(f"--config.{key}={value}" for key, value in self.overrides.items()),
            *(["--distributed"] if distributed else []),
        ]


def read(arguments: Sequence[str]) -> Training:
    """Reads and checks the arguments of `hierjax train`, without starting JAX."""
    if not arguments:
        raise InputError("there is nothing to train. End with: -- --config=FILE --workdir=DIR")
    ours = Parser(prog="hierjax train", add_help=False, allow_abbrev=False)
    ours.add_argument("--config", required=True)
    ours.add_argument("--workdir")
    ours.add_argument("--points")
    ours.add_argument("--distributed", action="store_true")
    options, rest = ours.parse_known_args(arguments)

    # The trainer's own parser knows its other flags, which pass through unchanged.
    theirs = Parser(prog="hierjax train", add_help=False, allow_abbrev=False)
    train.configure(theirs)
    known, settings = theirs.parse_known_args([f"--config={options.config}", *rest])
    overrides = read_overrides(settings)
    for word in settings:
        rest.remove(word)

    sweep_over = axes.read(known.sweep)
    plan = config.load(options.config, overrides, sweep_over)
    only = None if options.points is None else plan.chosen(options.points)
    workdir = options.workdir or plan.workdir
    job = Training(options.config, workdir, only, rest, overrides, plan, sweep_over)
    for (key, name), path in job.files().items():
        if not path.exists():
            raise InputError(f"there is no file {name!r}. Correct {key}.")
    kept: dict[str, Any] = {}
    for point in (plan.points[name] for name in job.points):
        study = study_of(point.data.name)
        if not study.lacks(point):
            study.plan_data(point.data, kept)
    return job
