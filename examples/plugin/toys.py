"""A study and a model from outside the package. CONTRIBUTING.md explains how to install them."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from ml_collections import ConfigDict

import hierjax
from hierjax.core.experiment import Experiment, Share
from hierjax.models.own import from_class
from hierjax.training.types import Dataset, Evaluation, Evaluator, Models, Params, Task


class Bag(nn.Module):
    """Predicts the next word from the sum of the words so far."""

    vocab_size: int
    width: int

    @nn.compact
    def __call__(self, tokens: jax.Array, train: bool) -> jax.Array:
        words = nn.Embed(self.vocab_size, self.width)(tokens)
        return nn.Dense(self.vocab_size)(nn.tanh(words.cumsum(axis=1)))


hierjax.add_model(hierjax.Model("bag", "A bag of words.", functools.partial(from_class, Bag)))


@dataclasses.dataclass(frozen=True)
class Votes:
    """Rows of 1 and -1, for training and for testing."""

    train: np.ndarray
    test: np.ndarray
    fingerprint: str


@dataclasses.dataclass(frozen=True)
class Counting(Task):
    """Logistic regression on whether a row's sum is positive."""

    voters: int

    def sample_batch(self) -> jax.Array:
        return jnp.ones((1, self.voters))

    def init(self, key: jax.Array, batch: jax.Array) -> Params:
        return {"weights": jax.random.normal(key, (self.voters,))}

    def loss(self, params: Params, batch: jax.Array, key: jax.Array) -> jax.Array:
        logits = batch @ params["weights"]
        return optax.sigmoid_binary_cross_entropy(logits, batch.sum(axis=1) > 0).mean()


def accuracy(params: Params, votes: jax.Array, block: int) -> jax.Array:
    """Of one seed."""
    return ((votes @ params["weights"] > 0) == (votes.sum(axis=1) > 0)).mean()


@dataclasses.dataclass
class Accuracy(Evaluator):
    """Scores every seed on the test rows."""

    votes: np.ndarray

    def __call__(self, models: Models, final: bool) -> Evaluation:
        return Evaluation({("test", "accuracy"): models.map(accuracy, self.votes, [0])[:, 0]}, {})


class MajorityExperiment(Experiment):
    """Hands the task and its data to the trainer."""

    def __init__(self, config: ConfigDict, votes: Votes, share: Share) -> None:
        self._votes, size = votes, config.train.batch_size

        def order(seed: int, start: int, stop: int) -> np.ndarray:
            draws = (np.random.default_rng([seed, step]) for step in range(start, stop))
            return np.array([rng.integers(len(votes.train), size=size) for rng in draws])

        dataset = Dataset(votes.train, order, lambda rows, chosen: rows[chosen])
        super().__init__(config, Counting(config.data.voters), dataset, share)

    def evaluator(self) -> Evaluator:
        return Accuracy(self._votes.test)


class Majority(hierjax.Study):
    """Can a linear unit learn to count votes?"""

    name = "majority"
    datasets = {"majority": "Whether most of a row of votes are in favour."}
    models = ("classifier",)
    keys = {"data.voters": hierjax.Setting(5, low=1)}

    def plan_data(self, data: ConfigDict, kept: dict[str, Any]) -> Callable[[], Votes]:
        shape = data.train_size + data.test_size, data.voters
        rows = np.random.RandomState(data.seed).choice(np.float32([-1, 1]), shape)
        train, test = np.split(rows, [data.train_size])
        return lambda: Votes(train, test, fingerprint=str((shape, data.seed)))

    def experiment(self, config: ConfigDict, data: Votes, share: Share) -> Experiment:
        return MajorityExperiment(config, data, share)

    def overview(self, config: ConfigDict) -> Sequence[tuple[str, str]]:
        return [("test", "accuracy")]


hierjax.add_study(Majority())
