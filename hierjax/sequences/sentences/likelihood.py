"""The log probability of every token of some sentences, under every seed's model."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hierjax.data.corpus import Examples
from hierjax.data.packing import Rows
from hierjax.models import output
from hierjax.sequences.inference import block_tokens
from hierjax.sequences.tasks import SequenceTask
from hierjax.training.types import Models, Params

_LEAST_WIDTH = 64  # Narrower rows would have more padding, and wider ones more attention.


class TokenScores(NamedTuple):
    """Seeds by tokens. The sentences lie end to end, each with its end token last."""

    log_prob: Any
    marked_log_prob: Any = None
    """Of any marked token standing in this one's place."""
    likeliest_marked: Any = None


@dataclasses.dataclass(frozen=True)
class _Score:
    task: SequenceTask

    def __call__(
        self, params: Params, marked_V: jax.Array | None, block: tuple[Rows, jax.Array]
    ) -> TokenScores:
        model, (rows, labels_T) = self.task.model, block
        if not hasattr(model, "head"):
            logits_BLV = model.apply({"params": params}, rows, None)
            return _scores(logits_BLV.reshape(len(labels_T), -1), labels_T, marked_V)
        x_BLD, head = model.apply({"params": params}, rows, states_only=True), model.head(params)

        def of_chunk(chunk: tuple[jax.Array, jax.Array]) -> TokenScores:
            return _scores(head.logits(model.spec.arithmetic, chunk[0]), chunk[1], marked_V)

        chunks = output.in_chunks((x_BLD.reshape(len(labels_T), -1), labels_T), len(head.bias))
        return jax.tree.map(lambda x: x.ravel()[: len(labels_T)], jax.lax.map(of_chunk, chunks))


def _scores(logits_TV: jax.Array, labels_T: jax.Array, marked_V: jax.Array | None) -> TokenScores:
    total_T = jax.nn.logsumexp(logits_TV, axis=-1)
    log_prob_T = jnp.take_along_axis(logits_TV, labels_T[:, None], axis=1)[:, 0] - total_T
    if marked_V is None:
        return TokenScores(log_prob_T)
    among_TV = jnp.where(marked_V, logits_TV, -jnp.inf)
    return TokenScores(log_prob_T, jax.nn.logsumexp(among_TV, -1) - total_T, among_TV.argmax(-1))


class Scorer:
    """For fixed sentences. Without `ends`, their end tokens are not scored, and get a zero."""

    def __init__(
        self,
        task: SequenceTask,
        examples: Examples,
        marked_V: np.ndarray | None = None,
        ends: bool = True,
    ) -> None:
        self._task, self._marked_V = task, marked_V
        counts = examples.lengths.sum(axis=1) + 1
        self.starts = np.cumsum(counts) - counts
        """Where each sentence begins among the tokens."""
        sentence = np.repeat(np.arange(len(examples)), counts)
        position = np.arange(len(sentence)) - self.starts[sentence]
        read = examples.offsets[sentence] + position
        self.labels = examples.tokens[read + 1]

        sizes = counts if ends else counts - 1
        self._is_scored = position < sizes[sentence]
        width = int(sizes.max() + -sizes.max() % (_LEAST_WIDTH if task.packs else 8)) or 1
        firsts = _lay_out(sizes, width) if task.packs else np.arange(len(sizes)) * width
        self._places = (firsts[sentence] + position)[self._is_scored]
        self._arrays = np.zeros((4, firsts.max() // width + 1, width), np.int32)
        values = np.stack([examples.tokens[read], sentence + 1, position, self.labels])
        self._arrays.reshape(4, -1)[:, self._places] = values[:, self._is_scored]

    def __call__(self, models: Models) -> TokenScores:
        """The scores."""
        _, count, width = self._arrays.shape
        score = _Score(self._task)
        # A few sentences get a few rows, but in sizes that later calls are likely to share.
        size = min(max(1, block_tokens() // width), 4 ** (count - 1).bit_length())
        size = models.fit_block(score, self._marked_V, functools.partial(self._block, 0), size)
        blocks = [self._block(start, size) for start in range(0, count, size)]

        def in_order(found: np.ndarray) -> np.ndarray:
            values_ST = np.zeros((len(found), len(self.labels)), found.dtype)
            values_ST[:, self._is_scored] = found.reshape(len(found), -1)[:, self._places]
            return values_ST

        return jax.tree.map(in_order, models.map(score, self._marked_V, blocks))

    def totals(self, values_ST: np.ndarray) -> np.ndarray:
        """Seeds by sentences."""
        return np.add.reduceat(values_ST.astype(np.float64), self.starts, axis=1)

    def _block(self, start: int, size: int) -> tuple[Rows, np.ndarray]:
        part = self._arrays[:, start : start + size]
        *rows, labels = np.pad(part, [(0, 0), (0, size - part.shape[1]), (0, 0)])
        return Rows(*rows), labels.ravel()


def _lay_out(sizes: np.ndarray, width: int) -> np.ndarray:
    """Where each sentence begins, in rows laid end to end: longest first, into the tightest gap."""
    firsts = np.zeros(len(sizes), np.int64)
    gaps: list[list[int]] = [[] for _ in range(width + 1)]  # By size, where each begins.
    rows = 0
    for index in np.argsort(-sizes, kind="stable").tolist():
        size = int(sizes[index])
        room = next((room for room in range(max(size, 1), width) if gaps[room]), width)
        if room == width:
            gaps[width].append(rows * width)
            rows += 1
        firsts[index] = first = gaps[room].pop()
        gaps[room - size].append(first + size)
    return firsts
