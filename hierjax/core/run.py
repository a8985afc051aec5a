"""A run as Python sees it: what `hierjax.load` returns."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from absl import logging

from hierjax.config import parse_seeds
from hierjax.core import long_table
from hierjax.data.pairs import Pair
from hierjax.data.readers import frames, text
from hierjax.errors import InputError, whole
from hierjax.storage import damage, runs

if TYPE_CHECKING:
    import pandas as pd

    from hierjax.training.restoring import Restorer
    from hierjax.training.types import Models, Task


class Run:
    """A run's settings, metrics and models. JAX starts only when a model is first used."""

    def __init__(self, folder: runs.RunFolder) -> None:
        self.path = folder.path
        self.config = folder.config()
        self.seeds = parse_seeds(self.config.seeds)
        self.step: int | None = None
        """Whose weights are in use. `None` is the latest checkpoint."""
        self.folder = folder
        self._opened = functools.cache(self._open)  # Shared with all that `at` makes.

    @property
    def steps(self) -> list[int]:
        """The steps whose weights are kept: 0 (untrained), the snapshots and the latest."""
        latest = self.folder.last_checkpoint()
        return sorted({0, *self.folder.snapshots.having(self.seeds), latest})

    def at(self, step: int | None = None, seeds: Iterable[int] | int | str | None = None) -> Self:
        """The same run with the weights of one of `steps`, or with only some of its seeds."""
        other = copy.copy(self)
        other.__dict__.pop("_models", None)
        if seeds is not None:
            listed = seeds if isinstance(seeds, Iterable) else [seeds]
            other.seeds = parse_seeds(
                seeds if isinstance(seeds, str) else ",".join(map(str, listed))
            )
            if missing := sorted(set(other.seeds) - set(parse_seeds(self.config.seeds))):
                raise InputError(
                    f"{self.path} has no seed {missing[0]}. Choose among {self.config.seeds}."
                )
        other.step = self.step if step is None else whole(step, "step")
        if other.step is not None and other.step not in (kept := other.steps):
            raise InputError(
                f"{self.path} keeps no weights of step {other.step}. Choose from "
                f"{', '.join(map(str, kept))}, or train with checkpoint.snapshot_every."
            )
        return other

    @property
    def metrics(self) -> pd.DataFrame:
        """The columns step, seed, split, metric and value, as they stand now."""
        from hierjax.reporting import curves

        table = curves.table(self.folder)
        return table[table.seed.isin(self.seeds)].reset_index(drop=True)

    @property
    def params(self) -> Any:
        """The weights, as nested dicts of NumPy arrays that have a row for each of `seeds`."""
        return self._opened()[1].params(self.seeds, self.step)

    @property
    def predictions(self) -> pd.DataFrame:
        """The last evaluation's outputs, with a row for each seed and item."""
        if (end := self.folder.finished_at()) is None:
            raise InputError(f"{self.path} has not finished, so it has no predictions. Train it.")
        if self.step not in (None, end):
            raise InputError(f"{self.path} keeps predictions only of step {end}. Use score.")
        if faults := damage.in_predictions(self.folder):
            raise InputError(f"{faults[0].cause}. {damage.REMEDY}")
        table = self._predictions()
        return table[table.seed.isin(self.seeds)].reset_index(drop=True)

    def score(self, data: Any, **options: Any) -> pd.DataFrame:
        """As `predictions`, for a file, a data frame or a list of pairs. It changes no run."""
        if options:
            raise InputError(
                f"{min(options)} is for choices or sentences. Use a language model for those."
            )
        pairs, outputs_SN = self._score(frames.as_path(data, "data"))
        if lost := self.diverged:
            logging.warning("%s: diverged, and left out: seeds %s.", self.path, lost)
        outputs = dict(zip(self.seeds, outputs_SN, strict=True))
        return long_table.of_pairs(pairs, {s: outputs[s] for s in self.seeds if s not in lost})

    @property
    def diverged(self) -> list[int]:
        """The seeds whose loss ceased to be finite. Their outputs mean nothing."""
        return [seed for seed in runs.diverged(self.folder.metrics()) if seed in self.seeds]

    def predict(self, sources: Sequence[str]) -> list[list[str]]:
        """For each of `seeds`, the likeliest output for each source, word by word."""
        sources = tidy(sources, "sources")
        return self._predict(sources) if sources else [[] for _ in self.seeds]

    def log_prob(self, sources: Sequence[str], targets: Sequence[str]) -> np.ndarray:
        """Seeds by items: the natural log probability of the target, with any end token."""
        sources, targets = tidy_both(sources, targets)
        if not sources:
            return np.zeros((len(self.seeds), 0), np.float32)
        return self._log_prob(sources, targets)

    def surprisal(self, sentences: Sequence[str], correct_boundaries: bool = False) -> pd.DataFrame:
        """Of each word, in a language model."""
        raise self._unsupported()

    def check(self, source: str) -> None:
        """Raises `InputError` unless `source` has the form of those in training."""

    def tokens(self, source: str) -> list[str]:
        """What stands at each position of `hidden_states`."""
        raise self._unsupported()

    def hidden_states(self, sources: Sequence[str]) -> np.ndarray:
        """Seeds by items by layers by positions by width."""
        raise self._unsupported()

    @functools.cached_property
    def _models(self) -> Models:
        return self._opened()[1].models(self.seeds, self.step)

    def _open(self) -> tuple[Any, Restorer]:
        from hierjax.training.restoring import Restorer

        task = self._build()
        return task, Restorer(
            self.folder, task, self._begin if self.config.train.init_from else None
        )

    def _begin(self, seed: int, fresh: Any) -> Any:
        """The weights that a seed took from `train.init_from`."""
        raise self._unsupported()

    def _build(self) -> Task:
        raise self._unsupported()

    def _score(self, path: str) -> tuple[list[Pair], list[list[str]]]:
        """A file's pairs, and each seed's outputs for them."""
        raise self._unsupported()

    def _predictions(self) -> pd.DataFrame:
        raise self._unsupported()

    def _predict(self, sources: list[str]) -> list[list[str]]:
        raise self._unsupported()

    def _log_prob(self, sources: list[str], targets: list[str]) -> np.ndarray:
        raise self._unsupported()

    def _unsupported(self) -> InputError:
        return InputError(f"the study of {self.path} does not offer this. Use the run's metrics.")


def tidy_both(sources: Sequence[str], targets: Sequence[str]) -> tuple[list[str], list[str]]:
    """Both, checked to be as many."""
    sources, targets = tidy(sources, "sources"), tidy(targets, "targets")
    if len(sources) != len(targets):
        raise InputError(f"{len(sources)} sources but {len(targets)} targets. Give one each.")
    return sources, targets


def tidy(texts: Sequence[str], name: str) -> list[str]:
    """The texts that a user gives, as a file's would be read."""
    if isinstance(texts, str):
        raise InputError(f"{name} must be a list of strings. Put the one string in a list.")
    texts = list(texts)
    if others := [item for item in texts if not isinstance(item, str)]:
        raise InputError(f"one of the {name} is {others[0]!r}. Give each as one string.")
    tidied = [" ".join(text.words(text.normalize(item))) for item in texts]
    if not all(tidied):
        raise InputError(f"one of the {name} is empty. Give each at least one word.")
    return tidied
