"""Lays examples end to end in rows, on the device, with segments and positions that restart."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hierjax.data.corpus import Examples
from hierjax.data.dealing import EMPTY
from hierjax.data.vocab import PAD, START


class Rows(NamedTuple):
    """Packed sequences, each array rows by length. Segments count from 1; 0 is padding."""

    tokens: jax.Array
    segments: jax.Array
    positions: jax.Array
    turns: jax.Array | None = None
    """In place of positions for deciding what a token may see: all of a prefix shares one turn."""
    gaps: jax.Array | None = None
    """For each token, as `brackets.gaps` has them, if the trees are known."""

    def within(self, vocab_size: int | None) -> "Rows":
        """With the unknown token for each word that a model of this size does not have."""
        return self._replace(tokens=known_ids(self.tokens, vocab_size))


def known_ids(ids: jax.Array, vocab_size: int | None) -> jax.Array:
    """As `Vocab` describes. Without a size, the model has every word."""
    return ids if vocab_size is None else jnp.where(ids < vocab_size, ids, PAD)


class Batch(NamedTuple):
    """What a model reads and should predict."""

    inputs: Rows
    source: Rows | None
    """The encoder's rows, for a model that has an encoder."""
    labels: jax.Array
    target_positions: jax.Array
    """Each label's place in its target: negative within the source, and for padding."""
    slots: jax.Array
    """The segment numbers, 1 to the examples in a row."""


class Store(NamedTuple):
    """The arrays that `Packer.pack` reads."""

    tokens: np.ndarray | jax.Array
    offsets: np.ndarray | jax.Array
    lengths: np.ndarray | jax.Array
    gaps: np.ndarray | jax.Array | None = None


def store(examples: Examples) -> Store:
    """`examples` as arrays that can be put on a device."""
    return Store(
        examples.tokens, examples.offsets.astype(np.int32), examples.lengths, examples.gaps
    )


def stream_sizes(examples: Examples, encoder: bool) -> np.ndarray:
    """Each example's length in each stream: the decoder's, then the encoder's if there is one."""
    source, target = examples.lengths.T
    return np.stack([1 + target, source] if encoder else [1 + source + target], axis=1)


@dataclasses.dataclass(frozen=True)
class Packer:
    """Packs rows of these widths: one for a language model, two for an encoder-decoder."""

    widths: tuple[int, ...]

    def pack(self, data: Store, examples_RK: jax.Array) -> Batch:
        """The batch that holds the given examples, K in each of R rows."""
        tokens, offsets, lengths = map(jnp.asarray, data[:3])
        present_RK = examples_RK != EMPTY
        offset_RK = offsets[examples_RK]
        source_RK, target_RK = lengths[examples_RK, 0], lengths[examples_RK, 1]

        def lay_out(size_RK: jax.Array, width: int, *per_example: jax.Array) -> list[jax.Array]:
            """Segments, positions, and each of `per_example` spread over its example's tokens."""
            size_RK = jnp.where(present_RK, size_RK, 0)
            start_RK = jnp.cumsum(size_RK, axis=1) - size_RK
            position_RLK = jnp.arange(width)[:, None] - start_RK[:, None]
            inside_RLK = (position_RLK >= 0) & (position_RLK < size_RK[:, None])
            values = (slots, position_RLK, *(value[:, None] for value in per_example))
            return [jnp.where(inside_RLK, value, 0).sum(axis=-1) for value in values]

        def read(index_RL: jax.Array, segments_RL: jax.Array) -> jax.Array:
            return jnp.where(segments_RL > 0, tokens[index_RL], PAD)

        def gaps(index_RL: jax.Array, is_word_RL: jax.Array) -> jax.Array | None:
            if data.gaps is None:
                return None
            return jnp.where(is_word_RL, jnp.asarray(data.gaps)[index_RL], 0)

        slots = jnp.arange(1, examples_RK.shape[1] + 1)
        source = None
        skipped_RK = jnp.zeros_like(source_RK)
        if len(self.widths) == 2:
            segments, positions, offset = lay_out(source_RK, self.widths[1], offset_RK + 1)
            source = Rows(read(offset + positions, segments), segments, positions)
            source = source._replace(gaps=gaps(offset + positions, segments > 0))
            skipped_RK = source_RK  # The decoder goes from the start token straight to the target.

        prompt_RK = source_RK - skipped_RK
        segments, positions, offset, prompt = lay_out(
            1 + prompt_RK + target_RK, self.widths[0], offset_RK + skipped_RK, prompt_RK
        )
        inputs = read(offset + positions, segments)
        inputs = jnp.where((positions == 0) & (segments > 0), START, inputs)
        return Batch(
            inputs=Rows(inputs, segments, positions, gaps=gaps(offset + positions, positions > 0)),
            source=source,
            labels=read(offset + positions + 1, segments),
            target_positions=jnp.where(segments > 0, positions - prompt, -1),
            slots=slots,
        )


def narrowest(options: Sequence[Packer], data: Store, examples_R1: jax.Array) -> jax.Array:
    """The first of the packers, in rising order, whose rows hold these examples, one to a row."""
    lengths_R2 = jnp.asarray(data.lengths)[examples_R1[:, 0]] * (examples_R1 != EMPTY)
    source, target = lengths_R2.T
    streams = [1 + target, source] if len(options[0].widths) == 2 else [1 + source + target]
    needed = jnp.stack(streams).max(axis=1)
    return (needed > np.array([option.widths for option in options])).any(axis=1).sum()
