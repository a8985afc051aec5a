"""Looks inside every seed's sequence model, with one example to a row."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hierjax.data import packing
from hierjax.data.corpus import Examples
from hierjax.data.packing import Batch, Rows
from hierjax.errors import InputError
from hierjax.sequences.inference import block_tokens
from hierjax.sequences.tasks import SequenceTask
from hierjax.training.types import Models, Params, PyTree


class Head(NamedTuple):
    """Layers and heads count from 1."""

    part: str
    layer: int
    head: int


@dataclasses.dataclass(frozen=True)
class Inspector:
    """Results begin with seeds by items. A place counts a source's words from 0."""

    task: SequenceTask
    models: Models

    @property
    def reader(self) -> str:
        """The part whose states `word_states` gives."""
        return _reader(self.task)[0]

    @property
    def attender(self) -> str:
        """The part whose attention `first_attention` gives."""
        return _attender(self.task)

    def parts(self, examples: Examples) -> tuple[list[str], list[str]]:
        """Those whose hidden states the model records, and those whose attention it does."""
        hidden, attention = self._map(_Program(_recorded), examples, items=np.arange(1))
        return list(hidden), list(attention)

    def hidden_states(self, examples: Examples, part: str) -> np.ndarray:
        """Then layers, the embeddings first, by positions by width. Padding is zero."""
        return self._map(_Program(_hidden, part), examples)

    def attention(self, examples: Examples, part: str) -> np.ndarray:
        """Then layers by heads by queries by keys. Padding is zero."""
        return self._map(_Program(_attention, part), examples)

    def word_states(self, examples: Examples, places_NK: np.ndarray) -> np.ndarray:
        """Then layers by places by width: the states of some of the source's words."""
        return self._map(_Program(_word_states), examples, places_NK)

    def first_attention(self, examples: Examples, places_NK: np.ndarray) -> np.ndarray:
        """Then layers by heads by places: attention from where the first word is predicted."""
        return self._map(_Program(_first_attention), examples, places_NK)

    def first_word(self, examples: Examples, words_NK: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest first word's id, and the logits of some words there."""
        return self._map(_Program(_first_word), examples, words_NK)

    def heads(self) -> list[Head]:
        """Every head of a Transformer."""
        return _heads(self.task)

    def first_word_masked(
        self, examples: Examples, words_NK: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """`first_word` with each of `heads` masked in turn: seeds by heads by items."""
        shape = len(self.heads()), len(examples)
        heads, items = np.indices(shape).reshape(2, -1)
        found = self._map(_Program(_first_word), examples, words_NK[items], heads, items=items)
        return jax.tree.map(lambda x: x.reshape(len(x), *shape, *x.shape[2:]), found)

    def span_vectors(
        self, examples: Examples, spans_N4: np.ndarray, threshold: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sums of top-layer states, in context and out of it: seeds by spans by width.

        A span is an item, a first place, an end place and the item's number of words. Out of
        context, the item's other words are hidden from all layers above the lowest `threshold`.
        """
        top_SNMD = self._map(_Program(_top_states), examples)
        within = [top_SNMD[:, item, start:stop].sum(axis=1) for item, start, stop, _ in spans_N4]
        program = _Program(_span_alone, threshold)
        alone = self._map(program, examples, *spans_N4.T[1:], items=spans_N4[:, 0])
        return np.stack(within, axis=1), alone

    def _map(
        self,
        program: "_Program",
        examples: Examples,
        *per_row: np.ndarray,
        items: np.ndarray | None = None,
    ) -> PyTree:
        items = np.arange(len(examples)) if items is None else items
        self.task.check_length(int(examples.lengths[:, 0].max()))
        widths = packing.stream_sizes(examples, self.task.encoder).max(axis=0).tolist()
        size = int(np.clip(block_tokens() // sum(widths), 1, len(items)))
        rows = np.minimum(np.arange(len(items) + -len(items) % size), len(items) - 1)
        blocks = [[x[part] for x in (items, *per_row)] for part in rows.reshape(-1, size)]
        program = dataclasses.replace(program, task=self.task, widths=tuple(widths))
        found = self.models.map(program, packing.store(examples), blocks)
        return jax.tree.map(lambda x: x.reshape(len(x), -1, *x.shape[3:])[:, : len(items)], found)


@dataclasses.dataclass(frozen=True)
class _Program:
    """A value, so that equal programs share a compilation. The functions below are its `read`."""

    read: Callable[..., PyTree]
    option: Any = None
    task: Any = None
    widths: tuple[int, ...] = ()

    def __call__(self, params: Params, store: packing.Store, block: list[jax.Array]) -> PyTree:
        batch = packing.Packer(self.widths).pack(store, block[0][:, None])
        options = () if self.option is None else (self.option,)
        return self.read(self.task, params, batch, *options, *block[1:])


def _heads(task: SequenceTask) -> list[Head]:
    parts = ("encoder", "decoder", "cross") if task.encoder else ("decoder",)
    layers, heads = (range(1, n + 1) for n in (task.model.spec.layers, task.model.spec.heads))
    return [Head(*place) for place in itertools.product(parts, layers, heads)]


def _rows(batch: Batch, part: str) -> Rows:
    return batch.source if batch.source and part == "encoder" else batch.inputs


def _reader(task: SequenceTask) -> tuple[str, int]:
    """The part that reads the source, and the position of the source's first word there."""
    return ("encoder", 0) if task.encoder else ("decoder", 1)


def _attender(task: SequenceTask) -> str:
    return "cross" if task.encoder else "decoder"


def at_first_word(batch: Batch, x_BL: jax.Array) -> jax.Array:
    """What each row has where the output's first word is predicted."""
    return x_BL[jnp.arange(len(x_BL)), (batch.target_positions == 0).argmax(axis=1)]


def _recorded(task: SequenceTask, params: Params, batch: Batch) -> PyTree:
    record = task.watch(params, batch)
    return record.hidden, record.attention


def _of_part(recorded: dict[str, jax.Array], kind: str, part: str) -> jax.Array:
    if part not in recorded:
        name = kind if part == "decoder" else f"{kind}:{part}"
        raise InputError(
            f'the module does not record that. Add self.sow("intermediates", "{name}", x) for '
            "each layer. For a run that is already trained, add it to the run's model.py."
        )
    return recorded[part]


def _hidden(task: SequenceTask, params: Params, batch: Batch, part: str) -> jax.Array:
    real_BL = _rows(batch, part).segments > 0
    states_BNLD = _of_part(task.watch(params, batch).hidden, "hidden", part)
    return jnp.where(real_BL[:, None, :, None], states_BNLD, 0)


def _attention(task: SequenceTask, params: Params, batch: Batch, part: str) -> jax.Array:
    real_BL = _rows(batch, part).segments > 0
    weights_BNHLM = _of_part(task.watch(params, batch).attention, "attention", part)
    return jnp.where(real_BL[:, None, None, :, None], weights_BNHLM, 0)


def _word_states(
    task: SequenceTask, params: Params, batch: Batch, places_BK: jax.Array
) -> jax.Array:
    part, offset = _reader(task)
    states_BNLD = task.watch(params, batch).hidden[part]
    return jnp.take_along_axis(states_BNLD, (places_BK + offset)[:, None, :, None], axis=2)


def _top_states(task: SequenceTask, params: Params, batch: Batch) -> jax.Array:
    part, offset = _reader(task)
    return task.watch(params, batch).hidden[part][:, -1, offset:]


def _first_attention(
    task: SequenceTask, params: Params, batch: Batch, places_BK: jax.Array
) -> jax.Array:
    weights_BNHLM = task.watch(params, batch).attention[_attender(task)]
    weights_BNHM = at_first_word(batch, jnp.moveaxis(weights_BNHLM, 3, 1))
    return jnp.take_along_axis(weights_BNHM, (places_BK + _reader(task)[1])[:, None, None], axis=3)


def _first_word(
    task: SequenceTask,
    params: Params,
    batch: Batch,
    words_BK: jax.Array,
    masked_B: jax.Array | None = None,
) -> tuple[jax.Array, jax.Array]:
    masks = {}
    if masked_B is not None:
        for number, (part, layer, head) in enumerate(_heads(task)):
            if head == 1:
                numbers_H = number + jnp.arange(task.model.spec.heads)
                masks[part, layer - 1, "heads"] = masked_B[:, None] != numbers_H
    logits_BV = at_first_word(batch, task.watch(params, batch, masks).logits)
    return logits_BV.argmax(axis=-1), jnp.take_along_axis(logits_BV, words_BK, axis=1)


def _span_alone(
    task: SequenceTask, params: Params, batch: Batch, threshold: int, *span: jax.Array
) -> jax.Array:
    part, offset = _reader(task)
    start_B1, stop_B1, words_B1 = (x[:, None] for x in span)
    places_L = jnp.arange(_rows(batch, part).tokens.shape[1]) - offset
    inside_BL = (places_L >= start_B1) & (places_L < stop_B1)
    # The start token, the full stop and the marker stay in sight, as no model is used to less.
    seen_BL = inside_BL | (places_L < 0) | (places_L >= words_B1)
    masks = {(part, layer, "keys"): seen_BL for layer in range(threshold, task.model.spec.layers)}
    top_BLD = task.watch(params, batch, masks).hidden[part][:, -1]
    return jnp.sum(top_BLD, axis=1, where=inside_BL[:, :, None])
