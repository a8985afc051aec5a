"""Learning curves in which every seed can be seen."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hierjax.reporting import style
from hierjax.reporting.curves import Result

_COLUMNS = 4


class Plot(NamedTuple):
    """One metric."""

    split: str
    metric: str
    label: str


def figures(
    results: Sequence[Result], plots: Sequence[Plot], prefix: str = ""
) -> Iterator[tuple[str, str, Figure]]:
    """For each plot, a panel for each run that has it: every seed's curve, their mean and range."""
    for plot in plots:
        if panels := [(r, r.name) for r in results if len(r.curves(plot.split, plot.metric))]:
            yield f"{prefix}{plot.split}_{plot.metric}", plot.label, grid(panels, plot, _COLUMNS)


def grid(panels: Sequence[tuple[Result, str]], plot: Plot, columns: int) -> Figure:
    """The curves of each run under its title."""
    lines = max(_title(*panel).count("\n") + 1 for panel in panels)
    drawing, cells = style.fixed_panels(len(panels), columns, lines)
    for axes, (result, title) in zip(cells, panels, strict=True):
        draw(axes, result, plot, title)
    lows, highs = zip(*(axes.get_ylim() for axes in cells), strict=True)
    for axes in cells:  # Matplotlib's shared axes take time with the square of their number.
        axes.set_ylim(min(lows), max(highs))
    for axes in cells[::columns]:
        axes.set_ylabel(plot.label)
    return style.with_legend(drawing)


def draw(axes: Axes, result: Result, plot: Plot, title: str) -> None:
    """One panel."""
    curves = result.curves(plot.split, plot.metric)
    steps, marker = curves.index, "o" if len(curves) == 1 else None
    axes.fill_between(steps, curves.min(axis=1), curves.max(axis=1), color="0.88", label="range")
    axes.plot(steps, curves, color=style.BLUE, lw=0.8, alpha=0.7, marker=marker)
    axes.lines[0].set_label("each seed")
    mean = curves.mean(axis=1, skipna=False)
    axes.plot(steps, mean, color="black", lw=2, marker=marker, label="mean")
    if plot.split != "train" and len(best := result.outcomes("train", "best_step")):
        ends = result.outcomes(plot.split, plot.metric)
        axes.scatter(best, ends, 18, style.BLUE, zorder=3, label="best weights")

    axes.set_title(_title(result, title), y=1, parse_math=False, fontsize=10)
    style.steps_axis(axes)
    style.frame(axes, shares=style.is_share(plot.metric))


def _title(result: Result, title: str) -> str:
    return f"{textwrap.fill(title, 40)}\n{textwrap.fill(notes(result), 40)}"


def notes(result: Result, size: bool = True) -> str:
    """What a reader must know of a run that is drawn, in brackets."""
    count = result.metrics.seed.nunique()
    notes = [
        "1 seed" if count == 1 else f"{count} seeds",
        f"{len(result.diverged)} more diverged" if result.diverged else "",
        f"width {result.config.model.width}" if size else "",
        "" if result.finished else "unfinished",
    ]
    return f"({', '.join(filter(None, notes))})"
