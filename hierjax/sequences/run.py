"""A run of a sequence model, as Python sees it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from absl import logging

from hierjax.core.run import Run, tidy, tidy_both
from hierjax.data import brackets
from hierjax.data.corpus import Examples
from hierjax.data.pairs import DEFAULT_MARKER, Pair
from hierjax.data.readers import files, frames, markers, sentences, text
from hierjax.data.readers.fields import Fields, listing
from hierjax.data.vocab import END, START, Vocab
from hierjax.errors import InputError
from hierjax.sequences import views
from hierjax.sequences.model_run import ModelRun
from hierjax.sequences.model_study import model_of
from hierjax.sequences.traits import sequence_study
from hierjax.storage import runs

if TYPE_CHECKING:
    import pandas as pd

    from hierjax.sequences.inspection import Inspector


class SequenceRun(ModelRun):
    """A run of a sequence model. A source ends in its task marker, unless the run adds one."""

    def __init__(self, folder: runs.RunFolder) -> None:
        super().__init__(folder)
        self._data = folder.provenance()["data"]
        self.markers: list[str] = self._data["markers"]
        self._marks = ("[", "]") if self.config.data.view == "trees" else ()
        given = markers.one_word(text.normalize(self.config.data.marker))
        self._added = next((m for m in (given, DEFAULT_MARKER) if m in self.markers), "")

    def check(self, source: str) -> None:
        """Raises `InputError` for an unknown word, or no marker."""
        source = self._marked(source)
        self.vocab.encode(" ".join(word for word in source.split() if word not in self._marks))
        if source.split()[-1] not in self.markers:
            known = " or ".join(self.markers[:10])
            raise InputError(f"the source has no task marker. End it with {known}.")

    def score(self, data: Any, **options: Any) -> pd.DataFrame:
        """For sources and targets; or in a language model, also for choices and sentences."""
        path = frames.as_path(data, "data")
        if self.config.model.name == "lm" and (options or self._holds_sentences(path)):
            return super().score(path, **options)
        return Run.score(self, path, **options)

    def _holds_sentences(self, path: str) -> bool:
        if not Path(path).is_file():  # A pipe can be read only once.
            return bool(path) and Path(path).is_dir()
        content = files.read_bytes(path, "the file to score")
        return sentences.holds_sentences(content, path, Fields(self.config.data.columns))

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
                f"{self.path} has a model that does not record its states. "
                "Use predict and log_prob."
            )
        from hierjax.sequences.inspection import Inspector

        return Inspector(self._opened()[0], self._models)

    def _score(self, path: str) -> tuple[list[Pair], list[list[str]]]:
        pairs = files.read(path, "the file to score", self.config.data.columns, self._added)
        files.check_marked(pairs, path, self.markers)
        self._doubt([pair.source for pair in pairs])
        pairs = self._viewed(pairs)
        longest = max(self._data["longest_target"], *(len(p.target.split()) for p in pairs))
        outputs = self._outputs(pairs, self._vocab_for(pairs), longest)
        if self.config.data.view == "trees":
            pairs = [p._replace(target=" ".join(brackets.bare(p.target.split()))) for p in pairs]
        return pairs, outputs

    def _viewed(self, pairs: Sequence[Pair]) -> list[Pair]:
        """As the model reads them."""
        view, study = self.config.data.view, sequence_study(self.config.data.name)
        seen = views.of_pairs(pairs, view, study.bracket, self._data.get("auxiliaries", ()))
        if len(seen) < len(pairs):
            raise InputError(f"{self.path} only classifies questions. Leave out the other pairs.")
        return seen

    def _encode(self, pairs: Sequence[Pair], vocab: Vocab) -> Examples:
        if self.config.data.view != "trees":
            return Examples.encode(pairs, vocab)
        marks = Vocab([*vocab.tokens[END + 1 :], *(set(self._marks) - set(vocab.tokens))])
        return brackets.as_trees(Examples.encode(pairs, marks), marks)

    def _vocab_for(self, pairs: Sequence[Pair]) -> Vocab:
        """With the pairs' unknown words, of which it warns."""
        known = {*self.vocab.words, *self._marks}
        unknown = [set(f"{pair.source} {pair.target}".split()) - known for pair in pairs]
        if words := sorted(set().union(*unknown)):
            logging.warning(
                "%d of the %d items have unknown words (%d in all), such as %s. A model reads "
                "each as one unknown token, and cannot say it.",
                *(sum(map(bool, unknown)), len(pairs), len(words), listing(words, 3)),
            )
        return Vocab(self.vocab.words, words)

    def _marked(self, source: str) -> str:
        is_marked = not self._added or source.split()[-1] in self.markers
        return source if is_marked else f"{source} {self._added}"

    def _predictions(self) -> pd.DataFrame:
        from hierjax.sequences import predictions

        return predictions.table(self.folder)

    def _predict(self, sources: list[str]) -> list[list[str]]:
        sources = list(map(self._marked, sources))
        self._doubt(sources)
        if self.config.model.cell == "tree_gru" and self.config.model.tree_parts != "encoder":
            raise InputError(
                f"{self.path} has a tree decoder, which needs the shape of the target. Use score, "
                "with sources and targets."
            )
        pairs = self._viewed([Pair(source, "") for source in sources])
        return self._outputs(pairs, self.vocab, self._data["longest_target"])

    def _outputs(self, pairs: list[Pair], vocab: Vocab, longest_target: int) -> list[list[str]]:
        examples = self._encode(pairs, vocab)
        from hierjax.sequences import inference, speaking

        limit = inference.output_limit(max(longest_target, int(examples.lengths[:, 0].max())))
        outputs = speaking.outputs_of(self._opened()[0], examples, limit, True)(self._models)
        return [[vocab.decode(output) for output in seed] for seed in outputs.tolist()]

    def _log_prob(self, sources: list[str], targets: list[str]) -> np.ndarray:
        examples = self._examples(sources, targets)
        self._doubt(list(map(self._marked, sources)))
        from hierjax.sequences import inference

        scorer = inference.Scorer(self._opened()[0], examples, [np.arange(len(examples))])
        return scorer(self._models).log_prob

    def _doubt(self, sources: list[str]) -> None:
        if unmarked := [source for source in sources if source.split()[-1] not in self.markers]:
            logging.warning("%r has no task marker, as every source in training had.", unmarked[0])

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
        marked = [pair._replace(source=self._marked(pair.source)) for pair in pairs]
        return self._encode(self._viewed(marked), self.vocab)
