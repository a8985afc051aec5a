"""AdamW with warm-up, decay and clipping."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import optax

from hierjax.config.settings import update_rule
from hierjax.training.types import PyTree


@dataclasses.dataclass(frozen=True)
class Settings:
    """The config's keys of these names, under `train`."""

    optimizer: str
    adam: str
    learning_rate: float
    warmup_steps: int
    decay_steps: int
    beta1: float
    beta2: float
    epsilon: float
    weight_decay: float
    clip_norm: float


def schedule(train: Settings) -> optax.Schedule:
    """Linear warm-up, then any decay. It ignores `train.steps`, so a run can be extended."""
    peak, warmup = train.learning_rate, train.warmup_steps
    rise = optax.linear_schedule(0.0, peak, warmup)
    fall = optax.constant_schedule(peak)
    if train.decay_steps:
        fall = optax.linear_schedule(peak, 0.0, train.decay_steps - warmup)
    return optax.join_schedules([rise, fall], [warmup]) if warmup else fall


def clip(max_norm: float) -> optax.GradientTransformation:
    """`optax.clip_by_global_norm` as one multiplication.

    Optax divides each gradient, which XLA writes to memory; a product it folds into Adam's pass.
    """

    def scale(gradients: PyTree, _: PyTree) -> PyTree:
        factor = max_norm / jnp.maximum(optax.tree.norm(gradients), max_norm)
        return optax.tree.scale(factor, gradients)

    return optax.stateless(scale)


def adam(beta1: float, beta2: float, epsilon: float, keras: bool) -> optax.GradientTransformation:
    """`optax.scale_by_adam`, with one division for each weight in place of three.

    On a CPU the divisions take longer than reading and writing the weights. Keras adds epsilon to
    the root second moment before correcting its bias, and Optax after.
    """

    @jax.jit  # Traced once for all the weights of one shape.
    def move(
        gradient: jax.Array, mu: jax.Array, nu: jax.Array, scale: jax.Array, offset: jax.Array
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        mu = (1 - beta1) * gradient + beta1 * mu
        nu = (1 - beta2) * gradient**2 + beta2 * nu
        return scale * mu / (jnp.sqrt(nu) + offset), mu, nu

    def update(gradients: PyTree, state: PyTree, params: PyTree = None) -> tuple[PyTree, PyTree]:
        count = optax.safe_increment(state.count)
        root_correction = jnp.sqrt(1 - beta2**count)
        scale = root_correction / (1 - beta1**count)
        offset = epsilon if keras else epsilon * root_correction
        moved = jax.tree.map(lambda *own: move(*own, scale, offset), gradients, state.mu, state.nu)
        changes, mu, nu = jax.tree.transpose(jax.tree.structure(gradients), None, moved)
        return changes, optax.ScaleByAdamState(count, mu, nu)

    return optax.GradientTransformation(optax.scale_by_adam().init, update)


keras_adam = functools.partial(adam, keras=True)


def build(train: Settings) -> optax.GradientTransformation:
    """One seed's optimizer. The names of its stages are part of the checkpoint format."""
    rule = update_rule(train)
    adapt = adam(train.beta1, train.beta2, train.epsilon, keras=rule == "keras")
    return optax.named_chain(
        ("clip", clip(train.clip_norm) if train.clip_norm else optax.identity()),
        ("adam", optax.identity() if rule == "sgd" else adapt),
        ("decay", optax.add_decayed_weights(train.weight_decay or 0.0)),
        ("rate", optax.scale_by_learning_rate(schedule(train))),
    )
