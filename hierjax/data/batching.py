"""Which examples a seed sees at a step: a function of the two numbers, with nothing to save."""

import functools

import numpy as np

from hierjax.data.dealing import EMPTY, Deal


class Shuffler:
    """Gives each seed its own order through a deal, with each example once an epoch."""

    def __init__(self, deal: Deal, batch_size: int) -> None:
        self._rows = deal.rows
        self._rows_per_batch = batch_size // deal.rows.shape[1]
        size_class = np.ravel_multi_index(tuple(deal.sizes.T), deal.sizes.max(axis=0) + 1)
        self._by_size = np.argsort(size_class, kind="stable").astype(np.int32)
        self._class_starts = np.flatnonzero(np.diff(size_class[self._by_size])) + 1
        self._latest: dict[int, tuple[int, np.ndarray]] = {}

    def __call__(self, seed: int, start: int, stop: int) -> np.ndarray:
        """Example numbers for the steps from `start` up to `stop`: steps by rows by slots."""
        stream = np.arange(start * self._rows_per_batch, stop * self._rows_per_batch)
        epochs, places = np.divmod(stream, len(self._rows))
        parts = [self._epoch(seed, epoch)[places[epochs == epoch]] for epoch in np.unique(epochs)]
        return np.concatenate(parts).reshape(stop - start, self._rows_per_batch, -1)

    def _epoch(self, seed: int, epoch: int) -> np.ndarray:
        if seed not in self._latest or self._latest[seed][0] != epoch:
            rng = np.random.RandomState([seed, epoch])
            classes = np.split(self._by_size, self._class_starts)
            # The extra, last entry keeps EMPTY empty.
            stand_in = np.full(len(self._by_size) + 1, EMPTY, np.int32)
            stand_in[self._by_size] = np.concatenate([rng.permutation(peers) for peers in classes])
            self._latest[seed] = epoch, stand_in[self._rows[rng.permutation(len(self._rows))]]
        return self._latest[seed][1]


class EqualLengths:
    """Batches whose sources are equally long, which each seed takes in one order every epoch."""

    def __init__(self, lengths: np.ndarray, batch_size: int) -> None:
        self._classes = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
        self._size = batch_size
        self._batches = functools.cache(self._deal)

    def __call__(self, seed: int, start: int, stop: int) -> np.ndarray:
        """As `Shuffler`, with one example to a row."""
        return self._batches(seed).take(range(start, stop), axis=0, mode="wrap")[..., None]

    def _deal(self, seed: int) -> np.ndarray:
        rng, size = np.random.RandomState([seed]), self._size
        padded = [
            np.pad(rng.permutation(peers), (0, -len(peers) % size), constant_values=EMPTY)
            for peers in self._classes
        ]
        return rng.permutation(np.concatenate(padded).reshape(-1, size)).astype(np.int32)
