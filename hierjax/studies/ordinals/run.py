"""A run of the ordinals study, as Python sees it."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hierjax.core import long_table
from hierjax.core.run import Run, tidy
from hierjax.data.pairs import DEFAULT_MARKER, Pair
from hierjax.data.readers import files
from hierjax.errors import InputError
from hierjax.storage import runs
from hierjax.studies.ordinals import trials
from hierjax.studies.ordinals.encoding import Encoding, Trials

if TYPE_CHECKING:
    import pandas as pd

    from hierjax.studies.ordinals.pointing import PointingTask

_BLOCK = 128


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
        (source,) = tidy([source], "sources")
        self.check(source)
        return [*source.split()[:3], "<picture>"]

    def hidden_states(self, sources: Sequence[str]) -> np.ndarray:
        """Seeds by items by one layer by four inputs by width."""
        if not (sources := tidy(sources, "sources")):
            raise InputError("there are no sources. Give at least one.")
        return self._apply("hidden_states", sources)

    def _score(self, path: str) -> tuple[list[Pair], list[list[str]]]:
        marked = files.read(path, "the file to score", marker=DEFAULT_MARKER)
        pairs = [pair._replace(source=pair.sentence) for pair in marked]
        return pairs, self._predict([pair.source for pair in pairs])

    def _predictions(self) -> pd.DataFrame:
        """Each seed has trials of its own, so an item's number means nothing across seeds."""
        by_seed = itertools.groupby(self.folder.predictions("test"), lambda record: record["seed"])
        return long_table.build(
            ("test", item, record | {"output": {seed: record["output"]}})
            for seed, records in by_seed
            for item, record in enumerate(records)
        ).drop(columns="rule")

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
        # In blocks of one size, so that every call has the same compiled program.
        filled = sources + sources[-1:] * (-len(sources) % _BLOCK)
        blocks = [self._encode(filled[n : n + _BLOCK]) for n in range(0, len(filled), _BLOCK)]
        found = self._models.map(_Program(getattr(self._opened()[0], method)), None, blocks)
        return found.reshape(len(found), -1, *found.shape[3:])[:, : len(sources)]

    def _build(self) -> PointingTask:
        from hierjax.studies.ordinals import pointing

        return pointing.build(self.config.model.width, self.config.precision, self.encoding)


@dataclasses.dataclass(frozen=True)
class _Program:
    """A value, so that equal programs share a compilation."""

    method: Any

    def __call__(self, params: Any, _: None, batch: Trials) -> Any:
        return self.method(params, batch)
