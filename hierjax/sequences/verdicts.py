"""Which rule each seed follows on a split, or why that cannot be said."""

import dataclasses
import functools
import math

import pandas as pd

from hierjax.config import settings
from hierjax.core.study import load_data
from hierjax.data.corpus import Corpus
from hierjax.errors import InputError
from hierjax.reporting import stats
from hierjax.reporting.curves import Result
from hierjax.sequences import datasets, evidence
from hierjax.sequences.evidence import Evidence
from hierjax.sequences.traits import sequence_study

HIERARCHICAL, LINEAR, NEITHER, NOT_LEARNT = "hierarchical", "linear", "neither", "not learnt"
ALPHA = 0.05

_SAMPLE = {"train": 1_000, "dev": 400, "test": 400, "gen": 400, "gen_two_rc": 400}
_SAMPLED: dict[tuple[str, str], evidence.Design] = {}  # A sweep's points often share their data.


@dataclasses.dataclass(frozen=True)
class Verdicts:
    """Of one run, on one split."""

    evidence: Evidence
    seeds: pd.Series
    """Each seed's verdict. It is empty if the split allows none."""
    obstacle: str = ""
    """Why no seed has a verdict."""

    def count(self, verdict: str) -> int:
        return int((self.seeds == verdict).sum())

    def share(self, count: int) -> float:
        """Of all the seeds, or NaN if none has a verdict."""
        return math.nan if self.obstacle else count / len(self.seeds)


@functools.lru_cache(maxsize=256)
def of(result: Result) -> dict[str, Verdicts]:
    """For each split that is not in distribution, at the run's latest evaluation."""
    return {split: _judge(result, split, found) for split, found in _evidence(result).items()}


def on_headline(result: Result) -> Verdicts:
    """For the split of the run's `headline`."""
    split, metric = result.headline
    unknown = "the run was made by an earlier release, and its data is no longer at hand"
    return of(result).get(split) or _none(Evidence(0, 0, metric, unknown), unknown)


def _judge(result: Result, split: str, found: Evidence) -> Verdicts:
    if not found.counted:
        return _none(found, found.origin)
    right, linear = (result.outcomes(split, found.measure + end) for end in ("", "_linear"))
    if right.empty or linear.empty or _was_scored_on_all_items(result, split, found):
        return _none(
            found,
            "an earlier release scored it without telling which items count. Give its file again, "
            "under a new name in data.files",
        )

    # A model may have the items of `train` by heart, so they are granted, and the rest decide.
    fresh = found.counted - found.in_train
    if not fresh:
        return _none(found, "every item that counts is also in train")
    least, least_linear = (_least(fresh, chance) for chance in (found.chance, found.chance_linear))
    if max(least, least_linear) > fresh:
        return _none(found, "the items are too few, or too alike, for any score to beat chance")
    if not (learnt := has_learnt(result, found)).size:
        return _none(found, "no pairs in test, dev or train can show that its task was learnt")

    seeds = pd.Series(NEITHER, right.index)
    seeds[(right * found.counted).round() >= found.in_train + least] = HIERARCHICAL
    seeds[(linear * found.counted).round() >= found.in_train + least_linear] = LINEAR
    seeds[~learnt] = NOT_LEARNT
    obstacle = "" if learnt.any() else f"no seed has learnt the task ({describe_bars(found)})"
    return Verdicts(found, seeds, obstacle)


def has_learnt(result: Result, found: Evidence) -> pd.Series:
    """Whether each seed does the split's task in distribution. Empty if nothing shows that."""
    reached = [result.outcomes(split, metric) >= bar for split, metric, bar in found.learnt]
    reached = [seeds for seeds in reached if len(seeds)]
    return pd.concat(reached, axis=1).any(axis=1) if reached else pd.Series(dtype=bool)


def steps_learnt(result: Result, found: Evidence) -> pd.Index:
    """The evaluations at which every seed does the split's task in distribution."""
    reached = [result.curves(split, metric) >= bar for split, metric, bar in found.learnt]
    if not reached:
        return pd.Index([])
    by_any_bar = pd.concat(reached).groupby(level=0).any()
    return by_any_bar.index[by_any_bar.all(axis=1)]


def describe_bars(found: Evidence) -> str:
    """What it takes to have learnt the task."""
    bars = [f"{split} {metric} of {bar:.2f}" for split, metric, bar in found.learnt]
    return f"that takes {' or '.join(bars)}" if bars else ""


def _least(items: int, chance: float) -> int:
    """How many items a rule must win: most of them, and significantly more than chance gives."""
    return max(evidence.least_right(items, chance, ALPHA), int(items * stats.HIERARCHICAL) + 1)


def _none(found: Evidence, obstacle: str) -> Verdicts:
    return Verdicts(found, pd.Series(dtype=object), obstacle)


def _was_scored_on_all_items(result: Result, split: str, found: Evidence) -> bool:
    """As the first release did. Its predictions do not say where an item is scored."""
    if found.counted == found.items:
        return False
    if result.finished and result.folder:
        return not any("place" in record for record in result.folder.predictions(split))
    return "evidence" not in result.data_facts


def _evidence(result: Result) -> dict[str, Evidence]:
    if facts := result.data_facts.get("evidence"):
        return evidence.read(facts, result.finished)
    # The first release stored none, so it is worked out from the data.
    config, study = result.config, sequence_study(result.config.data.name)
    size = config.eval.final_size if result.finished else config.eval.size
    if not study.reads_files:
        return _from_sample(result, size)
    try:
        corpus = load_data(config.data)
    except InputError:
        return {}
    is_same = corpus.fingerprint == result.data_facts.get("fingerprint")
    return evidence.design(config, corpus, study.kinds).evidence(size) if is_same else {}


def _from_sample(result: Result, size: int) -> dict[str, Evidence]:
    """A generator's items are alike, and making them all would keep a report waiting."""
    data = result.config.data
    sizes = {f"data.{s}_size": min(most, data[f"{s}_size"]) for s, most in _SAMPLE.items()}
    small = settings.build(result.config, sizes, {"data.disambiguating": 0})
    if (key := (str(small.data), small.eval.diagnostic)) not in _SAMPLED:
        corpus = Corpus.encode(datasets.recipe(small.data).make())
        _SAMPLED[key] = evidence.design(small, corpus, sequence_study(data.name).kinds)
    found = _SAMPLED[key].evidence(size)
    for split, one in found.items():
        if one.counted == one.items:
            whole = data[f"{split}_size"]
            items = min(size or whole, whole)
            found[split] = one._replace(items=items, counted=items)
    return found
