"""Each cell beside the published one, and the paper's tests of generalization."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.stats

from hierjax.config import settings
from hierjax.reporting import curves, stats
from hierjax.reporting.curves import Result
from hierjax.reporting.tables import Rows, Table, collect, label
from hierjax.studies.ordinals import paper, published, replication

_CAPTIONS = {
    "cells": (
        "The LSTM's answers at test, in percent: the mean (SD) over n simulations, vs the mean of "
        'Coopmans et al. "Hierarchical" and "linear" are out of the trials with a target, and '
        '"absent right" is out of those without one. A run agrees if each mean is within 5 points '
        "of theirs, or else within sampling error (Welch's test, p > 0.05). "
        '"Beyond error" gives each difference, however small, that is significant '
        "with Bonferroni's correction for the run's means. Both are judged only for finished runs "
        'of the paper\'s experiments; for others, "settings" says what differs.'
    ),
    "agreement": (
        "How many of the runs that could be judged agree with the paper, and how many have no "
        "mean beyond sampling error."
    ),
    "anova": (
        'One-way analyses of variance of the hierarchical answers to "third red ball", across '
        "inputs and the random baseline. With its own settings, the paper has F(3, 396) = 16.7 "
        "for extrapolation and 15.5 for interpolation."
    ),
    "tukey": "Tukey's tests of those differences, in points.",
}
_TOLERANCE, _ALPHA = 0.05, 0.05
_ROUNDING = 0.00005  # Our copy of the published means has four decimals.
_HEADINGS = {"hierarchical": "hierarchical", "linear": "linear", "absence_correct": "absent right"}


class Pair(NamedTuple):
    """Tukey's test of one difference in means, with its 95% interval."""

    difference: float
    low: float
    high: float
    p: float


class Anova(NamedTuple):
    """A one-way analysis of variance, with Tukey's test of each group against each later one."""

    f: float
    df: tuple[int, int]
    p: float
    pairs: dict[tuple[str, str], Pair]


def analyze(groups: Mapping[str, np.ndarray]) -> Anova:
    """The paper's tests, on each group's simulations."""
    names, samples = list(groups), list(groups.values())
    test, tukey = scipy.stats.f_oneway(*samples), scipy.stats.tukey_hsd(*samples)
    matrices = tukey.statistic, *tukey.confidence_interval(), tukey.pvalue
    pairs = {
        (names[i], names[j]): Pair(*(float(matrix[i, j]) for matrix in matrices))
        for i, j in zip(*np.triu_indices(len(names), 1), strict=True)
    }
    df = len(names) - 1, sum(map(len, samples)) - len(names)
    return Anova(float(test.statistic), df, float(test.pvalue), pairs)


def families(results: Sequence[Result]) -> list[dict[paper.Cell, Result]]:
    """Runs of a group that differ only in cell and seeds. Of two in a cell, the larger counts."""
    return [family for own in curves.groups(results).values() for family in _families(own)]


def _families(results: Sequence[Result]) -> list[dict[paper.Cell, Result]]:
    blank = paper.Cell("ambiguous").overrides() | {"seeds": "0"}
    alike: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda r: len(_scores(r))):
        if len(_scores(result)):
            config = settings.build(result.config, blank)
            changes = settings.differences(paper.defaults(), config)
            key = changes, config.train.steps, config.precision, config.eval.final_size
            alike.setdefault(str(key), []).append(result)
    return [family for key in sorted(alike, key=len) for family in _by_vectors(alike[key])]


def _by_vectors(results: Sequence[Result]) -> Iterator[dict[paper.Cell, Result]]:
    """A family for each set of word vectors. Runs with one-hot inputs belong to all."""
    vectors = {
        result: result.config.data.vectors if replication.has_own_vectors(result) else ""
        for result in results
        if result.config.data.inputs != "onehot"
    }
    for own in sorted(set(vectors.values())) or [""]:
        yield {paper.identify(r.config): r for r in results if vectors.get(r, own) == own}


def build(results: Sequence[Result]) -> list[Table]:
    """Every table for which the runs have figures."""
    scored = [result for result in results if len(_scores(result))]
    rows = list(cells(scored))
    return [
        *collect("cells", _CAPTIONS["cells"], iter(rows)),
        *collect("agreement", _CAPTIONS["agreement"], agreement([row for row, _ in rows])),
        *collect("anova", _CAPTIONS["anova"], anova(scored)),
        *collect("tukey", _CAPTIONS["tukey"], tukey(scored), is_main=False),
    ]


def cells(results: Sequence[Result]) -> Rows:
    for result in results:
        cell = paper.identify(result.config)
        known = published.RESULTS.get(cell, {})
        numbers = {"run": result.name, **cell._asdict(), "protocol": result.config.data.protocol}
        numbers |= {
            "step": result.step,
            "simulations": len(_scores(result)),
            "diverged": len(result.diverged),
        }
        text, misses, gaps = {"run": label(result), "n": str(numbers["simulations"])}, [], []
        for metric, heading in _HEADINGS.items():
            values = result.outcomes("test", metric)
            mean, sd = values.mean(skipna=False), values.std(skipna=False)
            theirs = known.get(metric, published.Published(math.nan, math.nan))
            numbers |= {metric: mean, f"{metric}_sd": sd, f"{metric}_published": theirs.mean}
            text[heading] = f"{100 * mean:.1f}" + (f" ({100 * sd:.1f})" if len(values) > 1 else "")
            if metric in known:
                text[heading] += f" vs {100 * theirs.mean:.1f}"
                p = against_published(values.to_numpy(), theirs)
                if not abs(mean - theirs.mean) <= _TOLERANCE:
                    misses.append(not p > _ALPHA)
                if not p > _ALPHA / len(known):
                    gaps.append(f"{heading} {100 * (mean - theirs.mean):+.1f}")
        verdict = "no" if any(misses) else "within error" if misses else "yes"
        changed = replication.departures(result)
        is_judged = known and not changed and result.finished and len(values) > 1
        kind = "other" if changed or not known else result.config.data.protocol
        why = ", ".join(changed) if known else "not a cell of the paper"
        agrees, beyond = (verdict, ", ".join(gaps) or "none") if is_judged else ("", "")
        numbers |= {"agrees": agrees, "settings": kind, "beyond_error": beyond}
        text |= {"agrees": agrees, "beyond error": beyond}
        yield numbers, text | {"settings": f"other: {why}" if why else kind}


def agreement(rows: Sequence[Mapping[str, Any]]) -> Rows:
    """Counts the numbers of `cells`, for each protocol that has several."""
    judged: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        if row["agrees"]:
            judged.setdefault(row["protocol"], []).append(row)
    for protocol, own in judged.items():
        numbers = {
            "protocol": protocol,
            "runs": len(own),
            "agree": sum(row["agrees"] != "no" for row in own),
            "none_beyond_error": sum(row["beyond_error"] == "none" for row in own),
        }
        if len(own) > 1:
            yield numbers, {name.replace("_", " "): str(n) for name, n in numbers.items()}


def against_published(values: np.ndarray, theirs: published.Published) -> float:
    """The p-value of Welch's test, for the part of the difference that rounding cannot explain."""
    if abs(gap := values.mean() - theirs.mean) <= _ROUNDING:
        return 1.0
    nearest = theirs.mean + math.copysign(_ROUNDING, gap)
    return stats.against_summary(values, nearest, theirs.sd, published.SIMULATIONS)


def anova(results: Sequence[Result]) -> Rows:
    for names, found in _generalization(results):
        numbers = {"f": found.f, "df_between": found.df[0], "df_within": found.df[1], "p": found.p}
        text = {"F": f"F{found.df} = {found.f:.1f}", "p": f"{found.p:.2g}"}
        yield names | numbers, names | text


def tukey(results: Sequence[Result]) -> Rows:
    for _, found in _generalization(results):
        for (one, other), pair in found.pairs.items():
            names = {"run": one, "against": other}
            interval = "{:+.1f} [{:+.1f}, {:+.1f}]".format(*(100 * x for x in pair[:3]))
            text = {"difference [95%]": interval, "p": f"{pair.p:.2g}"}
            yield names | pair._asdict(), names | text


def _generalization(results: Sequence[Result]) -> Iterator[tuple[dict[str, str], Anova]]:
    for family in families([result for result in results if result.finished]):
        for test in paper.TESTS:
            wanted = [cell for cell in paper.FIGURES[12] if cell.condition.startswith(test)]
            runs = [family[cell] for cell in wanted if cell in family]
            groups = {run.name: _scores(run) for run in runs}
            varies = any(np.ptp(values) > 0 for values in groups.values())  # Else F is 0 / 0.
            if varies and len(runs) > 1 and min(map(len, groups.values())) > 1:
                yield {"test": test, "protocol": runs[0].config.data.protocol}, analyze(groups)


def _scores(result: Result) -> np.ndarray:
    return result.outcomes("test", "hierarchical").to_numpy()
