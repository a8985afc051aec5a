"""The report's tables. Each has numbers for a program, and the same rows as text for a reader."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any, NamedTuple

import pandas as pd
from tabulate import tabulate

from hierjax.reporting import stats
from hierjax.reporting.curves import Result

Rows = Iterator[tuple[dict[str, Any], dict[str, str]]]


class Table(NamedTuple):
    """`name` is the stem of its files."""

    name: str
    caption: str
    numbers: pd.DataFrame
    text: pd.DataFrame
    is_main: bool = True
    """Whether it is printed on the terminal, and stands open on the page."""

    def formatted(self, style: str) -> str:
        """The text in one of tabulate's formats."""
        return tabulate(self.text, "keys", style, showindex=False, disable_numparse=True)

    def markdown(self) -> str:
        """With its caption, for a terminal."""
        return f"{textwrap.fill(self.caption, 100)}\n\n{self.formatted('github')}"

    def html(self) -> str:
        """With its caption."""
        return f"<p>{escape(self.caption)}</p>{self.text.to_html(border=0, index=False)}"


def overview(results: Sequence[Result]) -> pd.DataFrame:
    """The headline metrics as text, with a column for each run."""
    columns = {}
    for result in results:
        column = {"seeds": result.config.seeds, "step": _progress(result)}
        if result.diverged:
            column["diverged, left out"] = ", ".join(f"seed {seed}" for seed in result.diverged)
        for split, metric in (("train", "loss"), *result.study.overview(result.config)):
            if len(last := result.outcomes(split, metric)):
                column[f"{split} {metric}"] = (
                    f"{last.mean(skipna=False):.3f} ({last.min():.3f} to {last.max():.3f})"
                )
        for seed, value in result.on_gen.items():
            column[f"  seed {seed}, {' '.join(result.headline)}"] = f"{value:.3f}"
        columns[result.name] = column
    names = dict.fromkeys(name for column in columns.values() for name in column)
    order = sorted(names, key=lambda name: (name.startswith(" "), name.startswith("gen ")))
    return pd.DataFrame(columns).reindex(order).fillna("")


def collect(name: str, caption: str, rows: Rows, is_main: bool = True) -> list[Table]:
    """A list of the one table, or of none if it has no rows."""
    parts = [pd.DataFrame(list(part)) for part in zip(*rows, strict=True)]
    return [Table(name, caption, parts[0], parts[1], is_main)] if parts else []


def label(result: Result) -> str:
    """The run's name, how far it has come if it is unfinished, and any seeds lost."""
    lost = f" ({len(result.diverged)} diverged)" if result.diverged else ""
    return result.name + lost + ("" if result.finished else f" (step {_progress(result)})")


def losses(results: Sequence[Result]) -> list[str]:
    """A sentence for each run that has diverged seeds."""
    return [
        f"{r.name}: diverged, and left out of every figure: seeds {list(r.diverged)}."
        for r in results
        if r.diverged
    ]


def _progress(result: Result) -> str:
    return f"{result.step:,}" + ("" if result.finished else f" of {result.config.train.steps:,}")


def number(value: float, spec: str = ".2f") -> str:
    """As text. NaN is blank."""
    return "" if math.isnan(value) else format(value, spec)


def interval(estimate: stats.Estimate, spec: str = ".2f") -> str:
    """As text, with the interval if there is one."""
    value, low, high = (number(part, spec) for part in estimate[:3])
    return f"{value} [{low}, {high}]" if low else value
