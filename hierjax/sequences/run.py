"""A run of a sequence model, as Python sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from absl import logging

from hierjax.core.run import Run, tidy, tidy_both
from hierjax.data.corpus import Examples
from hierjax.data.pairs import Pair
from hierjax.data.vocab import START, Vocab
from hierjax.errors import InputError
from hierjax.sequences.traits import model_of
from hierjax.storage import runs

if TYPE_CHECKING:
    from hierjax.sequences.inspection import Inspector
    from hierjax.sequences.tasks import SequenceTask


class SequenceRun(Run):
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
        if model_of(self.config).takes_attention:
            if self.config.model.attention == "none" or part not in (None, "cross"):
                raise InputError(
                    'a recurrent model has only the attention "cross", and only with '
                    "model.attention=content or location. Use hidden_states."
                )
            part = "cross"
        examples, part = self._examples(sources, targets), self._part(part, "cross")
        return self.inspector().attention(examples, part)

    def inspector(self) -> Inspector:
        """Finer access, which `hierjax analyze` is built on."""
        if not model_of(self.config).can_be_watched:
            raise InputError(
                f"{self.path} has a module of your own, which hierjax cannot look inside. "
                "Use predict and log_prob."
            )
        from hierjax.sequences.inspection import Inspector

        return Inspector(self._opened()[0], self._models)

    def _predict(self, sources: list[str]) -> list[list[str]]:
        ids = [self.vocab.encode(source) for source in sources]
        self._doubt(sources)
        from hierjax.sequences import inference

        longest = max(self._data["longest_target"], *map(len, ids))
        limit = inference.output_limit(longest)
        outputs = inference.decode(self._opened()[0], self._models, ids, limit)
        return [[self.vocab.decode(output) for output in seed] for seed in outputs.tolist()]

    def _log_prob(self, sources: list[str], targets: list[str]) -> np.ndarray:
        examples = self._examples(sources, targets)
        self._doubt(sources)
        from hierjax.sequences import inference

        scorer = inference.Scorer(self._opened()[0], examples, [np.arange(len(examples))])
        return scorer(self._models).log_prob

    def _doubt(self, sources: list[str]) -> None:
        if unmarked := [source for source in sources if source.split()[-1] not in self.markers]:
            logging.warning("%r has no task marker, as every source in training had.", unmarked[0])

    def _build(self) -> SequenceTask:
        from hierjax.sequences.experiment import build_task

        return build_task(self.config, len(self.vocab), code=self.folder.code())

    def _part(self, part: str | None, *extra: str) -> str:
        has_encoder = self.config.model.name == "seq2seq"
        parts = ("encoder", "decoder", *extra) if has_encoder else ("decoder",)
        if part is not None and part not in parts:
            raise InputError(f"this model has no part {part!r}. Choose from: {', '.join(parts)}.")
        return part or parts[0]

    def _examples(self, sources: Sequence[str], targets: Sequence[str] | None) -> Examples:
        if targets is None:
            pairs = [Pair(source, "") for source in tidy(sources, "sources")]
        else:
            pairs = list(map(Pair, *tidy_both(sources, targets)))
        if not pairs:
            raise InputError("there are no sources. Give at least one.")
        return Examples.encode(pairs, self.vocab)
