"""Pointing at the ball that a phrase describes."""

import dataclasses

import jax
import jax.numpy as jnp

from hierjax.models import watching
from hierjax.models.arithmetic import Arithmetic
from hierjax.models.lstm import LstmClassifier
from hierjax.studies.ordinals.encoding import Encoding, Trials
from hierjax.studies.ordinals.trials import ABSENT, SLOTS, Question, Trial
from hierjax.training.types import Params, Task


@dataclasses.dataclass(frozen=True)
class PointingTask(Task):
    """Classifies a trial as one of eight positions, or absent."""

    model: LstmClassifier
    encoding: Encoding

    def init(self, key: jax.Array, batch: Trials) -> Params:
        return self.model.init(key, *self._inputs(batch))["params"]

    def loss(self, params: Params, batch: Trials, key: jax.Array) -> jax.Array:
        """The mean of the weighted cross-entropies."""
        right_NC = jax.nn.one_hot(batch.labels, ABSENT) * batch.weights[:, None]
        return -(right_NC * self.predict(params, batch)).sum(axis=-1).mean()

    def predict(self, params: Params, batch: Trials) -> jax.Array:
        """The log probability of each answer."""
        logits_NC = self.model.apply({"params": params}, *self._inputs(batch))
        assert isinstance(logits_NC, jax.Array)
        return jax.nn.log_softmax(logits_NC)

    def hidden_states(self, params: Params, batch: Trials) -> jax.Array:
        """The LSTM's outputs: trials by one layer by four inputs by width."""
        return watching.watch(self.model, params, *self._inputs(batch)).hidden["encoder"]

    def sample_batch(self) -> Trials:
        """One trial."""
        return self.encoding.encode([Trial(Question(2, 0, (0,) * SLOTS), ABSENT)])

    def _inputs(self, batch: Trials) -> tuple[jax.Array, ...]:
        phrases, colours = self.encoding.phrases, len(self.encoding.colours)
        return (
            jnp.asarray(self.encoding.symbols),
            jnp.asarray(phrases),
            jax.nn.one_hot(batch.phrases, len(phrases)),
            jax.nn.one_hot(batch.pictures, colours).reshape(len(batch.pictures), -1),
        )


def build(width: int, precision: str, encoding: Encoding) -> PointingTask:
    """The task, with an LSTM of that width."""
    return PointingTask(LstmClassifier(width, ABSENT, Arithmetic(precision)), encoding)
