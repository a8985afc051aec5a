"""The figures of Yedetore & Kim."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hierjax.reporting import learning, style
from hierjax.reporting.curves import Result
from hierjax.reporting.learning import Plot
from hierjax.sequences.report import TEST
from hierjax.studies.questions import paper, published

GEN = Plot("gen", "first_word", "Hierarchical first word (gen)")
_MODELS = {"lm": "Language model", "seq2seq": "Encoder-decoder"}


def figures(results: Sequence[Result]) -> Iterator[tuple[str, str, Figure]]:
    """The file name, caption and drawing of each figure that `results` has the runs for."""
    scored = [result for result in results if len(result.outcomes(GEN.split, GEN.metric))]
    points = [paper.identify(result.config) for result in scored]
    by_point = {p: result for p, result in zip(points, scored, strict=True) if points.count(p) == 1}
    for number, layout in paper.FIGURES.items():
        if by_point.keys() >= set(layout.points()):
            caption = f"These runs, laid out as Figure {number} of Yedetore & Kim"
            yield f"figure{number}", caption, paper_figure(layout, by_point)


def paper_figure(layout: paper.Figure, results: Mapping[paper.Point, Result]) -> Figure:
    """Where Experiment 1 ends; or for the others, curves with a row for each model."""
    points = layout.points()
    if layout.setups != ("exp1",):
        panels = [(results[p], f"{_MODELS[p.setup]}: {p.dataset}") for p in points]
        return learning.grid(panels, GEN, len(layout.datasets))
    figure = Figure(figsize=(2.4 + 2.2 * len(points), 3.6), layout="constrained")
    for axes, plot in zip(figure.subplots(1, 2), (TEST, GEN), strict=True):
        _dots(axes, {point: results[point] for point in points}, plot)
    return style.with_legend(figure)


def _dots(axes: Axes, results: Mapping[paper.Point, Result], plot: Plot) -> None:
    for x, (point, result) in enumerate(results.items()):
        values = result.outcomes(plot.split, plot.metric)
        spread = np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
        axes.bar(x, values.mean(), 0.7, color="0.88", label="mean")
        if len(values) > 1:
            axes.errorbar(x, values.mean(), values.std(), color="black", capsize=4, label="SD")
        axes.scatter(x + spread, values, 18, style.BLUE, zorder=3, label="each seed")
        if plot == GEN and (known := published.RESULTS.get(point)) and known.mean >= 0:
            ends = x - 0.42, x + 0.42
            axes.hlines(known.mean, *ends, style.VERMILION, "dashed", label="published")
    names = [
        f"{point.dataset}\n{learning.notes(result, False)}" for point, result in results.items()
    ]
    axes.set_xticks(range(len(results)), names)
    axes.set(xlabel="Training data", ylabel=plot.label)
    style.frame(axes, shares=plot.metric != "loss")
