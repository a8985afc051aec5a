"""A run as Python sees it: what `hierjax.load` returns."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hierjax import runs
from hierjax.config import parse_seeds
from hierjax.data import text
from hierjax.data.corpus import Examples
from hierjax.data.pairs import Pair
from hierjax.data.vocab import Vocab
from hierjax.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from hierjax.tasks import SequenceTask
    from hierjax.training.types import Models


class Run:
    """A run's settings, metrics and models. JAX starts only when a model is first used."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        found = runs.find(self.path)
        if found[0].path != self.path:
            points = " or ".join(str(folder.path) for folder in found)
            raise InputError(f"{self.path} is a sweep. Give one of its points: {points}.")
        self._folder = found[0]
        self.config = self._folder.config()
        self.seeds = parse_seeds(self.config.seeds)
        self.vocab = Vocab(self._folder.words())
        self._data = self._folder.provenance()["data"]
        self.markers: list[str] = self._data["markers"]

    @property
    def metrics(self) -> pd.DataFrame:
        """The columns step, seed, split, metric and value, as they stand now."""
        from hierjax.analysis import curves

        return curves.table(self._folder)

    def predict(self, sources: Sequence[str]) -> list[list[str]]:
        """For each of `seeds`, the greedy output for each source. A source ends in its marker."""
        ids = [self.vocab.encode(source) for source in self._tidy(sources, "sources")]
        if not ids:
            return [[] for _ in self.seeds]
        from hierjax import inference

        longest = max(self._data["longest_target"], *map(len, ids))
        outputs = inference.decode(*self._models, ids, inference.output_limit(longest))
        return [[self.vocab.decode(output) for output in seed] for seed in outputs.tolist()]

    def log_prob(self, sources: Sequence[str], targets: Sequence[str]) -> np.ndarray:
        """Seeds by items: the natural log probability of the target's words and the end token."""
        sources, targets = self._tidy(sources, "sources"), self._tidy(targets, "targets")
        if len(sources) != len(targets):
            raise InputError(f"{len(sources)} sources but {len(targets)} targets. Give one each.")
        if not sources:
            return np.zeros((len(self.seeds), 0), np.float32)
        examples = Examples.encode(map(Pair, sources, targets), self.vocab)
        from hierjax import inference

        task, models = self._models
        return inference.Scorer(task, examples, [np.arange(len(examples))])(models).log_prob

    def _tidy(self, texts: Sequence[str], name: str) -> list[str]:
        if isinstance(texts, str):
            raise InputError(f"{name} must be a list of strings. Put the one string in a list.")
        tidied = [" ".join(text.words(text.normalize(item))) for item in texts]
        if not all(tidied):
            raise InputError(f"one of the {name} is empty. Give each at least one word.")
        return tidied

    @functools.cached_property
    def _models(self) -> tuple[SequenceTask, Models]:
        """The task, and every seed's latest saved parameters; or with early stopping, its best."""
        step = self._folder.last_checkpoint()
        if not step:
            raise InputError(f"{self.path} has no checkpoint yet. Let it train for longer.")
        from hierjax import inference, tasks
        from hierjax.training.layout import start_jax

        start_jax()
        task = tasks.build(self.config, len(self.vocab))
        best = self.config.stop.patience > 0
        return task, inference.restore(task, self._folder.checkpoints, step, len(self.seeds), best)
