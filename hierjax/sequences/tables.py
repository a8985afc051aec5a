"""The tables on generalization in sequence models."""

import math
from collections.abc import Sequence

import pandas as pd

from hierjax.reporting import stats
from hierjax.reporting.curves import Result
from hierjax.reporting.tables import Rows, Table, collect, interval, label, number
from hierjax.sequences.scoring import CHOICES
from hierjax.sequences.traits import sequence_study

_CAPTIONS = {
    "conditions": (
        "Hierarchical first words, or another diagnostic, on gen; guessing gives 0.5. A seed "
        "counts as hierarchical if it ends above that, and the step is the median of those from "
        "which such seeds stay there. Published results are at the paper's size."
    ),
    "comparisons": (
        "Differences in mean hierarchical answers on gen, with two-sided permutation tests that "
        "are not corrected for their number."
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
        "Each seed's hierarchical answers on gen, and the step from which they stay above 0.5."
    ),
}
_RULES = {"hierarchical": "first_word", "linear": "first_word_linear", "other": "first_word_other"}


def build(results: Sequence[Result]) -> list[Table]:
    """Every table on generalization for which the runs have figures."""
    scored = [result for result in results if len(result.on_gen)]
    return [
        *collect("conditions", _CAPTIONS["conditions"], conditions(scored)),
        *collect("comparisons", _CAPTIONS["comparisons"], comparisons(scored)),
        *collect("rules", _CAPTIONS["rules"], rules(scored), is_main=False),
        *collect("movements", _CAPTIONS["movements"], movements(scored), is_main=False),
        *collect("onsets", _CAPTIONS["onsets"], onsets(scored), is_main=False),
    ]


def conditions(results: Sequence[Result]) -> Rows:
    for result in results:
        values, steps = result.on_gen, _onsets(result).dropna()
        estimate, count = stats.mean(values), int((values > stats.HIERARCHICAL).sum())
        clear = int((values > stats.CLEARLY).sum())
        known = sequence_study(result.config.data.name).published(result.config)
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
            "hierarchical_share": count / len(values),
            "over_0.75_share": clear / len(values),
            "onset_median": steps.median() if len(steps) else math.nan,
            "published_mean": known.mean,
            "published": known.words,
        }
        text = {
            "run": label(result),
            "mean [95%]": interval(estimate),
            "median": number(numbers["median"]),
            "hierarchical": f"{count} of {len(values)}",
            "over 0.75": str(clear),
            "from step": number(numbers["onset_median"], ",.0f"),
            "published": known.words,
        }
        yield numbers, text


def comparisons(results: Sequence[Result]) -> Rows:
    pairs = [(r, control) for r in results if (control := r.control_among(results))]
    paired = {result for pair in pairs for result in pair}
    pairs += [(result, results[0]) for result in results[1:] if result not in paired]
    for result, control in pairs:
        estimate = stats.difference(result.on_gen, control.on_gen)
        names = {"run": result.name, "against": control.name}
        fields = dict(zip(("difference", "low", "high", "p"), estimate, strict=True))
        text = {"difference [95%]": interval(estimate, "+.2f"), "p": number(estimate.p, ".2g")}
        yield names | fields, {"run": label(result), "against": label(control)} | text


def rules(results: Sequence[Result]) -> Rows:
    for result, split in ((r, split) for r in results for split in ("gen", "gen_two_rc")):
        for kind in ("", *sequence_study(result.config.data.name).kinds.names):
            suffix = f"_{kind}" if kind else ""
            metrics = {name: m + suffix for name, m in (_RULES | {"margin": "margin"}).items()}
            names = {"run": result.name, "split": split, "relative clause": kind or "all"}
            yield from _means(result, split, names, metrics)


def movements(results: Sequence[Result]) -> Rows:
    for result in results:
        for front in CHOICES:
            metrics = {f"deleted {one}": f"front_{front}_delete_{one}" for one in CHOICES}
            yield from _means(result, "gen", {"run": result.name, "fronted": front}, metrics)


def onsets(results: Sequence[Result]) -> Rows:
    for result in results:
        steps = _onsets(result)
        for seed, value in result.on_gen.items():
            numbers = {"run": result.name, "seed": seed, "first_word": value, "onset": steps[seed]}
            shown = {"first word": number(value), "from step": number(steps[seed], ",.0f")}
            yield numbers, {"run": result.name, "seed": str(seed)} | shown


def _means(result: Result, split: str, names: dict[str, str], metrics: dict[str, str]) -> Rows:
    found = {name: result.outcomes(split, metric) for name, metric in metrics.items()}
    if any(map(len, found.values())):
        means = {name: values.mean(skipna=False) for name, values in found.items()}
        yield names | means, names | {name: number(value) for name, value in means.items()}


def _onsets(result: Result) -> pd.Series:
    return stats.onsets(result.curves(*result.headline).loc[: result.step])
