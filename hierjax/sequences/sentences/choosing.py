"""Which of an item's sentences each seed prefers."""

from typing import NamedTuple

import numpy as np

from hierjax.data.corpus import Examples
from hierjax.data.readers.sentences import Choices
from hierjax.sequences.sentences.language import Language
from hierjax.sequences.sentences.likelihood import Scorer
from hierjax.sequences.sentences.tables import TIE
from hierjax.training.types import Models


class Outcome(NamedTuple):
    """Seeds by items."""

    margin: np.ndarray
    """The right sentence's score less that of its best rival. Only a positive one is a win."""
    chosen: np.ndarray
    """The line with the highest score, from 1, or `TIE`."""


class Chooser:
    """For fixed items. `method` is sum, mean or slor."""

    def __init__(self, language: Language, choices: Choices, method: str) -> None:
        self.choices = choices
        examples = language.encode(choices.members)
        self.unknown = language.unknown(examples).reshape(len(choices), -1).sum(axis=1)
        """The unknown tokens in each item."""
        self._lengths = 1 if method == "sum" else examples.lengths[:, 1]
        self._baselines = language.unigram_log_probs(examples) if method == "slor" else 0
        # Sentences with the same tokens are scored once, or rounding would break their tie.
        numbers: dict[tuple[int, ...], int] = {}
        ids = (tuple(examples.pair(n)[1]) for n in range(len(examples)))
        self._numbers = [numbers.setdefault(one, len(numbers)) for one in ids]
        distinct = Examples.from_ids(([], list(one)) for one in numbers)
        self._scorer = Scorer(language.task, distinct, ends=False)
        self.size = len(self._scorer.labels)
        """In tokens."""

    def __call__(self, models: Models) -> Outcome:
        """Each seed's choices."""
        totals_SN = self._scorer.totals(self._scorer(models).log_prob)[:, self._numbers]
        scores_SN = (totals_SN - self._baselines) / self._lengths
        scores_SNG = scores_SN.reshape(len(scores_SN), len(self.choices), -1)
        right = self.choices.best - 1
        margin_SN = scores_SNG[..., right] - np.delete(scores_SNG, right, axis=-1).max(axis=-1)
        is_alone_SN = (scores_SNG == scores_SNG.max(axis=-1, keepdims=True)).sum(axis=-1) == 1
        return Outcome(margin_SN, np.where(is_alone_SN, scores_SNG.argmax(axis=-1) + 1, TIE))
