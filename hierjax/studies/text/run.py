"""A run on text, as Python sees it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from hierjax.data.readers.sentences import Sentences
from hierjax.errors import InputError
from hierjax.sequences.model_run import ModelRun

if TYPE_CHECKING:
    import pandas as pd

_MOST_NEW_TOKENS = 40


class TextRun(ModelRun):
    """A source is the beginning of a sentence, and a target is the rest."""

    def _predictions(self) -> pd.DataFrame:
        import pandas as pd

        from hierjax.studies.text import predictions

        if not (suites := self.folder.provenance()["data"]["choices"]):
            raise InputError(f"{self.path} has no data.choices. Give a file to score.")
        table = pd.concat([predictions.of_suite(self.folder, name) for name in suites])
        first = [name for name in ("seed", "item", "correct", "margin", "chosen") if name in table]
        table = table[[*first, *table.columns.drop(first)]]
        return table.astype({"chosen": "Int64"}) if "chosen" in first else table

    def _predict(self, sources: list[str]) -> list[list[str]]:
        from hierjax.sequences import inference

        language, models = self._language()
        examples = language.encode(Sentences("the sources", sources, range(1, len(sources) + 1)))
        prompts = [examples.pair(n)[1] for n in range(len(examples))]
        limit = min(_MOST_NEW_TOKENS, language.max_length - max(map(len, prompts)))
        outputs = inference.decode(language.task, models, prompts, limit)
        return [[language.tokens.decode(ids) for ids in own] for own in outputs.tolist()]

    def _log_prob(self, sources: list[str], targets: list[str]) -> np.ndarray:
        from hierjax.sequences.sentences import surprisal

        texts = [f"{source} {target}" for source, target in zip(sources, targets, strict=True)]
        whole = Sentences("the sources and targets", texts, range(1, len(texts) + 1))
        words = surprisal.measure(*self._language(), whole)
        is_target = words.position >= np.array([len(s.split()) for s in sources])[words.item]
        bits_SN = np.stack([np.bincount(words.item, own * is_target) for own in words.surprisal])
        return (-math.log(2) * bits_SN).astype(np.float32)
