"""`score` and `surprisal`, for whatever is a language model: a run, or a pretrained one."""

from __future__ import annotations

import abc
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from absl import logging

from hierjax.config import settings
from hierjax.core.run import tidy
from hierjax.data.readers import frames, sentences
from hierjax.data.readers.fields import listing
from hierjax.data.readers.sentences import Choices, Sentences
from hierjax.errors import InputError, unknown
from hierjax.models.pretrained import Pretrained
from hierjax.sequences.sentences.language import Language

if TYPE_CHECKING:
    import pandas as pd

    from hierjax.training.types import Models

METHODS = ("sum", "mean", "slor")


class ScoresSentences(abc.ABC):
    """Files are read, and found faulty, before any model is loaded."""

    seeds: list[int]

    @abc.abstractmethod
    def _language(self) -> tuple[Language, Models]: ...

    def _lost(self) -> list[int]:
        """The seeds to leave out."""
        return []

    def surprisal(self, sentences: Sequence[str], correct_boundaries: bool = False) -> pd.DataFrame:
        """A row for each seed and word, in bits, and one for each sentence's end token."""
        texts = tidy(sentences, "sentences")
        if not texts:
            raise InputError("there are no sentences. Give at least one.")
        places = [f"sentence {number}" for number in range(len(texts))]
        return self._surprisal(Sentences("the list", texts, places), correct_boundaries)

    def score(
        self,
        data: Any,
        *,
        group: int | None = None,
        best: int | None = None,
        method: str = "sum",
        correct_boundaries: bool = False,
    ) -> pd.DataFrame:
        """Choices, if the file names its pairs or `group` is given, and else surprisals."""
        if method not in METHODS:
            raise unknown("method", method, METHODS)
        found = sentences.read(frames.as_path(data, "data"), "the file to score")
        if isinstance(found, Sentences) and group is None and best is None:
            if method != "sum":
                raise InputError(f"{method} is for choices. Drop it, or give --group and --best.")
            return self._surprisal(found, correct_boundaries)
        if correct_boundaries:
            raise InputError("boundaries are corrected in surprisals, not in choices. Drop that.")
        return self._choose(sentences.grouped(found, group, best, "--group 2 --best 2"), method)

    def _choose(self, choices: Choices, method: str) -> pd.DataFrame:
        from hierjax.sequences.sentences import choosing, tables

        language, models = self._language()
        chooser = choosing.Chooser(language, choices, method)
        margin_SN, chosen_SN = chooser(models)
        if count := np.count_nonzero(chooser.unknown):
            logging.warning(
                "%d of the %d items have unknown words, and the column unknown counts them. %s",
                *(count, len(choices), _examples_of_unknown(language, choices.members)),
            )
        lines_SN = None if choices.is_named else chosen_SN
        known = chooser.unknown.tolist(), choices.labels
        return self._sound(tables.of_choices(self.seeds, margin_SN, lines_SN, *known))

    def _surprisal(self, found: Sentences, correct_boundaries: bool) -> pd.DataFrame:
        from hierjax.sequences.sentences import surprisal, tables

        language, models = self._language()
        words = surprisal.measure(language, models, found, correct_boundaries)
        if count := np.count_nonzero(words.unknown):
            logging.warning(
                "%d words are unknown, and have the surprisal of the unknown token. %s",
                *(count, _examples_of_unknown(language, found)),
            )
        return self._sound(tables.of_words(self.seeds, words, list(map(dict, found.labels))))

    def _sound(self, table: pd.DataFrame) -> pd.DataFrame:
        if lost := self._lost():
            logging.warning("Diverged, and left out: seeds %s.", lost)
        return table[~table.seed.isin(lost)].reset_index(drop=True)


def _examples_of_unknown(language: Language, found: Sentences) -> str:
    words = list(dict.fromkeys(word for sentence in found.texts for word in sentence.split()))
    lacking = np.flatnonzero(language.unknown(language.tokens.encode(words)))
    return f"They are {listing([words[index] for index in lacking], 5)}."


class PretrainedModel(ScoresSentences):
    """What `hierjax.load` returns for `hf:NAME`. It has the one seed 0, and computes in float32."""

    def __init__(self, name: str) -> None:
        self.name, self.seeds = name, [0]
        self._pretrained = Pretrained(name)
        self.config = settings.build(self._pretrained.settings, {"precision": "float32"})

    @property
    def predictions(self) -> pd.DataFrame:
        """It has none."""
        raise InputError(f"{self.name} has no stored predictions. Give a file to score.")

    def _language(self) -> tuple[Language, Models]:
        return self._loaded

    @functools.cached_property
    def _loaded(self) -> tuple[Language, Models]:
        import jax

        from hierjax.sequences.building import build_task
        from hierjax.training.layout import Layout
        from hierjax.training.seeds import Ensemble, SeedAxis

        tokens, axis = self._pretrained.tokens, SeedAxis(1, Layout(jax.local_devices()[:1], 1))
        groups = axis.load(jax.tree.map(lambda x: x[None], self._pretrained.params))
        task = build_task(self.config, tokens.vocab.known)
        return Language(task, tokens, self.config.model.max_length), Ensemble(axis, groups)
