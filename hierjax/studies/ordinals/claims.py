"""The claims of Coopmans et al. (2022, section 2.3.2), each with our test of it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from hierjax.reporting import stats
from hierjax.reporting.curves import Result
from hierjax.reporting.tables import Rows, Table, collect, interval, label
from hierjax.studies.ordinals import replication, tables
from hierjax.studies.ordinals.paper import TESTS, Cell

MIN_SIMULATIONS = 4
"""With fewer on each side, a permutation test cannot reach `ALPHA`."""
ALPHA = 0.05

_CHANCE = 1 / 6
_CAPTION = (
    "The claims of Coopmans et al. that these runs test. Only a run that is one of the paper's "
    "experiments appears here. A result is a mean percentage, or a difference of two, with its "
    "95% interval over simulations. A claim is undecided if the interval includes its threshold, "
    f"if a difference has p >= {ALPHA}, or if a run is unfinished or has fewer than "
    f"{MIN_SIMULATIONS} simulations. The thresholds are ours."
)


class Claim(NamedTuple):
    """That in each of `cells`, a metric lies above or below a share, or that of another cell."""

    figure: str
    text: str
    cells: Sequence[Cell]
    metric: str
    relation: Literal["above", "below"]
    against: float | Cell


def _unseen(tests: Sequence[str], *inputs: str) -> list[Cell]:
    return [Cell(test, 500, inputs=kind) for test in tests for kind in inputs]


_AMBIGUOUS = [Cell("ambiguous")]
_MOSTLY_HIERARCHICAL, _MOSTLY_AMBIGUOUS = Cell("mixed", 100, 10), Cell("mixed", 100, 90)
# fmt: off
CLAIMS = (
    Claim("10a", "After 400 linear training trials, the model scores perfectly.",
          [Cell("linear", 400)], "accuracy", "above", 0.99),
    Claim("10b", "After 700 hierarchical training trials, the model answers hierarchically.",
          [Cell("hierarchical", 700)], "hierarchical", "above", 0.9),
    Claim("10b", "The hierarchical reading takes more training data to learn than the linear.",
          [Cell("hierarchical")], "accuracy", "below", Cell("linear")),
    Claim("10c", "After ambiguous training, the model gives mainly linear answers.",
          _AMBIGUOUS, "linear", "above", 0.5),
    Claim("10c", "After ambiguous training, the model never gives a hierarchical answer.",
          _AMBIGUOUS, "hierarchical", "below", 0.01),
    Claim("10c", "After ambiguous training, the model mostly sees when the target is absent.",
          _AMBIGUOUS, "absence_correct", "above", 0.5),
    Claim("11", "More unambiguous training trials lead to more hierarchical answers.",
          [_MOSTLY_HIERARCHICAL], "hierarchical", "above", _MOSTLY_AMBIGUOUS),
    Claim("11", "More unambiguous training trials lead to more errors where there is a target.",
          [_MOSTLY_HIERARCHICAL], "present_other", "above", _MOSTLY_AMBIGUOUS),
    Claim("11", "Many answers stay linear even when 90% of the training is unambiguous.",
          [_MOSTLY_HIERARCHICAL], "linear", "above", 0.1),
    Claim("12", 'The model does not generalize systematically to the unseen "third red ball".',
          _unseen(TESTS, "onehot", "reduced", "full"), "hierarchical", "below", 0.5),
    Claim("12", "The model extrapolates to a new colour no better than chance.",
          _unseen(["extrapolation"], "onehot", "reduced", "full"), "hierarchical", "below",
          _CHANCE + 0.05),
    Claim("12", "With one-hot inputs, the model interpolates no better than chance.",
          _unseen(["interpolation"], "onehot"), "hierarchical", "below", _CHANCE + 0.05),
    Claim("12", "With word embeddings, the model interpolates better than chance.",
          _unseen(["interpolation"], "reduced", "full"), "hierarchical", "above", _CHANCE),
)
# fmt: on


def build(results: Sequence[Result]) -> list[Table]:
    """A list of the table of verdicts, or of none if the runs test no claim."""
    return collect("claims", _CAPTION, _rows(results))


def _rows(results: Sequence[Result]) -> Rows:
    families = tables.families([run for run in results if replication.is_in_the_paper(run)])
    for claim in CLAIMS:
        for family in families:
            for cell in claim.cells:
                needed = [cell, claim.against] if isinstance(claim.against, Cell) else [cell]
                if all(one in family for one in needed):
                    yield _row(claim, [family[one] for one in needed])


def _row(claim: Claim, runs: Sequence[Result]) -> tuple[dict[str, object], dict[str, str]]:
    values = [run.outcomes("test", claim.metric) for run in runs]
    estimate = stats.mean_or_difference(*values)
    if isinstance(claim.against, Cell):
        against = f"that of {claim.against}"
        is_clear = estimate.p < ALPHA
        above, below = is_clear and estimate.value > 0, is_clear and estimate.value < 0
    else:
        against = f"{100 * claim.against:.3g}"
        above, below = estimate.low > claim.against, estimate.high < claim.against
    holds, fails = (above, below) if claim.relation == "above" else (below, above)
    verdict = "holds" if holds else "does not hold" if fails else "undecided"
    if min(map(len, values)) < MIN_SIMULATIONS or not all(run.finished for run in runs):
        verdict = "undecided"
    words = {"figure": claim.figure, "claim": claim.text, "verdict": verdict}
    test = f"{claim.metric} {claim.relation} {against}"
    result = interval(stats.Estimate(*(100 * part for part in estimate[:3])), ".1f")
    numbers = {"run": runs[0].name, "protocol": runs[0].config.data.protocol, "test": test}
    text = {"run": label(runs[0]), "test": test, "result": result}
    return {**words, **numbers, **estimate._asdict()}, words | text
