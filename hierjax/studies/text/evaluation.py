"""Perplexity on held-out text, and accuracy on choices."""

import collections
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from ml_collections import ConfigDict

from hierjax.data.readers.sentences import Choices, Sentences
from hierjax.sequences.contrasts import sample
from hierjax.sequences.sentences import surprisal
from hierjax.sequences.sentences.choosing import Chooser
from hierjax.sequences.sentences.language import Language
from hierjax.sequences.sentences.likelihood import Scorer
from hierjax.studies.text import dyck
from hierjax.training.types import Evaluation, Evaluator, Models, Records

MOST_VALUES = 100
"""A label with more values than this, or with under `_LEAST_ITEMS` for each, has no curves."""
_LEAST_ITEMS = 2
_SHOWN_SENTENCES = 12
_BY_SEED = ("margin", "chosen", "surprisal")

Metrics: TypeAlias = dict[str, np.ndarray]


class _Text:
    """Some sentences of one split."""

    def __init__(self, language: Language, sentences: Sentences, is_dyck: bool) -> None:
        self.sentences = sentences
        closing_V = (
            np.char.startswith(language.tokens.vocab.tokens, dyck.CLOSE) if is_dyck else None
        )
        self._scorer = Scorer(language.task, language.encode(sentences), closing_V)
        self.size = len(labels := self._scorer.labels)
        self._unknown = (labels == language.tokens.unknown).sum() / (
            self.size - len(sentences.texts)
        )
        self._is_far = np.zeros(self.size, bool)
        if is_dyck:
            apart = np.concatenate([[*dyck.distances(text.split()), 0] for text in sentences.texts])
            self._is_far = apart >= dyck.LONG_DISTANCE

    def __call__(self, models: Models) -> Metrics:
        scores = self._scorer(models)
        loss_S = -scores.log_prob.mean(axis=1, dtype=np.float64)
        with np.errstate(over="ignore"):
            found = {"loss": loss_S, "perplexity": np.exp(loss_S)}
        found["unknown"] = np.full(len(loss_S), self._unknown)
        if self._is_far.any():
            is_right_ST = scores.likeliest_marked == self._scorer.labels
            found["accuracy"] = is_right_ST[:, self._is_far].mean(axis=1)
        return found


class TextEvaluator(Evaluator):
    """Evaluations before the last, and all those of `train`, take a fixed sample of each split."""

    def __init__(
        self,
        language: Language,
        texts: Mapping[str, Sentences],
        suites: Mapping[str, Choices],
        config: ConfigDict,
        seeds: Sequence[int],
        tokens_an_update: float,
    ) -> None:
        self._language, self._seeds, self._update = language, np.array(seeds), tokens_an_update
        is_dyck, sizes = config.data.name == "dyck", (config.eval.size, config.eval.final_size)

        def text(name: str, size: int) -> _Text:
            items = sample(len(texts[name].texts), sizes[0] if name == "train" else size)
            return _Text(language, texts[name].some(items.tolist()), is_dyck)

        self._texts = [{name: text(name, size) for name in texts} for size in sizes]
        self._dev = text("dev", 0) if config.stop.patience and "dev" in texts else None
        self._items = [
            {n: sample(len(s), size).tolist() for n, s in suites.items()} for size in sizes
        ]
        self._choosers = [
            {
                n: Chooser(language, suites[n].some(own), config.eval.method)
                for n, own in items.items()
            }
            for items in self._items
        ]
        self._labels = {name: _with_curves(suite.labels) for name, suite in suites.items()}
        tested = ["gen"] if is_dyck else list(suites)[:1]
        self.headline = [("dev", "perplexity"), *((name, "accuracy") for name in tested)]

    def work(self, final: bool) -> float:
        parts: list[_Text | Chooser] = [
            *self._texts[final].values(),
            *self._choosers[final].values(),
        ]
        return sum(part.size for part in parts) / self._update / 3

    def validate(self, models: Models) -> tuple[np.ndarray, np.ndarray]:
        """Text has no accuracy, so the loss decides under either `stop.criterion`."""
        assert self._dev
        loss_S = self._dev(models)["loss"]
        return loss_S, -loss_S

    def __call__(self, models: Models, final: bool) -> Evaluation:
        evaluation, seeds = Evaluation({}, {}), self._seeds[models.rows].tolist()
        for name, text in self._texts[final].items():
            values = text(models)
            if name == "train":  # Its loss is that of the updates.
                del values["loss"]
            elif final:
                evaluation.predictions[name] = self._shown(models, seeds, text.sentences)
            evaluation.metrics.update({(name, metric): x for metric, x in values.items()})
        for name, chooser in self._choosers[final].items():
            margin_SN, chosen_SN = chooser(models)
            values = _shares(chooser, margin_SN, chosen_SN, self._labels[name])
            evaluation.metrics.update({(name, metric): x for metric, x in values.items()})
            if final:
                records = _records(chooser, self._items[final][name], seeds, margin_SN, chosen_SN)
                shown = chooser.choices.some(range(min(2, len(chooser.choices))))
                members = self._shown(models, seeds, shown.members)
                for record, start in zip(
                    records, range(0, len(members), shown.group), strict=False
                ):
                    record["shown"] = members[start : start + shown.group]
                evaluation.predictions[name] = records
        return evaluation

    def join(self, parts: Sequence[Records]) -> Records:
        """Every host has all the items, with the values of its own seeds."""
        for first, *others in zip(*parts, strict=True):
            for other, key in itertools.product(others, first.keys() & _BY_SEED):
                first[key].update(other[key])
            if "shown" in first:
                self.join([record["shown"] for record in (first, *others)])
        return parts[0]

    def _shown(self, models: Models, seeds: list[int], sentences: Sentences) -> Records:
        """The surprisals of the first few sentences, for the report."""
        few = sentences.some(range(min(_SHOWN_SENTENCES, len(sentences.texts))))
        words = surprisal.measure(self._language, models, few)
        return [
            {
                "words": [*text.split(" "), surprisal.END_WORD],
                "unknown": words.unknown[words.item == item].tolist(),
                "surprisal": dict(
                    zip(
                        seeds, _finite(words.surprisal[:, words.item == item].round(3)), strict=True
                    )
                ),
            }
            for item, text in enumerate(few.texts)
        ]


def _with_curves(labels: Sequence[Mapping[str, str]]) -> list[str]:
    """The labels that sort the items into a few groups, and not such as a pair's number."""
    values = collections.defaultdict(set)
    for own in labels:
        for name, value in own.items():
            values[name].add(value)
    most = min(MOST_VALUES, len(labels) / _LEAST_ITEMS)
    # BLiMP gives the words in which a pair differs as fields too.
    return [n for n, own in values.items() if 1 < len(own) <= most and "_prefix_" not in n]


def _shares(
    chooser: Chooser, margin_SN: np.ndarray, chosen_SN: np.ndarray, names: Sequence[str]
) -> Metrics:
    choices, wins_SN, is_known_N = chooser.choices, margin_SN > 0, chooser.unknown == 0
    found = {
        "accuracy": wins_SN.mean(axis=1),
        "ties": (margin_SN == 0).mean(axis=1),
        "unknown": np.full(len(wins_SN), 1 - is_known_N.mean()),
    }
    if is_known_N.any():
        found["accuracy_known"] = wins_SN[:, is_known_N].mean(axis=1)
    if choices.group > 2:
        found |= {f"chosen_{n}": (chosen_SN == n).mean(axis=1) for n in range(1, choices.group + 1)}
    for name in names:
        values_N = np.array([own.get(name, "") for own in choices.labels])
        for value in np.unique(values_N):
            found[f"accuracy:{name}={value}"] = wins_SN[:, values_N == value].mean(axis=1)
    return found


def _records(
    chooser: Chooser,
    items: Sequence[int],
    seeds: list[int],
    margin_SN: np.ndarray,
    chosen_SN: np.ndarray,
) -> Records:
    choices = chooser.choices
    records = []
    for n, (item, labels) in enumerate(zip(items, choices.labels, strict=True)):
        record = {
            "item": item,
            "sentences": choices.members.texts[n * choices.group : (n + 1) * choices.group],
            "labels": labels,
            "unknown": int(chooser.unknown[n]),
            "margin": dict(zip(seeds, _finite(margin_SN[:, n]), strict=True)),
        }
        chosen = {"chosen": dict(zip(seeds, chosen_SN[:, n].tolist(), strict=True))}
        records.append(record if choices.is_named else record | chosen)
    return records


def _finite(values: np.ndarray) -> Any:
    """As lists, for JSON, which has no NaN."""
    listed = values.astype(object)
    listed[~np.isfinite(values)] = None
    return listed.tolist()
