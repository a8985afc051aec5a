"""Figures in which every seed can be seen."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from hierjax.analysis.curves import Result

_COLUMNS = 4
_SEED_COLOUR = "#0072B2"  # Okabe and Ito's blue, which colour-blind readers can tell from grey.


class Plot(NamedTuple):
    """One metric over training."""

    split: str
    metric: str
    label: str


PLOTS = (
    Plot("gen", "first_word", "Hierarchical first word (gen)"),
    Plot("test", "exact_match", "Whole output correct (test)"),
    Plot("dev", "exact_match", "Whole output correct (dev)"),
    Plot("train", "loss", "Training loss"),
)


def learning_curves(results: Sequence[Result], plot: Plot) -> Figure | None:
    """A panel for each run that has the metric: every seed's curve, their mean and their range."""
    results = [result for result in results if len(result.curves(plot.split, plot.metric))]
    if not results:
        return None
    columns = min(len(results), _COLUMNS)
    rows = math.ceil(len(results) / columns)
    figure = Figure(figsize=(1 + 3.6 * columns, 0.5 + 2.9 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes, result in zip(grid.flat, results, strict=False):
        _panel(axes, result, plot)
    for axes in grid.flat[len(results) :]:
        axes.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel(plot.label)
    handles, labels = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _panel(axes: Axes, result: Result, plot: Plot) -> None:
    curves = result.curves(plot.split, plot.metric)
    steps, marker = curves.index, "o" if len(curves) == 1 else None
    axes.fill_between(steps, curves.min(axis=1), curves.max(axis=1), color="0.88", label="range")
    lines = axes.plot(steps, curves, color=_SEED_COLOUR, lw=0.8, alpha=0.7, marker=marker)
    lines[0].set_label("each seed")
    mean = curves.mean(axis=1, skipna=False)
    axes.plot(steps, mean, color="black", lw=2, marker=marker, label="mean")

    count = curves.shape[1]
    notes = f"{count} seed{'s' * (count != 1)}{'' if result.finished else ', unfinished'}"
    axes.set_title(textwrap.fill(f"{result.name} ({notes})", 40), parse_math=False, fontsize=11)
    axes.set_xlabel("Training steps")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    if plot.metric != "loss":
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
