"""A model's outputs for some examples, whether it says them word by word or all at once."""

import dataclasses
import functools
from collections.abc import Callable

import jax
import numpy as np

from hierjax.data import packing
from hierjax.data.corpus import Examples
from hierjax.data.vocab import END
from hierjax.sequences import inference
from hierjax.sequences.tasks import SequenceTask
from hierjax.training.types import Models, Params


def outputs_of(
    task: SequenceTask, examples: Examples, limit: int, rounds_up: bool = False
) -> Callable[..., np.ndarray]:
    """What gives them, as a `Decoder` does. A tree decoder alone is told of the targets' shapes."""
    if task.takes_shape:
        return functools.partial(_filled, task, examples, limit)
    items = range(len(examples))
    trees = None if examples.gaps is None else Examples(examples.gaps, examples.lengths)
    gaps = None if trees is None else [trees.pair(item)[0] for item in items]
    return inference.Decoder(task, [examples.pair(n)[0] for n in items], limit, rounds_up, gaps)


@dataclasses.dataclass(frozen=True)
class _Fill:
    task: SequenceTask
    packer: packing.Packer

    def __call__(self, params: Params, store: packing.Store, examples_R1: jax.Array) -> jax.Array:
        return self.task.fill(params, self.packer.pack(store, examples_R1))


def _filled(
    task: SequenceTask, examples: Examples, limit: int, models: Models, known: object = None
) -> np.ndarray:
    count, widths = len(examples), packing.stream_sizes(examples, True).max(axis=0).tolist()
    size = int(np.clip(inference.block_tokens() // widths[0], 1, count))
    blocks = np.minimum(np.arange(count + -count % size), count - 1).reshape(-1, size, 1)
    found = models.map(
        _Fill(task, packing.Packer(tuple(widths))), packing.store(examples), list(blocks)
    )
    found_SNL = found.reshape(len(found), -1, widths[0])[:, :count, :limit]
    return np.pad(found_SNL, [(0, 0), (0, 0), (0, limit - found_SNL.shape[2])], constant_values=END)
