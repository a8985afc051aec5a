"""A language model on one text."""

import hashlib
from collections.abc import Collection
from typing import Any

import numpy as np
from absl import logging
from ml_collections import ConfigDict

from hierjax.core.experiment import Share
from hierjax.data.corpus import Corpus
from hierjax.data.vocab import END
from hierjax.sequences.building import build_task
from hierjax.sequences.experiment import PackedExperiment
from hierjax.sequences.sentences.language import Language
from hierjax.studies.text.data import TextData
from hierjax.studies.text.evaluation import TextEvaluator
from hierjax.training.types import Evaluator

_POOR_FILL = 0.6


class TextExperiment(PackedExperiment):
    """Each sentence is an example with no source."""

    most_per_row = 64  # A long sentence needs many short ones beside it to fill a row evenly.

    def __init__(self, config: ConfigDict, data: TextData, code: bytes, share: Share) -> None:
        self._data, tokens, limit = data, data.tokens, config.model.max_length
        task = build_task(config, tokens.vocab.known, code=code, for_text=True)
        encode = Language(task, tokens, limit).encode
        corpus = Corpus(tokens.vocab, {name: encode(part) for name, part in data.texts.items()})
        counts = np.bincount(corpus.splits["train"].tokens, minlength=tokens.vocab.known)
        counts[: END + 1] = 0
        self._language = Language(task, tokens, limit, counts.tolist())
        self._suites = {name: encode(suite.members) for name, suite in data.suites.items()}
        super().__init__(config, corpus, task, code, share)
        if task.packs and self.deal.fill < _POOR_FILL:
            longest = int(corpus.splits["train"].lengths[:, 1].argmax())
            logging.warning(
                "%d%% of each batch is padding, because %s is so long. Training is faster with "
                "the longest lines split, or with a larger train.batch_size.",
                *(100 * (1 - self.deal.fill), data.texts["train"].place(longest)),
            )

    def evaluator(self) -> Evaluator:
        return self.further_evaluator(())

    def further_evaluator(self, scored: Collection[str]) -> Evaluator:
        data = self._data
        texts = {name: part for name, part in data.texts.items() if name not in scored}
        suites = {name: suite for name, suite in data.suites.items() if name not in scored}
        tokens_an_update = self.deal.sizes.mean() * self.config.train.batch_size
        options = self.config, self.seeds, tokens_an_update
        return TextEvaluator(self._language, texts, suites, *options)

    def vocabulary(self) -> dict[str, Any]:
        return self._language.tokens.to_store() | {"counts": self._language.counts}

    def data_facts(self) -> dict[str, Any]:
        """The splits' sizes and unknown words, and on what tokens a perplexity is."""
        facts, suites, tokens = super().data_facts(), self._data.suites, {}
        for name, part in (self.corpus.splits | self._suites).items():
            unknown = self._language.unknown(part)
            tokens[name] = {"all": int(part.lengths.sum()), "unknown": int(unknown.sum())}
        dev = self.corpus.splits["dev"]
        spelt = "\n".join(self.corpus.vocab.tokens[index] for index in dev.tokens.tolist())
        return facts | {
            "examples": facts["examples"] | {name: len(suite) for name, suite in suites.items()},
            "vocabulary": len(self.corpus.vocab.words),
            "tokens": tokens,
            "choices": {name: {"group": s.group, "best": s.best} for name, s in suites.items()},
            "scales": {"dev": f"on tokens {hashlib.sha256(spelt.encode()).hexdigest()[:6]}"},
        }
