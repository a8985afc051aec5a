"""A language model's task together with its tokenizer."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hierjax.data.readers import text
from hierjax.errors import InputError

if TYPE_CHECKING:
    from hierjax.data.corpus import Examples
    from hierjax.data.readers.sentences import Sentences
    from hierjax.data.tokenizing import Tokens
    from hierjax.sequences.tasks import SequenceTask


@dataclasses.dataclass(frozen=True)
class Language:
    """All that scoring needs, but for the weights."""

    task: SequenceTask
    tokens: Tokens
    max_length: int
    counts: Sequence[int] = ()
    """Of each id in the training text, if they are known."""

    def encode(self, sentences: Sentences) -> Examples:
        """Raises `InputError` for a sentence that has no tokens, or too many."""
        examples = self.tokens.encode(sentences.texts)
        lengths = examples.lengths[:, 1]
        for index in np.flatnonzero((lengths >= self.max_length) | (lengths == 0))[:1]:
            raise InputError(
                f"{sentences.place(index)}: {text.excerpt(sentences.texts[index], 40)} has "
                f"{lengths[index]:,} tokens, and the model takes 1 to {self.max_length - 1:,} "
                "(model.max_length, less the start token). Put one sentence on each line."
            )
        return examples

    def unknown(self, examples: Examples) -> np.ndarray:
        """How many unknown tokens each sentence has."""
        is_unknown = (examples.tokens == self.tokens.unknown).astype(np.int64)
        return np.add.reduceat(is_unknown, examples.offsets[:-1])

    def unigram_log_probs(self, examples: Examples) -> np.ndarray:
        """Of each sentence's words, by their counts in training plus one."""
        if not len(self.counts):
            raise InputError(
                "slor needs the words' counts in training, which only runs of lm_text have. "
                "Use sum or mean."
            )
        counts_V = np.array(self.counts) + 1.0
        log_probs_T = np.log(counts_V / counts_V.sum())[examples.tokens]
        log_probs_T[examples.offsets[:-1]] = log_probs_T[examples.offsets[1:] - 1] = 0
        return np.add.reduceat(log_probs_T, examples.offsets[:-1])
