"""A run as Python sees it: what `hierjax.load` returns."""

from __future__ import annotations

import abc
import copy
import functools
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from absl import logging

from hierjax import paths, runs, sweep_folders
from hierjax.config import is_ordinals, parse_seeds
from hierjax.data.corpus import Examples
from hierjax.data.pairs import Pair
from hierjax.data.readers import text
from hierjax.data.vocab import START, Vocab
from hierjax.errors import InputError, whole
from hierjax.studies.ordinals import trials
from hierjax.studies.ordinals.encoding import Encoding, Trials

if TYPE_CHECKING:
    import pandas as pd

    from hierjax.inspection import Inspector
    from hierjax.restoring import Restorer
    from hierjax.tasks.pointing import PointingTask
    from hierjax.tasks.sequences import SequenceTask
    from hierjax.training.types import Models


def load(path: str | os.PathLike[str]) -> Run:
    """The run at `path`."""
    path = paths.parse(path)
    found = sweep_folders.find(path)
    if found[0].path != path:
        points = " or ".join(str(folder.path) for folder in found)
        raise InputError(f"{path} is a sweep. Give one of its points: {points}.")
    return (OrdinalRun if is_ordinals(found[0].config()) else QuestionRun)(found[0])


class Run(abc.ABC):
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
        from hierjax.analysis import curves

        table = curves.table(self.folder)
        return table[table.seed.isin(self.seeds)].reset_index(drop=True)

    @property
    def diverged(self) -> list[int]:
        """The seeds whose loss ceased to be finite. Their outputs mean nothing."""
        return [seed for seed in runs.diverged(self.folder.metrics()) if seed in self.seeds]

    def predict(self, sources: Sequence[str]) -> list[list[str]]:
        """For each of `seeds`, the likeliest output for each source, word by word."""
        sources = _tidy(sources, "sources")
        return self._predict(sources) if sources else [[] for _ in self.seeds]

    def log_prob(self, sources: Sequence[str], targets: Sequence[str]) -> np.ndarray:
        """Seeds by items: the natural log probability of the target, with any end token."""
        sources, targets = _tidy_both(sources, targets)
        if not sources:
            return np.zeros((len(self.seeds), 0), np.float32)
        return self._log_prob(sources, targets)

    @abc.abstractmethod
    def check(self, source: str) -> None:
        """Raises `InputError` unless `source` has the form of those in training."""

    @abc.abstractmethod
    def tokens(self, source: str) -> list[str]:
        """What stands at each position of `hidden_states`."""

    @abc.abstractmethod
    def hidden_states(self, sources: Sequence[str]) -> np.ndarray:
        """Seeds by items by layers by positions by width."""

    @functools.cached_property
    def _models(self) -> Models:
        return self._opened()[1].models(self.seeds, self.step)

    def _open(self) -> tuple[Any, Restorer]:
        from hierjax.restoring import Restorer
        from hierjax.training.layout import start_jax

        start_jax()
        task = self._build()
        return task, Restorer(self.folder, task)

    @abc.abstractmethod
    def _build(self) -> SequenceTask | PointingTask: ...

    @abc.abstractmethod
    def _predict(self, sources: list[str]) -> list[list[str]]: ...

    @abc.abstractmethod
    def _log_prob(self, sources: list[str], targets: list[str]) -> np.ndarray: ...


class QuestionRun(Run):
    """A run of a sequence model. A source ends in its task marker."""

    def __init__(self, folder: runs.RunFolder) -> None:
        super().__init__(folder)
        self.vocab = Vocab(folder.vocabulary()["words"])
        self._data = folder.provenance()["data"]
        self.markers: list[str] = self._data["markers"]

    def check(self, source: str) -> None:
        """Raises `InputError` for an unknown word, or no marker."""
        self.vocab.encode(source)
        if source.split()[-1] not in self.markers:
            markers = " or ".join(self.markers[:10])
            raise InputError(f"the source has no task marker. End it with {markers}.")

    def tokens(self, source: str, target: str = "", part: str | None = None) -> list[str]:
        """What stands at each position of `hidden_states` and `attention`."""
        examples = self._examples([source], [target] if target else None)
        words, after = examples.pair(0)
        if self._part(part) == "encoder":
            ids = words
        else:
            ids = [START, *(words if self.config.model.name == "lm" else ()), *after]
        return [self.vocab.tokens[index] for index in ids]

    def hidden_states(
        self, sources: Sequence[str], targets: Sequence[str] | None = None, part: str | None = None
    ) -> np.ndarray:
        """Seeds by items by layers by positions by width. Layer 0 is the embeddings.

        `part` is "encoder" or "decoder"; by default, the one that reads the source.
        """
        examples, part = self._examples(sources, targets), self._part(part)
        return self.inspector().hidden_states(examples, part)

    def attention(
        self, sources: Sequence[str], targets: Sequence[str] | None = None, part: str | None = None
    ) -> np.ndarray:
        """Seeds by items by layers by heads by queries by keys.

        `part` may also be "cross", from the decoder to the encoder: all that a recurrent model has.
        """
        model = self.config.model
        if model.cell != "transformer":
            if model.attention == "none" or part not in (None, "cross"):
                raise InputError(
                    'a recurrent model has only the attention "cross", and only with '
                    "model.attention=content or location. Use hidden_states."
                )
            part = "cross"
        examples, part = self._examples(sources, targets), self._part(part, "cross")
        return self.inspector().attention(examples, part)

    def inspector(self) -> Inspector:
        """Finer access, which `hierjax analyze` is built on."""
        if self.config.model.module:
            raise InputError(
                f"{self.path} has a module of your own, which hierjax cannot look inside. "
                "Use predict and log_prob."
            )
        from hierjax.inspection import Inspector

        return Inspector(self._opened()[0], self._models)

    def _predict(self, sources: list[str]) -> list[list[str]]:
        ids = [self.vocab.encode(source) for source in sources]
        self._doubt(sources)
        from hierjax import inference

        longest = max(self._data["longest_target"], *map(len, ids))
        outputs = inference.decode(
            self._opened()[0], self._models, ids, inference.output_limit(longest)
        )
        return [[self.vocab.decode(output) for output in seed] for seed in outputs.tolist()]

    def _log_prob(self, sources: list[str], targets: list[str]) -> np.ndarray:
        examples = self._examples(sources, targets)
        self._doubt(sources)
        from hierjax import inference

        scorer = inference.Scorer(self._opened()[0], examples, [np.arange(len(examples))])
        return scorer(self._models).log_prob

    def _doubt(self, sources: list[str]) -> None:
        if unmarked := [source for source in sources if source.split()[-1] not in self.markers]:
            logging.warning("%r has no task marker, as every source in training had.", unmarked[0])

    def _build(self) -> SequenceTask:
        from hierjax.tasks import sequences

        return sequences.build(self.config, len(self.vocab), code=self.folder.code())

    def _part(self, part: str | None, *extra: str) -> str:
        has_encoder = self.config.model.name == "seq2seq"
        parts = ("encoder", "decoder", *extra) if has_encoder else ("decoder",)
        if part is not None and part not in parts:
            raise InputError(f"this model has no part {part!r}. Choose from: {', '.join(parts)}.")
        return part or parts[0]

    def _examples(self, sources: Sequence[str], targets: Sequence[str] | None) -> Examples:
        if targets is None:
            pairs = [Pair(source, "") for source in _tidy(sources, "sources")]
        else:
            pairs = list(map(Pair, *_tidy_both(sources, targets)))
        if not pairs:
            raise InputError("there are no sources. Give at least one.")
        return Examples.encode(pairs, self.vocab)


class OrdinalRun(Run):
    """A run of the ordinals study. A source is a phrase and eight colours."""

    def __init__(self, folder: runs.RunFolder) -> None:
        super().__init__(folder)
        self.encoding = Encoding.from_json(folder.vocabulary())

    def check(self, source: str) -> None:
        """Raises `InputError` unless the source is a phrase and a picture that the model knows."""
        self._encode([source])

    def tokens(self, source: str) -> list[str]:
        """The phrase's three words, and then the picture, which is one input."""
        (source,) = _tidy([source], "sources")
        self.check(source)
        return [*source.split()[:3], "<picture>"]

    def hidden_states(self, sources: Sequence[str]) -> np.ndarray:
        """Seeds by items by one layer by four inputs by width."""
        if not (sources := _tidy(sources, "sources")):
            raise InputError("there are no sources. Give at least one.")
        return self._apply("hidden_states", sources)

    def _predict(self, sources: list[str]) -> list[list[str]]:
        answers_SN = self._apply("predict", sources).argmax(axis=-1) + 1
        return [[trials.write_answer(answer) for answer in seed] for seed in answers_SN]

    def _log_prob(self, sources: list[str], targets: list[str]) -> np.ndarray:
        labels = [trials.read_answer(target) - 1 for target in targets]
        return self._apply("predict", sources)[:, np.arange(len(labels)), labels]

    def _encode(self, sources: list[str]) -> Trials:
        questions = [trials.read_question(source, self.encoding.colours) for source in sources]
        return self.encoding.encode([trials.Trial(q, trials.ABSENT) for q in questions])

    def _apply(self, method: str, sources: list[str]) -> np.ndarray:
        batch, function = self._encode(sources), getattr(self._opened()[0], method)
        return self._models.map(lambda params, _, x: function(params, x), None, [batch])[:, 0]

    def _build(self) -> PointingTask:
        from hierjax.tasks import pointing

        return pointing.build(self.config, self.encoding)


def _tidy_both(sources: Sequence[str], targets: Sequence[str]) -> tuple[list[str], list[str]]:
    sources, targets = _tidy(sources, "sources"), _tidy(targets, "targets")
    if len(sources) != len(targets):
        raise InputError(f"{len(sources)} sources but {len(targets)} targets. Give one each.")
    return sources, targets


def _tidy(texts: Sequence[str], name: str) -> list[str]:
    if isinstance(texts, str):
        raise InputError(f"{name} must be a list of strings. Put the one string in a list.")
    texts = list(texts)
    if others := [item for item in texts if not isinstance(item, str)]:
        raise InputError(f"one of the {name} is {others[0]!r}. Give each as one string.")
    tidied = [" ".join(text.words(text.normalize(item))) for item in texts]
    if not all(tidied):
        raise InputError(f"one of the {name} is empty. Give each at least one word.")
    return tidied
