"""Early stopping, seed by seed. The record lives on the host, and is saved with the state."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

from hierjax.training.trainer import Trainer
from hierjax.training.types import Models, Params, PyTree


class Best(NamedTuple):
    """Each seed's best check so far, at step 0 before it has one; and the checks failed since."""

    params: Params
    step: np.ndarray
    loss: np.ndarray
    accuracy: np.ndarray
    failures: np.ndarray


@dataclasses.dataclass(frozen=True)
class Rule:
    """A seed stops after `patience` checks in a row that do not improve on its best."""

    patience: int
    needs_accuracy: bool
    """Whether an improvement must raise the accuracy, as well as lower the loss."""
    validate: Callable[[Models], tuple[np.ndarray, np.ndarray]]
    min_steps: int = 0
    """The step of a check. Before it, checks that fail are counted, but no seed stops."""
    takes_ties: bool = False
    """Whether a check that equals the best gives the best weights, although it fails."""


class Stopper:
    """Applies a rule to a trainer's seeds, and keeps their best weights."""

    def __init__(self, rule: Rule, trainer: Trainer, saved: Best | None = None) -> None:
        self._rule, self._trainer = rule, trainer
        zeros = np.zeros(len(trainer.seeds), np.int32)
        infinite = np.full(len(trainer.seeds), np.inf)
        self._best = saved or Best(trainer.params(), zeros, infinite, -infinite, zeros)
        self._dismiss()

    def check(self) -> None:
        """Validates the running seeds, and stops those whose patience has run out."""
        trainer, best = self._trainer, self._best
        loss_S, accuracy_S = np.full((2, len(trainer.seeds)), np.nan)
        running_S = trainer.running
        loss_S[running_S], accuracy_S[running_S] = self._rule.validate(trainer.models())
        better_S = loss_S < best.loss
        if self._rule.needs_accuracy:
            better_S &= accuracy_S > best.accuracy

        steps_S, none_S = np.full_like(best.step, trainer.step), np.zeros_like(best.failures)
        now = Best(trainer.params(), steps_S, loss_S, accuracy_S, none_S)
        self._best = _choose(better_S, now, best._replace(failures=best.failures + running_S))
        if self._rule.takes_ties:
            tied = now._replace(failures=self._best.failures)
            self._best = _choose(loss_S == best.loss, tied, self._best)
        self._dismiss()

    def _dismiss(self) -> None:
        trainer, rule = self._trainer, self._rule
        is_early = trainer.step < rule.min_steps
        trainer.keep((self._best.failures < rule.patience) | is_early)

    def best(self) -> Best:
        """The record. A seed that has passed no check yet has its present weights there."""
        best = self._best
        params = _choose(best.step > 0, best.params, self._trainer.params())
        return best._replace(params=params)


def _choose(condition_S: np.ndarray, yes_S: PyTree, no_S: PyTree) -> PyTree:
    def choose(yes: np.ndarray, no: np.ndarray) -> np.ndarray:
        return np.where(condition_S.reshape(-1, *[1] * (yes.ndim - 1)), yes, no)

    return jax.tree.map(choose, yes_S, no_S)
