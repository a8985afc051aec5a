"""A test of each setting that tells a report's runs apart, where the runs allow one."""

import collections
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from hierjax.config import settings
from hierjax.errors import first_few
from hierjax.reporting import curves, stats
from hierjax.reporting.curves import Result
from hierjax.reporting.tables import Rows, Table, collect, number

ALPHA = 0.05

_BOOKKEEPING = ("seeds", "eval.every", "eval.size", "eval.final_size", "checkpoint.", "layout.")
_UNLIKE = "its levels have different measures"
_CAPTION = (
    "Does each setting that differs between the runs change the outcome? A permutation test "
    "compares runs that differ in that setting alone, and a seed counts once at each level. The "
    "corrected p allows for the number of tests in {}, by Holm's method."
)

Settings = dict[str, Any]
Stratum = dict[Any, pd.Series]
"""Runs that differ in one setting alone: each seed's outcome at each level of that setting."""


class Finding(NamedTuple):
    """One row. It has either a p-value or the reason why it has none."""

    factor: str
    measure: str
    levels: dict[Any, pd.Series]
    others: str = ""
    p: float = math.nan
    reason: str = ""


def varying(results: Sequence[Result]) -> list[Settings]:
    """Each run's values of the settings that can change the outcome and are not the same in all."""
    values = [dict(settings.flatten(result.config)) for result in results]
    for own in values:  # The other views follow from the model, and so are no further difference.
        own["data.view"] = "brackets" if own["data.view"] == "brackets" else "plain"
    keys = dict.fromkeys(key for own in values for key in own if not key.startswith(_BOOKKEEPING))
    # Which words a run takes over is no second difference from one that takes over nothing.
    used = [own if own["train.init_from"] else own | {"train.init_words": None} for own in values]
    differing = [key for key in keys if len({own.get(key, "") for own in used} - {None}) > 1]
    return [{key: own.get(key, "") for key in differing} for own in values]


def tables(results: Sequence[Result]) -> list[Table]:
    """A list of the one table, or of none if no setting differs."""
    found = {group: _of_each_kind(own) for group, own in curves.groups(results).items()}
    family = f"this table, which is {_count_tests(found[''])}" if "" in found else "each group"
    rows = (row for group, findings in found.items() for row in _rows(group, findings))
    return collect("factors", _CAPTION.format(family), rows)


def _count_tests(findings: Sequence[Finding]) -> int:
    return sum(not finding.reason for finding in findings)


def _of_each_kind(results: Sequence[Result]) -> list[Finding]:
    kinds: dict[tuple[str, ...], list[Result]] = collections.defaultdict(list)
    for result in results:
        if len(result.outcomes(*result.headline)):
            kinds[tuple(result.study.models)].append(result)
    return [finding for runs in kinds.values() for finding in _findings(runs)]


def _findings(results: Sequence[Result]) -> Iterator[Finding]:
    runs = list(zip(results, varying(results), strict=True))
    measures, unlike = ", ".join(dict.fromkeys(result.measure for result in results)), []
    for key in runs[0][1]:
        if found := list(_tests(key, runs)):
            yield from found
        elif (reason := _obstacle(key, runs)) == _UNLIKE:
            unlike.append(key)
        else:
            yield Finding(key, measures, {}, reason=reason)
    if unlike:
        yield Finding(first_few(unlike, 2), measures, {}, reason=_UNLIKE)


def _tests(key: str, runs: Sequence[tuple[Result, Settings]]) -> Iterator[Finding]:
    """One test for all strata that have the same levels and seeds, as those of a grid do."""
    strata: dict[tuple[str, tuple], Stratum] = collections.defaultdict(dict)
    for result, own in runs:
        if result.finished:
            others = tuple((other, value) for other, value in own.items() if other != key)
            stratum, seeds = strata[result.measure, others], result.outcomes(*result.headline)
            stratum[own[key]] = _by_seed([stratum.get(own[key]), seeds])
    alike: dict[tuple[str, frozenset], dict[tuple, Stratum]] = collections.defaultdict(dict)
    for (measure, others), stratum in strata.items():
        if len(stratum) > 1:
            design = frozenset((level, tuple(seeds.index)) for level, seeds in stratum.items())
            alike[measure, design][others] = stratum
    for (measure, _), group in alike.items():
        # A seed's runs share their first weights, so they are not independent evidence.
        names = next(iter(group.values()))
        levels = {name: _by_seed(stratum[name] for stratum in group.values()) for name in names}
        finding, samples = Finding(key, measure, levels, _describe(group)), list(levels.values())
        if any(seeds.isna().any() for seeds in samples):
            yield finding._replace(reason="a seed has no value")
        elif min(map(len, samples)) < 2 or stats.smallest_p(samples) >= ALPHA:
            yield finding._replace(reason="too few seeds")
        else:
            yield finding._replace(p=stats.any_difference(samples))


def _by_seed(parts: Iterable[pd.Series | None]) -> pd.Series:
    """Each seed's mean, which is NaN if any of its values is."""
    values = pd.concat([part for part in parts if part is not None])
    return values.groupby(level=0).mean().mask(values.isna().groupby(level=0).any())


def _describe(strata: Iterable[tuple]) -> str:
    values: dict[str, dict[str, None]] = collections.defaultdict(dict)
    for key, value in itertools.chain(*strata):
        values[key][_text(value)] = None
    return "; ".join(f"{key}={', '.join(own)}" for key, own in values.items())


def _obstacle(key: str, runs: Sequence[tuple[Result, Settings]]) -> str:
    """Why no two runs can be compared, told from the pair that comes nearest."""
    partners = [
        [other for other in own if other != key and own[other] != theirs[other]]
        for (one, own), (another, theirs) in itertools.combinations(runs, 2)
        if own[key] != theirs[key] and one.measure == another.measure
    ]
    if not partners:
        return _UNLIKE
    nearest = min(partners, key=len)
    return f"confounded with {', '.join(nearest)}" if nearest else "runs are unfinished"


def _rows(group: str, findings: Sequence[Finding]) -> Rows:
    tests = _count_tests(findings)
    corrected = stats.holm(pd.Series([finding.p for finding in findings], dtype=float))
    for finding, p in zip(findings, corrected, strict=True):
        samples = list(finding.levels.values())
        if finding.reason:
            answer = f"no test: {finding.reason}"
        elif p < ALPHA:
            answer = "has an effect"
        elif stats.smallest_p(samples) * tests >= ALPHA:
            answer = f"undecided: too few seeds for {tests} tests"
        else:
            answer = "no effect shown"
        means = (f"{_text(k)}: {number(v.mean(skipna=False))}" for k, v in finding.levels.items())
        names = {
            **({"group": group} if group else {}),
            "factor": finding.factor,
            "answer": answer,
            "seeds": " or ".join(map(str, sorted(set(map(len, samples))))),
        }
        last = {"measure": finding.measure, "means": ", ".join(means), "others": finding.others}
        text = {"p": number(finding.p, ".2g"), "corrected p": number(p, ".2g")}
        yield names | {"p": finding.p, "p_corrected": p} | last, names | text | last


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value) or "unset"
