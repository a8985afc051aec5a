"""The ledger: for each condition, every seed's curves and what made them, in two text files."""

import csv
import dataclasses
import io
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from hierjax.config import catalog, parse_seeds, settings
from hierjax.errors import InputError
from hierjax.storage import paths, runs
from hierjax.storage.runs import Row

_FACTS, _CURVES = "condition.json", "curves.csv"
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
        return {repr(row._replace(step=0) if row.step == end else row) for row in own}


def rounded(value: float) -> float:
    """As the ledger keeps it."""
    return float(_text(value))


def find(path: Path) -> list[Path]:
    """The conditions at `path`, or up to two folders below it."""
    if not isinstance(path, Path) or runs.RunFolder(path).exists():
        return []
    found = (p.parent for depth in range(3) for p in path.glob("*/" * depth + _FACTS))
    return sorted(found, key=_order)


def _order(path: Path) -> list[str]:
    """Puts size_200 before size_1000."""
    return [re.sub("[0-9]+", lambda number: number[0].zfill(20), part) for part in path.parts]


def read(path: Path) -> Condition:
    """Raises `InputError` if it is damaged."""
    facts = runs.read_versioned(path / _FACTS)
    try:
        config = settings.build(facts["config"])
        found = Condition(config, facts["data"], facts["origins"], facts["extract"], _rows(path))
    except KeyError as error:
        raise InputError(f"{path / _FACTS} has no {error}. {_REMEDY}") from None
    if len(found.rows) != facts.get("values") or {row.seed for row in found.rows} != set(
        parse_seeds(config.seeds)
    ):
        raise InputError(
            f"{path / _CURVES} lacks values that {_FACTS} lists, or has more. {_REMEDY}"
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
        "values": len(condition.rows),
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
    for line in reader:
        try:
            step, seed = int(line.pop("step")), int(line.pop("seed"))
            cells = ((name.split(" ", 1), float(cell)) for name, cell in line.items() if cell != "")
            rows += [Row(step, seed, split, metric, value) for (split, metric), value in cells]
        except (KeyError, ValueError, TypeError, AttributeError):
            place = f"{path / _CURVES}, line {reader.line_num}"
            raise InputError(f"{place}: not a row of numbers under the header. {_REMEDY}") from None
    return rows
