"""Batches that are gathered on the device, so that the host sends only their indices."""

import itertools

import numpy as np
import torch
from torch import Tensor

from benchmarks import torch_models
from hierjax.data.corpus import Examples
from hierjax.data.vocab import PAD

# A padded length for each argument of `Transformer.forward`.
Lengths = tuple[int, ...]

_SAMPLED_BATCHES = 200
_BUCKET_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


class Batches:
    """The padded training set, and one buffer of indices, whose address a CUDA graph can keep.

    `shape` is that of the indices: rows, or seeds and rows.
    """

    def __init__(
        self, examples: Examples, has_encoder: bool, shape: tuple[int, ...], device: torch.device
    ) -> None:
        parts_NL = torch_models.batch(examples, np.arange(len(examples)), has_encoder)
        self._parts_NL = [part.to(device) for part in parts_NL]
        self._lengths = [(part != PAD).sum(dim=1).numpy() for part in parts_NL]
        self._indices = torch.zeros(shape, dtype=torch.int64, device=device)
        self._shape, self._count = shape, len(examples)
        self._buckets: list[np.ndarray] = []
        self._real_tokens = self._positions = 0

    @property
    def real_share(self) -> float:
        """Of the positions so far, those that were not padding."""
        return self._real_tokens / self._positions

    def use_buckets(self) -> list[Lengths]:
        """From now on pads to one of a few lengths, near where batches end. Returns them all."""
        sample = np.random.default_rng(0).integers(
            self._count, size=(_SAMPLED_BATCHES, self._indices.numel())
        )
        for lengths in self._lengths:
            usual = np.quantile(lengths[sample].max(axis=1), _BUCKET_QUANTILES, method="higher")
            self._buckets.append(np.unique([*usual, lengths.max()]))
        return list(itertools.product(*(buckets.tolist() for buckets in self._buckets)))

    def draw(self, rng: np.random.Generator) -> Lengths:
        """Puts the next batch's indices in the buffer, and returns the lengths that it needs."""
        indices = rng.integers(self._count, size=self._shape)
        self._indices.copy_(torch.from_numpy(indices), non_blocking=True)
        padded = [int(lengths[indices].max()) for lengths in self._lengths]
        for part, buckets in enumerate(self._buckets):
            padded[part] = int(buckets[buckets >= padded[part]].min())
        # A row's last token is only predicted, so it takes no position.
        self._real_tokens += sum(lengths[indices].sum() for lengths in self._lengths) - indices.size
        self._positions += (sum(padded) - 1) * indices.size
        return tuple(padded)

    def gather(self, lengths: Lengths) -> list[Tensor]:
        """The model's arguments for the indices that are in the buffer."""
        parts = zip(self._parts_NL, lengths, strict=True)
        return [part_NL[:, :length][self._indices] for part_NL, length in parts]
