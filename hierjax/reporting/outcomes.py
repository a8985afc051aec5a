"""The outcome against each setting that tells a report's runs apart."""

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hierjax.reporting import curves, factors, stats, style
from hierjax.reporting.curves import Result

_MOST_KEYS = 3

Lines = dict[str, list[tuple[Any, Result]]]


def figures(results: Sequence[Result]) -> Iterator[tuple[str, str, Figure]]:
    """A file name, caption and drawing for each measure and key in which some runs alone differ."""
    runs_of: dict[tuple[str, str], list[Result]] = collections.defaultdict(list)
    for group, own in curves.groups(results).items():
        for result in (result for result in own if len(result.outcomes(*result.headline))):
            runs_of[group, result.measure].append(result)
    for (group, measure), runs in runs_of.items():
        suffix = "_" + f"{group} {measure}".strip().replace(" ", "_") if len(runs_of) > 1 else ""
        for key, lines in _lines(runs):
            yield f"against_{key}{suffix}", f"{measure} against {key}", _draw(key, measure, lines)


def _lines(results: Sequence[Result]) -> Iterator[tuple[str, Lines]]:
    """For each key, a line through the runs that agree on all other keys."""
    values = factors.varying(results)
    for key in values[0] if len(values[0]) <= _MOST_KEYS else ():
        lines: Lines = collections.defaultdict(list)
        for own, result in zip(values, results, strict=True):
            label = ", ".join(f"{other}={value}" for other, value in own.items() if other != key)
            lines[label].append((own[key], result))
        lines = {label: line for label, line in lines.items() if len(dict(line)) > 1}
        if 0 < len(lines) <= len(style.COLOURS):
            yield key, lines


def _draw(key: str, measure: str, lines: Lines) -> Figure:
    figure = Figure(figsize=(6.4, 4 + 0.12 * len(lines)), layout="constrained")
    axes = figure.subplots()
    levels = list(dict.fromkeys(value for line in lines.values() for value, _ in line))
    is_number = not any(isinstance(level, str) for level in levels)
    levels = sorted(levels) if is_number else levels
    # Values such as 0, 1, 10, 100 would crowd together on a linear scale.
    gaps: list[float] = np.diff(levels).tolist() if is_number else []
    is_linear = len(gaps) > 0 and min(gaps) * 12 >= sum(gaps)
    place = {level: level if is_linear else index for index, level in enumerate(levels)}
    unit = min(gaps) if is_linear else 1
    shifts = np.linspace(-0.3, 0.3, len(lines) + 2)[1:-1] * unit
    for (label, line), shift, colour in zip(lines.items(), shifts, style.COLOURS, strict=False):
        line.sort(key=lambda point: place[point[0]])
        xs = [place[value] + shift for value, _ in line]
        seeds = [result.outcomes(*result.headline) for _, result in line]
        mean, low, high, _ = np.array([stats.mean(values) for values in seeds]).T
        for x, values in zip(xs, seeds, strict=True):
            spread = np.linspace(-0.08, 0.08, len(values) + 2)[1:-1] * unit
            axes.scatter(x + spread, values, 14, colour, alpha=0.35, lw=0)
        errors = np.nan_to_num([mean - low, high - mean]).clip(0)
        dashes = "-" if is_number else "none"
        axes.errorbar(xs, mean, errors, color=colour, ls=dashes, marker="o", capsize=3, label=label)
    names = [f"{level:g}" if is_number else level[-30:] for level in levels]
    axes.set_xticks(
        list(place.values()), names, parse_math=False, rotation=30 if len(str(names)) > 70 else 0
    )
    results = [result for line in lines.values() for _, result in line]
    unfinished = "" if all(result.finished for result in results) else "; some runs are unfinished"
    axes.set_title(f"Each seed, and the mean with its 95% interval{unfinished}", size=10)
    axes.set(xlabel=key, ylabel=measure)
    style.frame(axes, shares=style.is_share(results[0].headline[1]))
    return style.with_legend(figure, columns=2) if len(lines) > 1 else figure
