"""The ledger: for each condition, every seed's curves and what made them, in two text files."""

import csv
import dataclasses
import hashlib
import io
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from hierjax.config import catalog, parse_seeds, settings
from hierjax.errors import InputError
from hierjax.storage import paths, runs
from hierjax.storage.runs import Row

_FACTS, _CURVES = "condition.json", "curves.csv"
_KINDS = {"config": dict, "data": dict, "origins": list, "extract": dict, "checksum": str}
_DIGITS = 6  # Enough to count the right answers among 100,000 items.
_REMEDY = "Restore it from version control."


@dataclasses.dataclass(frozen=True)
class Condition:
    """One experiment, with the seeds of however many runs."""

    config: ConfigDict
    data: Mapping[str, Any]
    """As in a run's `provenance.json`."""
    origins: Sequence[Mapping[str, Any]]
    """For the seeds of each run that was added, its commit, precision and hardware."""
    extract: Mapping[str, Any]
    """What the study's figures need beyond metrics."""
    rows: Sequence[Row]

    def aligned_rows(self) -> list[Row]:
        """With all seeds' last rows at one step, as if those that stop early had run together."""
        ends: dict[int, int] = {}
        for row in self.rows:
            ends[row.seed] = max(row.step, ends.get(row.seed, 0))
        end = max(ends.values())
        if min(ends.values()) == end:
            return list(self.rows)
        return [row._replace(step=end) if row.step == ends[row.seed] else row for row in self.rows]

    def values_of(self, seed: int) -> set[str]:
        """For comparing. They are text, because NaN does not equal itself."""
        own = [row for row in self.rows if row.seed == seed]
        end = max(row.step for row in own)  # It depends on the seeds that it was trained with.
        return {repr(("last" if row.step == end else row.step, *row[1:])) for row in own}

    def checksum(self) -> str:
        """Of the numbers, whatever the order of their rows or the way they are written."""
        numbers = np.array([(row.step, row.seed, row.value) for row in sorted(self.rows)], "<f8")
        return hashlib.sha256((numbers + 0.0).tobytes()).hexdigest()  # The sum turns -0 into 0.


def rounded(value: float) -> float:
    """As the ledger keeps it."""
    return float(_text(value))


def find(path: Path) -> list[Path]:
    """The conditions at or below `path`, if it is a ledger, a group or a condition."""
    if not isinstance(path, Path) or runs.RunFolder(path).exists():
        return []
    if not any(any(path.glob("*/" * depth + _FACTS)) for depth in range(3)):
        return []
    # A condition that has lost one file is found too, so that reading it says so.
    return sorted({p.parent for name in (_FACTS, _CURVES) for p in path.rglob(name)}, key=_order)


def read_unless_free(path: Path) -> Condition | None:
    """The condition at `path`, or None if one can begin there without harm to other files."""
    if (path / _FACTS).exists() or (path / _CURVES).exists():
        return read(path)
    if path.is_file() or any(path.glob("[!.]*")):
        raise InputError(
            f"{path} is in use, and is not a condition. Nothing was changed. "
            "Name the condition with --to, as in results/GROUP/CONDITION."
        )
    return None


def _order(path: Path) -> list[str]:
    """Puts size_200 before size_1000."""
    return [re.sub("[0-9]+", lambda number: number[0].zfill(20), part) for part in path.parts]


def read(path: Path) -> Condition:
    """Raises `InputError` if it is damaged."""
    facts = runs.read_versioned(path / _FACTS)
    for key, kind in _KINDS.items():
        if not isinstance(facts.get(key), kind):
            raise InputError(f"{path / _FACTS} has no sound {key!r}. {_REMEDY}")
    try:
        config = settings.build(facts["config"])
        seeds = set(parse_seeds(config.seeds))
    except InputError as error:
        remedy = "Upgrade hierjax if a later release wrote it, or restore it from version control."
        raise InputError(f"{path / _FACTS}: {error} {remedy}") from None
    found = Condition(config, facts["data"], facts["origins"], facts["extract"], _rows(path))
    if found.checksum() != facts["checksum"] or {row.seed for row in found.rows} != seeds:
        raise InputError(
            f"{path / _CURVES} has other values or seeds than {_FACTS} records. {_REMEDY}"
        )
    return found


def write(path: Path, condition: Condition) -> None:
    """A line for each seed and step, and a column for each split and metric."""
    lines: dict[tuple[int, int], dict[str, object]] = {}
    for step, seed, split, metric, value in condition.rows:
        line = lines.setdefault((seed, step), {"seed": seed, "step": step})
        line[f"{split} {metric}"] = _text(value)
    columns = dict.fromkeys(name for line in sorted(lines.values(), key=len)[::-1] for name in line)
    writer = csv.DictWriter(table := io.StringIO(), columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(lines[key] for key in sorted(lines))
    facts = {
        "format_version": runs.FORMAT_VERSION,
        "origins": condition.origins,
        "config": catalog.own_settings(condition.config),
        "data": condition.data,
        "extract": condition.extract,
        "checksum": condition.checksum(),
    }
    paths.make_folder(path, "Give another --to.")
    paths.write_atomically(path / _CURVES, table.getvalue())
    runs.write_json(path / _FACTS, facts)


def _text(value: float) -> str:
    return format(value, ".0f" if math.isfinite(value) and value.is_integer() else f".{_DIGITS}g")


def _rows(path: Path) -> list[Row]:
    try:
        content = (path / _CURVES).read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path / _CURVES}: {error}. {_REMEDY}") from None
    reader, rows = csv.DictReader(io.StringIO(content)), []
    for line in (line for line in reader if any(line.values())):
        try:
            step, seed = int(line.pop("step")), int(line.pop("seed"))
            cells = ((name.split(" ", 1), float(cell)) for name, cell in line.items() if cell != "")
            rows += [Row(step, seed, split, metric, value) for (split, metric), value in cells]
        except (KeyError, ValueError, TypeError, AttributeError):
            place = f"{path / _CURVES}, line {reader.line_num}"
            raise InputError(f"{place}: not a row of numbers under the header. {_REMEDY}") from None
    return rows
