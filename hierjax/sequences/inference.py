"""Scores and decodes examples with every seed's model, in blocks of one shape."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from hierjax.data import deal_cache, dealing, packing
from hierjax.data.corpus import Examples
from hierjax.data.vocab import END, PAD, START
from hierjax.models.decoding import UNKNOWN, Drafts
from hierjax.sequences.tasks import Scores, SequenceTask
from hierjax.training.types import Models, Params

_EXAMPLES_PER_ROW = 4
_TOKENS_WORTH_A_PROGRAM = 200_000
_CHUNK = 4  # Known tokens that decoding reads in one pass. More would waste more on padding.


def block_tokens() -> int:
    """Tokens for each seed in one call: few enough for a core's cache, or plenty for a GPU."""
    return 1_024 if jax.default_backend() == "cpu" else 8_192


# Programs are values, so that equal ones share a compilation.
@dataclasses.dataclass(frozen=True)
class _Score:
    task: SequenceTask
    packer: packing.Packer

    def __call__(
        self, params: Params, store: packing.Store, examples_RK: jax.Array
    ) -> Scores[jax.Array]:
        return self.task.predict(params, self.packer.pack(store, examples_RK))


@dataclasses.dataclass(frozen=True)
class _Complete:
    task: SequenceTask
    chunk: int

    def __call__(self, params: Params, drafts: Drafts) -> jax.Array:
        return self.task.complete(params, drafts, self.chunk)


class Scorer:
    """Teacher-forced scores for fixed selections of `examples`.

    A large selection gets rows that fit it closely. The others share one compiled program.
    """

    def __init__(
        self, task: SequenceTask, examples: Examples, selections: Sequence[np.ndarray]
    ) -> None:
        task.check_length(int(examples.lengths[:, 0].max()))
        self._task, self._store, self._selections = task, packing.store(examples), selections
        sizes = packing.stream_sizes(examples, task.encoder)
        per_row = _EXAMPLES_PER_ROW if task.packs else 1
        self._is_large = [sizes[items].sum() > _TOKENS_WORTH_A_PROGRAM for items in selections]
        self._deals = [
            deal_cache.best_deal(sizes[items], range(1, per_row + 1))
            if is_large
            else dealing.deal(sizes[items], per_row)
            for items, is_large in zip(selections, self._is_large, strict=True)
        ]

    def __call__(self, models: Models, selection: int = 0) -> Scores[np.ndarray]:
        """Arrays of seeds by items, in the selection's order."""
        items, rows = self._selections[selection], self._deals[selection].rows
        score, size = self._program(selection)
        size = models.fit_block(score, self._store, lambda n: rows[:1].repeat(n, axis=0), size)
        rows = np.pad(rows, [(0, -len(rows) % size), (0, 0)], constant_values=dealing.EMPTY)
        numbers = np.where(rows == dealing.EMPTY, rows, items[rows]).astype(np.int32)
        scores = models.map(score, self._store, np.split(numbers, len(rows) // size))
        places = np.argsort(rows, axis=None)[-len(items) :]  # Empty slots sort first.
        return Scores(*(part.reshape(len(part), -1)[:, places] for part in scores))

    def _program(self, selection: int) -> tuple[_Score, int]:
        """A selection's program, and the rows that a block should have."""
        deals = [self._deals[selection]]
        if not self._is_large[selection]:
            deals = [d for d, large in zip(self._deals, self._is_large, strict=True) if not large]
        widths = np.max([deal.widths for deal in deals], axis=0)
        size = np.clip(block_tokens() // widths[0], 1, max(len(deal.rows) for deal in deals))
        return _Score(self._task, packing.Packer(tuple(widths.tolist()))), int(size)


def output_limit(longest_target: int) -> int:
    """Where an output that does not end by itself is cut."""
    return longest_target + 8


class Decoder:
    """Greedy outputs of up to `limit` tokens for fixed sources, compiled once.

    Each seed has blocks of its own, with just the outputs that it has yet to finish. A block may
    leave its slowest rows unfinished, and they then go into the next round's blocks.
    """

    def __init__(
        self,
        task: SequenceTask,
        sources: Sequence[Sequence[int]],
        limit: int,
        rounds_up: bool = False,
        gaps: Sequence[Sequence[int]] | None = None,
    ) -> None:
        """`rounds_up` pads to one of a few shapes, so that other sources share the compilation."""
        longest, count = max(map(len, sources)), len(sources)
        task.check_length(longest)
        if rounds_up:
            longest, count = _round_up(longest, 32), _round_up(count, 16)
        self._task, self._limit = task, limit
        self._sources_NM = _pad_left(sources, longest)
        self._gaps_NM = _pad_left(gaps, longest) if gaps and task.encoder else None
        if task.encoder:
            self._prompts_NP = np.full((len(sources), 1), START, np.int32)
        else:
            self._prompts_NP = _pad_left([[START, *source] for source in sources], 1 + longest)
        width = self._prompts_NP.shape[1]
        self._chunk = width if task.prefix else _CHUNK
        self._columns = width + limit if task.prefix else _round_up(width + limit - 1, _CHUNK) + 1
        self._size = int(np.clip(4 * block_tokens() // (longest + limit), 1, count))

    def __call__(self, models: Models, known_SNL: np.ndarray | None = None) -> np.ndarray:
        """Ids: seeds by sources by tokens. `known` has what is known of them, and else UNKNOWN."""
        shape = len(models.rows), len(self._prompts_NP), self._limit
        outputs_SNL = np.full(shape, UNKNOWN, np.int32) if known_SNL is None else known_SNL.copy()
        if self._task.prefix:  # Its prompts must all end in one column, so outputs start afresh.
            outputs_SNL[outputs_SNL[..., -1] == UNKNOWN] = UNKNOWN
        if (outputs_SNL != UNKNOWN).all():
            return outputs_SNL

        complete = _Complete(self._task, self._chunk)
        size = models.fit_queue(complete, self._idle, self._size)
        while (outputs_SNL == UNKNOWN).any():
            plans_S = [self._plan(outputs_NL, size) for outputs_NL in outputs_SNL]
            queues_S = [
                [self._drafts(items, outputs_NL[items], size, len(plan) > 1) for items in plan]
                for plan, outputs_NL in zip(plans_S, outputs_SNL, strict=True)
            ]
            found_S = models.map_queues(complete, queues_S, self._idle(size))
            for outputs_NL, *blocks in zip(outputs_SNL, plans_S, queues_S, found_S, strict=True):
                for items, drafts, tokens_BL in zip(*blocks, strict=True):
                    starts_B = drafts.stops[: len(items)] - self._limit
                    found_BL = _window(tokens_BL[: len(items)], starts_B, self._limit)
                    outputs_NL[items] = _ended(found_BL)
        return outputs_SNL

    def _plan(self, outputs_NL: np.ndarray, size: int) -> list[np.ndarray]:
        """The items of one seed's blocks: alike in what is known, and likely to end together."""
        items = np.flatnonzero(outputs_NL[:, -1] == UNKNOWN)
        said = (outputs_NL[items] != UNKNOWN).sum(axis=1)
        known = _round_up((self._prompts_NP[items] != PAD).sum(axis=1) + said, self._chunk)
        sources_NM = self._sources_NM[items]
        marker, likely_rest = sources_NM[:, -1], (sources_NM != PAD).sum(axis=1) - said
        items = items[np.lexsort((likely_rest, marker, known))]
        return [items[start : start + size] for start in range(0, len(items), size)]

    def _drafts(
        self, items: np.ndarray, outputs_BL: np.ndarray, size: int, may_leave: bool
    ) -> Drafts:
        """A block of `size` rows, filled up with copies that do not count."""
        rows = np.minimum(np.arange(size), len(items) - 1)
        prompts_BP, outputs_BL = self._prompts_NP[items[rows]], outputs_BL[rows]
        said_B = (outputs_BL != UNKNOWN).sum(axis=1)
        known = _round_up(((prompts_BP != PAD).sum(axis=1) + said_B).max(), self._chunk)
        starts_B = known - said_B
        whole_BL = np.hstack([prompts_BP, outputs_BL])
        return Drafts(
            tokens=_window(whole_BL, prompts_BP.shape[1] - starts_B, self._columns),
            sources=self._sources_NM[items[rows]] if self._task.encoder else None,
            stops=np.where(np.arange(size) < len(items), starts_B + self._limit, 0),
            may_leave=np.bool(may_leave and not self._task.prefix),
            source_gaps=None if self._gaps_NM is None else self._gaps_NM[items[rows]],
        )

    def _idle(self, size: int) -> Drafts:
        drafts = self._drafts(np.array([0]), np.full((1, self._limit), UNKNOWN), size, False)
        return drafts._replace(stops=np.zeros_like(drafts.stops))


def decode(
    task: SequenceTask, models: Models, sources: Sequence[Sequence[int]], limit: int
) -> np.ndarray:
    """Greedy outputs, for a caller that may come again with other sources."""
    return Decoder(task, sources, limit, rounds_up=True)(models)


def known_outputs(
    targets: Sequence[Sequence[int]], scores: Scores[np.ndarray], limit: int
) -> np.ndarray:
    """What teacher forcing shows of the greedy outputs: each target up to its first error."""
    targets_NL = np.full((len(targets), limit), END, np.int32)
    for row, target in zip(targets_NL, targets, strict=True):
        row[: len(target)] = target[:limit]
    places = np.arange(limit)
    error_SN1 = np.where(scores.errors, scores.first_error, limit)[..., None]
    known_SNL = np.where(places == error_SN1, scores.instead[..., None], targets_NL)
    return _ended(np.where(places > error_SN1, UNKNOWN, known_SNL))


def _ended(outputs: np.ndarray) -> np.ndarray:
    """With END everywhere after the first."""
    return np.where(np.logical_or.accumulate(outputs == END, axis=-1), END, outputs)


def _window(tokens_BL: np.ndarray, starts_B: np.ndarray, width: int) -> np.ndarray:
    """`width` tokens from each row's start. Before a row lies padding, and after it the unknown."""
    framed_BL = np.pad(tokens_BL, [(0, 0), (1, 1)], constant_values=(PAD, UNKNOWN))
    places_BW = np.clip(1 + starts_B[:, None] + np.arange(width), 0, framed_BL.shape[1] - 1)
    return np.take_along_axis(framed_BL, places_BW, axis=1).astype(np.int32)


def _pad_left(rows: Sequence[Sequence[int]], width: int) -> np.ndarray:
    return np.array([[PAD] * (width - len(row)) + list(row) for row in rows], np.int32)


def _round_up(count: Any, multiple: int) -> Any:
    return count + -count % multiple
