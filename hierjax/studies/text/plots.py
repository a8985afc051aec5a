"""Figures of accuracy on choices."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hierjax.reporting import learning, stats, style
from hierjax.reporting.curves import Result

_COLUMNS = 4


def suites(result: Result) -> list[str]:
    """Those that have been scored."""
    return [name for name in result.data_facts["choices"] if len(result.outcomes(name, "accuracy"))]


def labels(result: Result, suite: str) -> Iterator[tuple[str, str, str]]:
    """The metric, name and value of each label that has a curve."""
    for metric in result.latest.metric[result.latest.split == suite].unique():
        if found := re.fullmatch(r"accuracy:(.*?)=(.*)", metric, re.DOTALL):
            yield metric, found[1], found[2]


def figures(
    results: Sequence[Result], estimates: Mapping[tuple[Result, str], stats.Estimate]
) -> Iterator[tuple[str, str, Figure]]:
    """The file name, caption and drawing of each."""
    if not estimates:
        return
    yield "accuracy_by_suite", "Accuracy by suite", _by_suite(estimates)
    panels = [(r, s, "accuracy", f"{r.name}: {s}" if len(results) > 1 else s) for r, s in estimates]
    yield "accuracy_curves", "Accuracy by suite, through training", _curves(panels)
    for number, (result, suite) in enumerate(estimates, 1):
        if own := [
            (result, suite, m, f"{name}={value}") for m, name, value in labels(result, suite)
        ]:
            caption = f"Accuracy on {suite} by label, in {result.name}"
            yield f"accuracy_by_label_{number}", caption, _curves(own[: 18 * _COLUMNS])


def _chance(result: Result, suite: str) -> float:
    return 1 / result.data_facts["choices"][suite]["group"]


def _by_suite(estimates: Mapping[tuple[Result, str], stats.Estimate]) -> Figure:
    runs, names = (list(dict.fromkeys(part)) for part in zip(*estimates, strict=True))
    height = 1.6 + len(names) * (0.25 + 0.2 * len(runs))
    figure = Figure(figsize=(7.5, height), layout="constrained")
    axes, shifts = figure.subplots(), np.linspace(-0.5, 0.5, len(runs) + 2)[1:-1]
    for (result, suite), (mean, low, high, _) in estimates.items():
        row, colour = names.index(suite), style.COLOURS[runs.index(result) % len(style.COLOURS)]
        y, seeds = row + shifts[runs.index(result)], result.outcomes(suite, "accuracy")
        axes.vlines(_chance(result, suite), row - 0.45, row + 0.45, "0.5", "dashed", label="chance")
        axes.scatter(seeds, np.full(len(seeds), y + 0.1), 14, colour, alpha=0.4, lw=0)
        errors = np.nan_to_num([[mean - low], [high - mean]]).clip(0)
        name = f"{result.name} {learning.notes(result, size=False)}"
        axes.errorbar(mean, y, xerr=errors, color=colour, marker="o", capsize=3, label=name)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="Accuracy")
    axes.set_title("Each seed, and the mean with its 95% interval", size=10)
    style.frame(axes)
    return style.with_legend(figure, columns=2)


def _curves(panels: Sequence[tuple[Result, str, str, str]]) -> Figure:
    figure, cells = style.panels(len(panels), _COLUMNS, sharey=True)
    for axes, (result, suite, metric, title) in zip(cells, panels, strict=True):
        _panel(axes, result, suite, metric, textwrap.shorten(title, 80, placeholder="..."))
    for axes in cells[::_COLUMNS]:
        axes.set_ylabel("Accuracy")
    return style.with_legend(figure)


def _panel(axes: Axes, result: Result, suite: str, metric: str, title: str) -> None:
    learning.draw(axes, result, learning.Plot(suite, metric, ""), title)
    axes.axhline(_chance(result, suite), color="0.5", ls="dashed", lw=1, label="chance")
