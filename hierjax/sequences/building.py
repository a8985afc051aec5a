"""From a config to its model and task, and from another run's weights to this one's."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from hierjax.core.origin import Origin
from hierjax.data.vocab import END, Vocab
from hierjax.errors import InputError
from hierjax.models.arithmetic import Arithmetic
from hierjax.models.layers import Spec
from hierjax.models.recurrent import LOCATIONS
from hierjax.sequences.model_study import model_of
from hierjax.sequences.tasks import SequenceTask
from hierjax.training import precision
from hierjax.training.types import Params

_SPEC_KEYS = (
    "layers width heads ff_width dropout cell attention objective norm positions embeddings "
    "max_length trees tree_parts attention_slots dropout_on decoder_relu init"
).split()


def build_task(
    config: ConfigDict,
    vocab_size: int,
    choices: tuple[int, ...] = (),
    code: bytes = b"",
    for_text: bool = False,
) -> SequenceTask:
    """The task and model that a config asks for. `code` is the file that `model.module` names."""
    model, encoder = model_of(config, code), config.model.name == "seq2seq"
    arithmetic = Arithmetic(precision.choose(config), for_cpu=jax.default_backend() == "cpu")
    sizes = {key: config.model[key] for key in _SPEC_KEYS}
    sizes["teacher_forcing"] = config.train.teacher_forcing
    sizes["options"] = tuple(sorted(config.model.options.items()))
    spec = Spec(vocab_size, arithmetic=arithmetic, packed=for_text and model.packs_text, **sizes)
    return SequenceTask(
        model.build(spec, encoder),
        encoder,
        choices,
        prefix=spec.objective == "prefix",
        packs=model.packs or spec.packed,
        longest_source=(spec.attention_slots or LOCATIONS)
        if spec.attention == "location"
        else None,
        vocab_size=vocab_size,
        sums_loss=config.train.loss == "sum",
        smoothing=config.train.label_smoothing,
        longest_row=spec.max_length if spec.positions == "learned" or spec.is_gpt2 else None,
    )


def inheritance(
    config: ConfigDict, code: bytes, vocab: Vocab, origin: Origin
) -> Callable[[int, Params], Params]:
    """What turns a seed's fresh weights into those that it begins from.

    A word takes its vectors in `origin`, or the mean of those of its pieces, or keeps fresh ones.
    """
    # The axes that run over the vocabulary are those that grow with it, in any model.
    tasks = (build_task(config, size, code=code) for size in (vocab.known, vocab.known + 1))
    shapes, grown = (jax.eval_shape(t.init, jax.random.key(0), t.sample_batch()) for t in tasks)
    pieces = _pieces(vocab.words, origin)
    ours = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
    theirs = np.concatenate([np.array(own, int) for own in pieces])
    inherited, starts, counts = np.unique(ours, return_index=True, return_counts=True)

    def take(fresh: np.ndarray, old: np.ndarray, shape: Any, larger: Any) -> np.ndarray:
        taken = old
        for axis in np.flatnonzero(np.array(shape.shape) != larger.shape):
            taken, rows = np.moveaxis(fresh, axis, 0).copy(), np.moveaxis(old, axis, 0)[theirs]
            taken[inherited] = (np.add.reduceat(rows, starts).T / counts.astype(rows.dtype)).T
            taken = np.moveaxis(taken, 0, axis)
        if taken.shape != fresh.shape:
            raise ValueError(f"{old.shape} in place of {fresh.shape}")
        return taken

    def begin(seed: int, fresh: Params) -> Params:
        old = origin.params(seed)
        try:
            return jax.tree.map(take, fresh, old, shapes, grown)
        except (ValueError, IndexError):
            raise InputError(
                f"train.init_from: the weights of {origin.name} do not fit this model. Give it the "
                "same module and sizes."
            ) from None

    return begin


def _pieces(words: Sequence[str], origin: Origin) -> list[list[int]]:
    """For each of our ids, those of `origin` that make it up."""
    ids = {word: [n] for n, word in enumerate(origin.vocabulary["words"], END + 1)}
    specials = [[n] for n in range(END + 1)]
    if "tokenizer" in origin.vocabulary and list(words) != origin.vocabulary["words"]:
        from hierjax.data.tokenizing import Tokens

        if (tokens := Tokens.stored(origin.vocabulary)).has_pieces:
            examples = tokens.encode([f" {word}" for word in words])  # As within a sentence.
            return specials + [examples.pair(n)[1] for n in range(len(words))]
    return specials + [ids.get(word, []) for word in words]
