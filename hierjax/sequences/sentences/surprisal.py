"""Each word's surprisal. A word is what stands between spaces, whatever its pieces."""

import math
from typing import NamedTuple

import numpy as np

from hierjax.data.readers.sentences import Sentences
from hierjax.errors import InputError
from hierjax.sequences.sentences.language import Language
from hierjax.sequences.sentences.likelihood import Scorer
from hierjax.training.types import Models

END_WORD = "<end>"


class Words(NamedTuple):
    """The words of all sentences end to end, each sentence's followed by `END_WORD`."""

    item: np.ndarray
    position: np.ndarray
    word: list[str]
    pieces: np.ndarray
    unknown: np.ndarray
    """How many of the pieces are."""
    surprisal: np.ndarray
    """Seeds by words, in bits."""


def measure(
    language: Language, models: Models, sentences: Sentences, correct_boundaries: bool = False
) -> Words:
    """`correct_boundaries` moves the space before a word to the word before it."""
    tokens = language.tokens
    if correct_boundaries and tokens.has_pieces and tokens.begins_word.sum() == 1:
        raise InputError("this tokenizer puts no space before words. Drop the correction.")
    # A whole word says for itself where it ends, so there is nothing to correct.
    marked_V = tokens.begins_word if correct_boundaries and tokens.has_pieces else None
    scorer = Scorer(language.task, language.encode(sentences), marked_V)
    scores = scorer(models)

    words = [[*sentence.split(" "), END_WORD] for sentence in sentences.texts]
    counts = np.array([len(own) for own in words])
    firsts = np.cumsum(counts) - counts
    own_words = zip(firsts, counts, tokens.words_of(sentences.texts), strict=True)
    word_T = np.concatenate([first + np.append(own, n - 1) for first, n, own in own_words])

    def by_word(values_T: np.ndarray) -> np.ndarray:
        return np.bincount(word_T, values_T, counts.sum())

    log_prob_ST = scores.log_prob.astype(np.float64)
    if marked_V is not None:
        log_prob_ST += _boundaries(scorer, scores.marked_log_prob, word_T, marked_V)
    pieces = by_word(np.ones(len(word_T))).astype(int)
    bits_SW = np.stack([by_word(-own / math.log(2)) for own in log_prob_ST])
    item = np.repeat(np.arange(len(words)), counts)
    return Words(
        item=item,
        position=np.arange(len(item)) - firsts[item],
        word=[word for own in words for word in own],
        pieces=pieces,
        unknown=by_word(scorer.labels == tokens.unknown).astype(int),
        surprisal=np.where(pieces, bits_SW, np.nan),  # A tokenizer may delete a word.
    )


def _boundaries(
    scorer: Scorer, boundary_ST: np.ndarray, word_T: np.ndarray, marked_V: np.ndarray
) -> np.ndarray:
    """What Pimentel & Meister (2024) add to each token's log probability.

    A word is given that it begins, and takes on the probability that it ends.
    """
    begins_T = np.diff(word_T, prepend=-1) > 0
    given_ST = np.where(begins_T, boundary_ST.astype(np.float64), 0)
    is_first_T = np.isin(np.arange(len(word_T)), scorer.starts)
    change_ST = np.roll(np.where(is_first_T, 0, given_ST), -1, axis=1)
    # GPT-2 puts no space before a sentence's first word, so there it is given that none comes.
    is_bare_T = is_first_T & ~marked_V[scorer.labels]
    given_ST[:, is_bare_T] = np.log1p(-np.exp(given_ST[:, is_bare_T]))
    return change_ST - given_ST
