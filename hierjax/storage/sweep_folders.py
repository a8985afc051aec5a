"""Sweep folders, which hold a run folder for each point, and finding the runs in a path."""

import os
from collections.abc import Sequence
from pathlib import Path

from hierjax.errors import InputError
from hierjax.storage import paths, runs
from hierjax.storage.runs import ELSEWHERE, FORMAT_VERSION, RunFolder


def check(path: Path, points: Sequence[str]) -> None:
    """Raises `InputError` unless the folder is free, or holds a sweep that `points` extends."""
    if RunFolder(path).exists():
        raise InputError(f"{path} holds another experiment, which is not a sweep. {ELSEWHERE}")
    if not (path / "sweep.json").exists():
        runs.check_unused(path, ["report"])
    elif missing := [point for point in _points(path) if point not in points]:
        raise InputError(
            f"{path} holds another experiment, a sweep with the point {missing[0]}. {ELSEWHERE}"
        )


def begin(path: Path, points: Sequence[str]) -> None:
    """Records a sweep's points, in order."""
    paths.make_folder(path, "Give another --workdir.")
    runs.write_json(path / "sweep.json", {"format_version": FORMAT_VERSION, "points": list(points)})


def expected(path: Path) -> list[RunFolder]:
    """The run at `path`, or every point of the sweep there, started or not."""
    if (path / "sweep.json").is_file():
        return [RunFolder(path / point) for point in _points(path)]
    return [RunFolder(path)] if RunFolder(path).failure() else find(path)


def find(path: Path) -> list[RunFolder]:
    """The run at `path`, or the points of the sweep there that have been started."""
    folders = expected(path) if (path / "sweep.json").is_file() else [RunFolder(path)]
    found = [run for run in folders if run.exists()]
    if not found:
        cause = "holds no run" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}. Give the --workdir of a run, such as runs/quickstart.")
    return found


def locate(
    given: Sequence[str | os.PathLike[str]], out: str | os.PathLike[str] | None, name: str
) -> tuple[list[Path], Path]:
    """The runs that a user names, and where to write about them: by default, the folder `name`."""
    if not (folders := [paths.parse(run) for run in given]):
        raise InputError("there are no runs. Give at least one folder.")
    home = folders[0] if len(folders) == 1 else Path()
    return folders, paths.parse(out or home / name)


def _points(path: Path) -> list[str]:
    return runs.read_versioned(path / "sweep.json")["points"]
