"""Choices and surprisals as long tables. The file's labels follow the fixed columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hierjax.data.readers.fields import label_names

TIE = 0
"""The line that is chosen where the highest score is shared."""

CHOICE_COLUMNS = ("seed", "item", "correct", "margin", "chosen", "tie", "unknown", "split")
_WORD_COLUMNS = ("seed", "item", "position", "word", "surprisal", "pieces", "unknown")


def of_choices(
    seeds: Sequence[int],
    margin_SN: np.ndarray,
    chosen_SN: np.ndarray | None,
    unknown_N: Sequence[int],
    labels: Sequence[Mapping[str, str]],
) -> pd.DataFrame:
    """A row for each item and seed. Pairs with named fields have no `chosen`."""
    item, row = np.divmod(np.arange(margin_SN.size), len(seeds))
    margin = margin_SN[row, item]
    first = {
        "seed": np.array(seeds)[row],
        "item": item,
        "correct": (margin > 0) * 1,
        "margin": margin,
    }
    if chosen_SN is not None:
        first["chosen"] = chosen_SN[row, item]
    last = {"tie": (margin == 0) * 1, "unknown": np.array(unknown_N)[item]}
    return pd.DataFrame(first | _labels(labels, item, CHOICE_COLUMNS) | last)


def of_words(seeds: Sequence[int], words: Any, labels: Sequence[Mapping[str, str]]) -> pd.DataFrame:
    """A row for each seed and word of `surprisal.Words`, in reading order."""
    row, word = np.divmod(np.arange(words.surprisal.size), len(words.word))
    item = words.item[word]
    first = {
        "seed": np.array(seeds)[row],
        "item": item,
        "position": words.position[word],
        "word": np.array(words.word, object)[word],
        "surprisal": words.surprisal.ravel(),
    }
    last = {"pieces": words.pieces[word], "unknown": words.unknown[word]}
    return pd.DataFrame(first | _labels(labels, item, _WORD_COLUMNS) | last)


def _labels(
    labels: Sequence[Mapping[str, str]], items: np.ndarray, taken: Sequence[str]
) -> dict[str, np.ndarray]:
    given = list(dict.fromkeys(name for own in labels for name in own))
    names = label_names(f"label_{name}" if name in taken else name for name in given)
    return {
        name: np.array([own.get(key, "") for own in labels], object)[items]
        for name, key in zip(names, given, strict=True)
    }
