"""What the trainer needs from a model, from data and from a study."""

import abc
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import jax
import numpy as np

from hierjax.training.seeds import Ensemble, PyTree

Params: TypeAlias = Any
Models: TypeAlias = Ensemble
Records: TypeAlias = list[dict[str, Any]]


class Task(Protocol):
    """Pure functions of one seed. The trainer never looks inside a batch."""

    def sample_batch(self) -> Any:
        """The least input from which `init` can make the parameters."""

    def init(self, key: jax.Array, batch: Any) -> Params:
        """Fresh parameters."""

    def loss(self, params: Params, batch: Any, key: jax.Array) -> jax.Array:
        """The scalar to minimize."""

    def rounded(self, params: Params) -> Params:
        """Copies in a narrower type that `loss` may be given instead, and None for the rest."""
        return jax.tree.map(lambda _: None, params)


@dataclasses.dataclass(frozen=True)
class Dataset:
    """Training data that stays on the device; only the numbers of examples are sent to it."""

    arrays: PyTree
    order: Callable[[int, int, int], np.ndarray]
    """From seed, first step and end step to indices, with a leading axis of steps."""
    batch: Callable[[PyTree, jax.Array], Any]
    """From the arrays and one step's indices to a batch. It runs on the device."""
    narrower: Sequence[Callable[[PyTree, jax.Array], Any]] = ()
    """Like `batch`, but with less padding, and so only for some steps."""
    narrowest: Callable[[PyTree, jax.Array], jax.Array] | None = None
    """Which of those a step can use. One past the last stands for `batch`."""


class Evaluation(NamedTuple):
    """Values for each seed, by split and metric; and for the last one, records by split."""

    metrics: dict[tuple[str, str], np.ndarray]
    predictions: dict[str, Records]


class Evaluator(abc.ABC):
    """Scores all seeds on held-out data."""

    headline: Sequence[tuple[str, str]] = ()
    """The splits and metrics to show beside the progress bar."""

    @abc.abstractmethod
    def __call__(self, models: Models, final: bool) -> Evaluation:
        """A quick evaluation or, if `final`, the full one."""

    def join(self, parts: Sequence[Records]) -> Records:
        """One split's predictions, from those of each host."""
        return [record for part in parts for record in part]

    def work(self, final: bool) -> float:
        """About how many training steps take as long as one evaluation."""
        return 1.0

    def validate(self, models: Models) -> tuple[np.ndarray, np.ndarray]:
        """Each seed's loss and accuracy, in a study that has the key `stop.patience`."""
        raise NotImplementedError


class TrainState(NamedTuple):
    """All that a seed needs in order to go on. Random keys follow from `seed` and `step`."""

    seed: jax.Array
    step: jax.Array
    params: Params
    opt_state: PyTree
    loss_sum: jax.Array
    """Of the training losses since the last evaluation. Once not finite, the seed has diverged."""
    loss_count: jax.Array
