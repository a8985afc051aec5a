"""Did the model front the main auxiliary or the first one?

Everything is read off the pairs, so the same scores serve generated data and the user's files.
"""

import dataclasses
from collections.abc import Iterable

import numpy as np

from hierjax.data.corpus import Corpus, Examples

HEADLINE = (("test", "first_word"), ("gen", "first_word"))

_NONE = -1


@dataclasses.dataclass(frozen=True)
class AnswerKey:
    """For each example, its first word by either rule; `_NONE` if it is not a question."""

    main: np.ndarray
    first: np.ndarray

    def shares(
        self, items: np.ndarray, first_word_SN: np.ndarray, first_choice_SN: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Each seed's first-word metrics over the questions among `items`, if there are any."""
        asked_N = self.main[items] != _NONE
        if not asked_N.any():
            return {}
        hits = {
            "first_word": first_word_SN == self.main[items],
            "first_word_linear": first_word_SN == self.first[items],
            "aux_choice": first_choice_SN == self.main[items],
        }
        return {metric: hit_SN[:, asked_N].mean(axis=1) for metric, hit_SN in hits.items()}


def auxiliaries(corpus: Corpus) -> tuple[int, ...]:
    """The ids of the words that begin a question in any split."""
    firsts = np.concatenate([_first_words(part, corpus) for part in corpus.splits.values()])
    return tuple(np.unique(firsts[firsts != _NONE]).tolist())


def answer_key(examples: Examples, corpus: Corpus) -> AnswerKey:
    """The key for `examples`, which are encoded with the corpus's vocabulary."""
    candidates = set(auxiliaries(corpus))

    def leftmost(source: Iterable[int]) -> int:
        return next((word for word in source if word in candidates), _NONE)

    first = [leftmost(examples.pair(index)[0]) for index in range(len(examples))]
    return AnswerKey(_first_words(examples, corpus), np.array(first))


def _first_words(examples: Examples, corpus: Corpus) -> np.ndarray:
    """A question has the marker QUEST, in either case, or a target that ends in a question mark."""
    tokens = np.array([token.upper() for token in corpus.vocab.tokens], object)
    marker_at = examples.marker_offsets
    is_question = (tokens == "QUEST")[examples.tokens[marker_at]]
    is_question |= (tokens == "?")[examples.tokens[examples.offsets[1:] - 2]]
    return np.where(is_question, examples.tokens[marker_at + 1], _NONE)
