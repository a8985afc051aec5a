"""The tables on generalization in sequence models."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from hierjax.reporting import curves, stats
from hierjax.reporting.curves import Result
from hierjax.reporting.tables import Rows, Table, collect, interval, label, number
from hierjax.sequences import verdicts
from hierjax.sequences.scoring import CHOICES
from hierjax.sequences.traits import Published, sequence_study
from hierjax.sequences.verdicts import HIERARCHICAL, LINEAR, NEITHER, NOT_LEARNT

_CAPTIONS = {
    "conditions": (
        "Each run's score on the split and metric named, over the items on which the two rules "
        "differ, or over all items if none does. A seed is hierarchical if it has learnt the task, "
        "and follows that rule on most such items and significantly more often than chance. The "
        "step is the median of those from which such seeds stay above a half and above chance. "
        "Published results are at the paper's size."
    ),
    "splits": (
        "For each split outside the training distribution: the items on which the two rules are "
        "known to differ, the best score that needs no knowledge of structure, and how many seeds "
        "have each verdict."
    ),
    "comparisons": (
        "Differences in the mean of the measure, with two-sided permutation tests that are not "
        "corrected for their number."
    ),
    "rules": (
        "First words by rule and by the subject's kind of relative clause, as means over seeds. "
        "The margin is the log probability of the hierarchical question less that of the linear "
        "one."
    ),
    "movements": (
        "The auxiliary that an output fronted against the one that it deleted, as shares of gen."
    ),
    "onsets": (
        "Each seed's score and verdict and, for a hierarchical seed, the step from which it stays "
        "above a half and above chance."
    ),
}
_VERDICTS = (HIERARCHICAL, LINEAR, NEITHER, NOT_LEARNT)
_RULES = {"hierarchical": "first_word", "linear": "first_word_linear", "other": "first_word_other"}


def build(results: Sequence[Result]) -> list[Table]:
    """Every table on generalization for which the runs have figures."""
    scored = [result for result in results if len(result.on_gen)]
    is_own = any(sequence_study(result.config.data.name).reads_files for result in scored)
    has_more = is_own and any(len(verdicts.of(result)) > 1 for result in scored)
    return [
        *collect("conditions", _CAPTIONS["conditions"], conditions(scored)),
        *collect("splits", _CAPTIONS["splits"], splits(scored), is_main=has_more),
        *collect("comparisons", _CAPTIONS["comparisons"], comparisons(scored)),
        *collect("rules", _CAPTIONS["rules"], rules(scored), is_main=False),
        *collect("movements", _CAPTIONS["movements"], movements(scored), is_main=False),
        *collect("onsets", _CAPTIONS["onsets"], onsets(scored), is_main=False),
    ]


def conditions(results: Sequence[Result]) -> Rows:
    has_published = any(_published(result).words for result in results)
    for result in results:
        values, steps, found = result.on_gen, _onsets(result).dropna(), verdicts.on_headline(result)
        estimate, count = stats.mean(values), found.count(HIERARCHICAL)
        clear = int((values[_hierarchical_seeds(result)] > stats.CLEARLY).sum())
        known = _published(result)
        numbers = {
            "run": result.name,
            "measure": " ".join(result.headline),
            "step": result.step,
            "finished": result.finished,
            "seeds": len(values),
            "diverged": len(result.diverged),
            "mean": estimate.value,
            "low": estimate.low,
            "high": estimate.high,
            "median": values.median(skipna=False),
            "sd": values.std(skipna=False),
            "hierarchical_share": found.share(count),
            "over_0.75_share": found.share(clear),
            "onset_median": steps.median() if len(steps) else math.nan,
            "published_mean": known.mean,
            "published": known.words,
            **_evidence(found),
        }
        text = {
            "run": label(result),
            "measure": " ".join(result.headline),
            "mean [95%]": interval(estimate),
            "median": number(numbers["median"]),
            "hierarchical": "no verdict" if found.obstacle else f"{count} of {len(values)}",
            "over 0.75": "" if found.obstacle else str(clear),
            "from step": number(numbers["onset_median"], ",.0f"),
        }
        yield numbers, text | ({"published": known.words} if has_published else {})


def splits(results: Sequence[Result]) -> Rows:
    for result in results:
        for split, found in verdicts.of(result).items():
            if (values := result.outcomes(split, found.evidence.measure)).empty:
                continue
            estimate, facts = stats.mean(values), _evidence(found)
            names = {"run": result.name, "measure": f"{split} {found.evidence.measure}"}
            counts = {name: found.count(name) for name in _VERDICTS}
            numbers = dict(zip(("mean", "low", "high"), estimate, strict=False))
            numbers |= {name: n if len(found.seeds) else math.nan for name, n in counts.items()}
            seeds = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
            text = {
                "mean [95%]": interval(estimate),
                "items that count": f"{facts['counted']:,} of {facts['items']:,}",
                "chance": number(facts["chance"]),
                "seeds": "no verdict" if found.obstacle else seeds,
            }
            yield names | numbers | facts, names | text


def _evidence(found: verdicts.Verdicts) -> dict[str, Any]:
    items, counted = found.evidence.items, found.evidence.counted
    return {
        "items": items,
        "counted": counted,
        "chance": found.evidence.chance if counted else math.nan,
        "linear_output": found.evidence.origin if counted else "",
        "no_verdict": found.obstacle,
    }


def _published(result: Result) -> Published:
    return sequence_study(result.config.data.name).published(result.config)


def comparisons(results: Sequence[Result]) -> Rows:
    pairs = [(r, control) for r in results if (control := r.control_among(results))]
    paired = {result for pair in pairs for result in pair}
    for group in curves.groups(results).values():
        firsts: dict[str, Result] = {}
        # A run that began from other weights is read against one that did not.
        for result in sorted(group, key=lambda result: bool(result.config.train.init_from)):
            first = firsts.setdefault(result.measure, result)
            if result not in paired and result is not first:
                pairs.append((result, first))
    for result, control in (pair for pair in pairs if pair[0].measure == pair[1].measure):
        estimate = stats.difference(result.on_gen, control.on_gen)
        names = {"run": result.name, "against": control.name}
        fields = dict(zip(("difference", "low", "high", "p"), estimate, strict=True))
        text = {"difference [95%]": interval(estimate, "+.2f"), "p": number(estimate.p, ".2g")}
        yield (
            names | fields | {"measure": result.measure},
            {"run": label(result), "against": label(control)} | text,
        )


def rules(results: Sequence[Result]) -> Rows:
    for result, split in ((r, split) for r in results for split in _with_fronting(r)):
        for kind in ("", *sequence_study(result.config.data.name).kinds.names):
            suffix = f"_{kind}" if kind else ""
            metrics = {name: m + suffix for name, m in (_RULES | {"margin": "margin"}).items()}
            names = {"run": result.name, "split": split, "relative clause": kind or "all"}
            yield from _means(result, split, names, metrics)


def movements(results: Sequence[Result]) -> Rows:
    for result in (result for result in results if "gen" in _with_fronting(result)):
        for front in CHOICES:
            metrics = {f"deleted {one}": f"front_{front}_delete_{one}" for one in CHOICES}
            yield from _means(result, "gen", {"run": result.name, "fronted": front}, metrics)


def onsets(results: Sequence[Result]) -> Rows:
    for result in results:
        steps, found = _onsets(result), verdicts.on_headline(result)
        for seed, value in result.on_gen.items():
            names = {"measure": " ".join(result.headline), "verdict": found.seeds.get(seed, "")}
            # The score keeps the name that programs know it by, whatever the measure.
            numbers = {"run": result.name, "seed": seed, "first_word": value, "onset": steps[seed]}
            shown = {"score": number(value), "from step": number(steps[seed], ",.0f")}
            yield numbers | names, {"run": result.name, "seed": str(seed)} | names | shown


def _with_fronting(result: Result) -> list[str]:
    """The splits in which a first word tells the rules apart."""
    found = {split: one.evidence for split, one in verdicts.of(result).items()}
    return [split for split, one in found.items() if one.counted and one.measure == "first_word"]


def _means(result: Result, split: str, names: dict[str, str], metrics: dict[str, str]) -> Rows:
    found = {name: result.outcomes(split, metric) for name, metric in metrics.items()}
    if any(map(len, found.values())):
        means = {name: values.mean(skipna=False) for name, values in found.items()}
        yield names | means, names | {name: number(value) for name, value in means.items()}


def _hierarchical_seeds(result: Result) -> pd.Index:
    seeds = verdicts.on_headline(result).seeds
    return seeds.index[seeds == HIERARCHICAL]


def _onsets(result: Result) -> pd.Series:
    level = max(stats.HIERARCHICAL, verdicts.on_headline(result).evidence.chance)
    steps = stats.onsets(result.curves(*result.headline).loc[: result.step], level)
    return steps.where(steps.index.isin(_hierarchical_seeds(result)))
