"""What the runs of all sequence models have in common, whether of pairs or of text."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from hierjax.core.run import Run
from hierjax.data.vocab import Vocab
from hierjax.errors import InputError
from hierjax.sequences import origins
from hierjax.sequences.sentences.language import Language
from hierjax.sequences.sentences.scoring import ScoresSentences
from hierjax.storage import runs

if TYPE_CHECKING:
    from hierjax.data.tokenizing import Tokens
    from hierjax.sequences.tasks import SequenceTask
    from hierjax.training.types import Models


class ModelRun(ScoresSentences, Run):  # type: ignore[misc]
    """A run that has a vocabulary."""

    def __init__(self, folder: runs.RunFolder) -> None:
        super().__init__(folder)
        self._vocabulary = stored = folder.vocabulary()
        self.vocab = Vocab(stored["words"], stored.get("unseen", ()))

    @functools.cached_property
    def _tokens(self) -> Tokens:
        from hierjax.data.tokenizing import Tokens

        return Tokens.stored(self._vocabulary)

    def _language(self) -> tuple[Language, Models]:
        model = self.config.model
        if (model.name, model.objective) != ("lm", "all"):
            raise InputError(
                f"{self.path} gives no probability to a sentence alone. Use a run with "
                "model.name=lm and model.objective=all, or score sources and targets."
            )
        counts = self._vocabulary.get("counts", ())
        return Language(self._opened()[0], self._tokens, model.max_length, counts), self._models

    def _lost(self) -> list[int]:
        return self.diverged

    def _build(self) -> SequenceTask:
        from hierjax.sequences.building import build_task

        for_text = "tokenizer" in self._vocabulary
        return build_task(self.config, self.vocab.known, (), self.folder.code(), for_text)

    def _begin(self, seed: int, fresh: Any) -> Any:
        from hierjax.sequences.building import inheritance

        origin = origins.find(self.config, self.folder)
        return inheritance(self.config, self.folder.code(), self.vocab, origin)(seed, fresh)
