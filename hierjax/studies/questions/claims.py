"""The claims of Yedetore & Kim (2024), each with a test and the one rule that gives verdicts."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from hierjax.reporting import stats
from hierjax.reporting.curves import Result
from hierjax.sequences import verdicts
from hierjax.studies.questions import paper

MIN_SEEDS = 4
"""With fewer on each side, a permutation test cannot reach `ALPHA`."""
ALPHA = 0.05
NEGLIGIBLE = 0.1
"""A difference between conditions that is smaller than this counts as none."""
_LEARNED = 0.9

Measure = Callable[[Result], pd.Series]


def _final(result: Result) -> pd.Series:
    return result.outcomes("gen", "first_word")


def _in_distribution(result: Result) -> pd.Series:
    return result.outcomes("test", "exact_match")


def _whole_question(result: Result) -> pd.Series:
    return result.outcomes("gen", "exact_match")


def _first_third(result: Result, sides: Sequence[Result] = ()) -> pd.Series:
    """Leaves out the steps at which any seed of `sides`, or else of `result`, had not learnt.

    A model that still guesses scores about a half, and would seem ahead of a linear one.
    """
    curves = result.curves("gen", "first_word")
    early = curves.head(math.ceil(len(curves) / 3))
    for side in sides or [result]:
        learnt = verdicts.steps_learnt(side, verdicts.on_headline(side).evidence)
        early = early[early.index.isin(learnt)]
    return early.mean()


def _spread(result: Result) -> pd.Series:
    return (_final(result) - _final(result).median()).abs()


def _late_rise(result: Result) -> pd.Series:
    """The change on `gen` since a seed first had most of `test` wholly right."""
    learned = result.curves("test", "exact_match") >= _LEARNED
    if learned.empty:
        return pd.Series(dtype=float)
    return _final(result) - result.curves("gen", "first_word").where(learned).bfill().iloc[0]


class Claim(NamedTuple):
    """That a measure stands in a relation to a number or, without one, to the control's."""

    section: str
    setups: str
    datasets: str
    text: str
    relation: Literal["above", "below", "not above", "like"]
    bound: float | None = None
    measure: Measure = _final


_BOTH, _TENSES = "lm seq2seq", "meaning_tense_first meaning_tense_last"
_HALF = stats.HIERARCHICAL
CLAIMS = (
    Claim("4.5", "exp1", "form meaning", "test is over 99% right", "above", 0.99, _in_distribution),
    Claim("4.5", "exp1", "form meaning", "gen is seldom all right", "below", 0.5, _whole_question),
    Claim("4.5", "exp1", "form", "linear", "below", _HALF),
    Claim("4.5", "exp1", "meaning", "hierarchical", "above", _HALF),
    Claim("4.5", "exp1", "meaning", "above {}", "above"),
    Claim("5.2", _BOTH, "form meaning", "test is over 99% right", "above", 0.99, _in_distribution),
    Claim("5.2", "lm", "form", "rises after test is learned", "above", 0.0, _late_rise),
    Claim("5.2", "seq2seq", "form", "linear", "below", _HALF),
    Claim("5.2", _BOTH, "meaning", "above {}", "above"),
    Claim("5.2", _BOTH, "meaning", "above {} early on", "above", None, _first_third),
    Claim("5.2", "lm", "meaning", "less spread than {}", "below", None, _spread),
    Claim("5.2", "seq2seq", "meaning", "over 0.75", "above", 0.75),
    Claim("6.1", "lm", "form_tense", "more spread than {}", "above", None, _spread),
    Claim("6.1", "seq2seq", "form_tense", "linear", "below", _HALF),
    Claim("6.1", _BOTH, _TENSES, "above {}", "above"),
    Claim("6.2", _BOTH, "meaning_to_meaning", "no gain over {}", "not above"),
    Claim("6.3", "lm", "main_aux", "hierarchical", "above", _HALF),
    Claim("6.3", "lm", "main_aux", "above {}", "above"),
    Claim("6.3", "lm", "main_verb parse", "no gain over {}", "not above"),
    Claim("6.3", "seq2seq", "main_aux main_verb parse", "linear", "below", _HALF),
    Claim("7.2", "lm", "form_no_agr", "linear", "below", _HALF),
    Claim("7.2", "lm", "form_no_agr", "below {}", "below"),
    Claim("7.2", "lm", "meaning_no_agr", "hierarchical", "above", _HALF),
    Claim("7.2", "lm", "meaning_no_agr", "above {}", "above"),
    Claim("D", "exp1", "original", "like {}", "like"),
)
_SENTENCES = {
    "test is over 99% right": "Over 99% of in-distribution outputs are wholly correct.",
    "gen is seldom all right": "Most generalization questions are not wholly correct.",
    "linear": "The model prefers the linear rule.",
    "hierarchical": "The model prefers the hierarchical rule.",
    "above {}": "It generalizes more hierarchically than with {}.",
    "below {}": "It generalizes less hierarchically than with {}.",
    "above {} early on": "It is more hierarchical than with {} early in training.",
    "rises after test is learned": "It grows more hierarchical after it has learnt the task.",
    "less spread than {}": "Its seeds vary less than with {}.",
    "more spread than {}": "Its seeds vary more than with {}.",
    "over 0.75": "Over 75% of its questions front the main auxiliary.",
    "no gain over {}": "It is no more hierarchical than with {}.",
    "like {}": "It generalizes much as with {}.",
}


class Finding(NamedTuple):
    """A claim, tested on one run."""

    section: str
    result: Result
    text: str
    estimate: stats.Estimate
    verdict: str
    sentence: str = ""
    """The claim in full, of which `text` is the short name."""


def check(results: Sequence[Result]) -> Iterator[Finding]:
    """Tests each claim for which `results` has the runs."""
    for claim in CLAIMS:
        for result in results:
            setup, dataset = paper.identify(result.config)
            if setup not in claim.setups.split() or dataset not in claim.datasets.split():
                continue
            sides = [result] if claim.bound is not None else [result, result.control_among(results)]
            present = [side for side in sides if side and len(_final(side))]
            values = _measure(claim, present)
            if len(present) < len(sides) or any(part.empty for part in values):
                continue
            estimate = stats.mean_or_difference(*values)
            enough = min(map(len, values)) >= MIN_SEEDS and all(side.finished for side in present)
            if claim.measure is not _in_distribution:
                enough = enough and all(map(_has_learnt, present))
            control = paper.CONTROLS.get(dataset)
            decided = verdict(claim, estimate, values[-1].mean()) if enough else "undecided"
            text, sentence = claim.text.format(control), _SENTENCES[claim.text].format(control)
            yield Finding(claim.section, result, text, estimate, decided, sentence)


def _measure(claim: Claim, sides: Sequence[Result]) -> list[pd.Series]:
    if claim.measure is _first_third:  # Both sides must be averaged over the same steps.
        return [_first_third(side, sides) for side in sides]
    return [claim.measure(side) for side in sides]


def _has_learnt(result: Result) -> bool:
    """Whether every seed has. Leaving out those that have not would be picking seeds."""
    learnt = verdicts.has_learnt(result, verdicts.on_headline(result).evidence)
    return bool(learnt.size and learnt.all())


def verdict(claim: Claim, estimate: stats.Estimate, control: float) -> str:
    """Holds, does not hold or undecided, given the control's mean. NaN decides nothing."""
    value, low, high, p = estimate
    if claim.bound is not None:
        above, below = low > claim.bound, high < claim.bound
        not_above, not_below = below, above
    else:
        above, below = p < ALPHA and value > 0, p < ALPHA and value < 0
        # A small difference means nothing where there is no room for a larger one, or in spreads.
        in_shares = claim.measure is not _spread
        not_above = below or (in_shares and high < NEGLIGIBLE < 1 - control)
        not_below = above or (in_shares and -low < NEGLIGIBLE < control)
    holds, fails = {
        "above": (above, not_above),
        "below": (below, not_below),
        "not above": (not_above and not above, above),
        "like": (low > -NEGLIGIBLE and high < NEGLIGIBLE, above or below),
    }[claim.relation]
    return "holds" if holds else "does not hold" if fails else "undecided"
