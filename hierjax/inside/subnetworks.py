"""Learns masks over a trained model's heads that make it follow one rule (Ahuja et al. 2024)."""

import dataclasses
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
import optax

from hierjax.data import packing
from hierjax.data.corpus import Examples
from hierjax.inside.sentences import Material
from hierjax.models.output import cross_entropy
from hierjax.sequences.inspection import Head, Inspector, at_first_word
from hierjax.sequences.tasks import SequenceTask
from hierjax.training.types import Params

GOALS = ("ambiguous", "hierarchical", "linear")
"""Every mask must keep the ambiguous questions right. The last two must also follow that rule."""

_STEPS, _BATCH, _RATE, _PENALTY, _START = 300, 32, 0.1, 0.015, 2.5
# The hard concrete distribution of Louizos et al. (2018), with their constants.
_TEMPERATURE, _LOW, _HIGH = 2 / 3, -0.1, 1.1


@dataclasses.dataclass(frozen=True)
class _Prune:
    task: SequenceTask
    heads: tuple[Head, ...]
    packer: packing.Packer

    def __call__(self, params: Params, shared: tuple, goal: tuple) -> tuple[jax.Array, jax.Array]:
        """Which heads are kept, and the first words of the tested items with only those."""
        (store, tested_N), (items_TB, labels_TB) = shared, goal
        optimizer = optax.adam(_RATE)

        def loss(
            odds_H: jax.Array, items_B: jax.Array, labels_B: jax.Array, key: jax.Array
        ) -> jax.Array:
            gates_H = jax.nn.sigmoid(
                (odds_H + jax.random.logistic(key, odds_H.shape)) / _TEMPERATURE
            )
            gates_H = jnp.clip(_LOW + gates_H * (_HIGH - _LOW), 0, 1)
            open_H = jax.nn.sigmoid(odds_H - _TEMPERATURE * np.log(-_LOW / _HIGH))
            logits_BV = self._logits(params, store, items_B, gates_H)
            return cross_entropy(logits_BV, labels_B).mean() + _PENALTY * open_H.sum()

        def update(carried: tuple, given: tuple) -> tuple[tuple, None]:
            odds_H, state = carried
            change_H, state = optimizer.update(jax.grad(loss)(odds_H, *given), state)
            return (odds_H + change_H, state), None

        odds_H = jnp.full(len(self.heads), _START)
        keys = jax.random.split(jax.random.key(0, impl="threefry2x32"), _STEPS)
        start = odds_H, optimizer.init(odds_H)
        kept_H = jax.lax.scan(update, start, (items_TB, labels_TB, keys))[0][0] > 0

        def say(item: jax.Array) -> jax.Array:
            return self._logits(params, store, item[None], kept_H)[0].argmax()

        return kept_H, jax.lax.map(say, tested_N, batch_size=_BATCH)

    def _logits(
        self, params: Params, store: packing.Store, items_B: jax.Array, gates_H: jax.Array
    ) -> jax.Array:
        batch, count = self.packer.pack(store, items_B[:, None]), self.task.model.spec.heads
        masks = {
            (part, layer - 1, "heads"): gates_H[None, number : number + count]
            for number, (part, layer, head) in enumerate(self.heads)
            if head == 1
        }
        return at_first_word(batch, self.task.watch(params, batch, masks).logits)


def measure(inspector: Inspector, material: Material) -> Iterator[tuple]:
    """Each seed's values, their metric, and any head. No mask is fitted to a tested sentence."""
    fitted, held_out = material.fitted, material.held_out
    examples = Examples.join([fitted.examples, held_out.examples])
    words_N2 = np.concatenate([part.ids(part.rivals) for part in (fitted, held_out)])
    differs_N = words_N2[: len(fitted.items), 0] != words_N2[: len(fitted.items), 1]
    contested, ambiguous = np.flatnonzero(differs_N), np.flatnonzero(~differs_N)
    ambiguous, spare = ambiguous[1::2], ambiguous[::2]
    tested = np.concatenate([spare, np.arange(len(fitted.items), len(examples))])

    rng, goals = np.random.RandomState(0), []
    for goal in GOALS:
        kinds = ambiguous, ambiguous if goal == "ambiguous" else contested
        items_TB = np.hstack([rng.choice(kind, (_STEPS, _BATCH // 2)) for kind in kinds])
        goals.append((items_TB, words_N2[items_TB, int(goal == "linear")]))
    widths = packing.stream_sizes(examples, inspector.task.encoder).max(axis=0).tolist()
    prune = _Prune(inspector.task, tuple(inspector.heads()), packing.Packer(tuple(widths)))
    kept_SGH, said_SGN = inspector.models.map(prune, (packing.store(examples), tested), goals)

    for number, goal in enumerate(GOALS):
        follows_SN2, name = said_SGN[:, number, :, None] == words_N2[tested], f"subnetwork_{goal}"
        yield follows_SN2[:, len(spare) :, 0].mean(axis=1), name
        yield follows_SN2[:, len(spare) :, 1].mean(axis=1), f"{name}_linear"
        yield follows_SN2[:, : len(spare), 0].mean(axis=1), f"{name}_in_distribution"
        yield kept_SGH[:, number].mean(axis=1), f"{name}_heads"
        for head, kept_S in zip(prune.heads, kept_SGH[:, number].T, strict=True):
            yield kept_S, f"{name}_keeps", *head
