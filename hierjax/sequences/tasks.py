"""Predicting and decoding sequences of tokens."""

import dataclasses
from typing import Any, Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from hierjax.data.packing import Batch, Rows, known_ids
from hierjax.data.vocab import PAD, START
from hierjax.errors import InputError
from hierjax.models import decoding, output, watching
from hierjax.models.arithmetic import Arithmetic
from hierjax.models.dropout import draw_noise
from hierjax.models.gpt2 import GPT2
from hierjax.models.own import OwnModel
from hierjax.models.transformer import EncoderDecoder, Filler, LanguageModel
from hierjax.training.step import with_rounded
from hierjax.training.types import Params, Task

Array = TypeVar("Array", jax.Array, np.ndarray)

_LARGE_VOCABULARY = 2_048


class Scores(NamedTuple, Generic[Array]):
    """What one teacher-forced pass says about each example."""

    loss_sum: Array
    loss_count: Array
    log_prob: Array
    """Of the target's words and the end token, given the source."""
    errors: Array
    """Target tokens that are not the likeliest. With none, greedy decoding gives the target."""
    first_word: Array
    first_choice: Array
    """The likeliest first word among the task's `choices`."""
    first_error: Array
    """Its place in the target. Greedy decoding follows the target up to there."""
    instead: Array
    """The likeliest token at that place."""


@dataclasses.dataclass(frozen=True, eq=False)
class SequenceTask(Task):
    """Next-token prediction: of everything in a language model, of the target with an encoder."""

    model: Any
    encoder: bool
    choices: tuple[int, ...] = ()
    prefix: bool = False
    """Whether a language model reads the whole source at once, and predicts only the target."""
    packs: bool = True
    """Whether a row may hold several examples."""
    longest_source: int | None = None
    vocab_size: int | None = None
    """Outside training, greater ids may come up. They are words that the model does not have."""
    smoothing: float = 0.0
    """Of the labels, in training."""
    longest_row: int | None = None
    """The positions that the model has vectors for."""
    sums_loss: bool = False
    """Whether training takes the sum over a batch's tokens, and not the mean."""

    @property
    def takes_shape(self) -> bool:
        """Whether the model is given the target's tree, and says all its words at once."""
        return getattr(self.model, "takes_shape", False)

    @property
    def has_large_head(self) -> bool:
        """Whether the output layer should take a few tokens at a time, and can."""
        return (self.vocab_size or 0) > _LARGE_VOCABULARY and hasattr(self.model, "head")

    def check_positions(self, needed: int) -> None:
        """Raises `InputError` if the model cannot read so many tokens at once."""
        if self.longest_row and needed > self.longest_row:
            raise InputError(
                f"an example has {needed:,} tokens, and the model has vectors for "
                f"{self.longest_row:,} positions. Shorten it, or raise model.max_length."
            )

    def check_length(self, longest: int) -> None:
        """Raises `InputError` if the model cannot read a source of so many words."""
        if self.longest_source and longest > self.longest_source:
            raise InputError(
                f"a source has {longest} words, and location-based attention reads at most "
                f"{self.longest_source}. Shorten it, raise any model.attention_slots, or use "
                "model.attention=content."
            )

    def sample_batch(self) -> Batch:
        """One token."""
        token = jnp.ones((1, 1), jnp.int32)
        rows = Rows(token, token, token)
        return Batch(rows, rows if self.encoder else None, token, token, token[0])

    def init(self, key: jax.Array, batch: Batch) -> Params:
        return self.model.init(key, batch.inputs, batch.source)["params"]

    def loss(self, params: Params, batch: Batch, key: jax.Array) -> jax.Array:
        """Cross-entropy over the batch's real tokens, with dropout; and a user's further loss."""
        real_BL, noise = self._counted(batch), draw_noise(key)
        count = 1 if self.sums_loss else real_BL.sum()
        if isinstance(self.model, OwnModel):
            logits_BLV, more = self.model.with_loss(
                params, self._inputs(batch), batch.source, noise
            )
            losses_BL = output.cross_entropy(logits_BLV, batch.labels, self.smoothing)
            return jnp.sum(losses_BL, where=real_BL) / count + more
        if not self.has_large_head:
            _, losses_BL = self._forward(params, batch, noise, self.smoothing)
            return jnp.sum(losses_BL, where=real_BL) / count
        given = {"params": params}, self._inputs(batch), batch.source, noise
        x_BLD = self.model.apply(*given, states_only=True)
        flat = (
            x_BLD.reshape(real_BL.size, -1),
            batch.labels.ravel(),
            real_BL.ravel() / count,
        )
        how = self.model.spec.arithmetic
        return output.weighted_loss(how, self.smoothing, self.model.head(params), *flat)

    def rounded(self, params: Params) -> Params:
        """A Transformer's kernels in bfloat16, if that is how an accelerator multiplies them."""
        is_ours = isinstance(self.model, (LanguageModel, EncoderDecoder, Filler, GPT2))
        how = self.model.spec.arithmetic if is_ours else Arithmetic()
        rounds = how.precision == "bfloat16" and not how.for_cpu

        def copy(path: jax.tree_util.KeyPath, leaf: jax.Array) -> jax.Array | None:
            return leaf.astype(how.dtype) if rounds and path[-1].key == "kernel" else None

        return jax.tree.map_with_path(copy, params)

    def predict(self, params: Params, batch: Batch) -> Scores[jax.Array]:
        """Scores without dropout, rows by slots."""
        logits_BLV, losses_BL = self._forward(params, self._known(batch), None)
        member_BLK = batch.inputs.segments[:, :, None] == batch.slots
        target_BL = batch.target_positions >= 0

        def per_example(values_BL: jax.Array) -> jax.Array:
            return jnp.where(member_BLK, values_BL[:, :, None], 0).sum(axis=1)

        first_BK = (member_BLK & (batch.target_positions == 0)[:, :, None]).argmax(axis=1)
        first_BKV = jnp.take_along_axis(logits_BLV, first_BK[:, :, None], axis=1)
        allowed_V = jnp.isin(jnp.arange(logits_BLV.shape[-1]), jnp.array(self.choices, jnp.int32))
        likeliest_BL = logits_BLV.argmax(axis=-1)
        wrong_BL = target_BL & (likeliest_BL != batch.labels)
        error_BK = (member_BLK & wrong_BL[:, :, None]).argmax(axis=1)
        return Scores(
            loss_sum=per_example(jnp.where(self._counted(batch), losses_BL, 0)),
            loss_count=per_example(self._counted(batch)),
            log_prob=-per_example(jnp.where(target_BL, losses_BL, 0)),
            errors=per_example(wrong_BL),
            first_word=first_BKV.argmax(axis=-1),
            first_choice=jnp.where(allowed_V, first_BKV, -jnp.inf).argmax(axis=-1),
            first_error=jnp.take_along_axis(batch.target_positions, error_BK, axis=1),
            instead=jnp.take_along_axis(likeliest_BL, error_BK, axis=1),
        )

    def fill(self, params: Params, batch: Batch) -> jax.Array:
        """The likeliest token at each position, which is the output if the model `takes_shape`."""
        return self._forward(params, self._known(batch), None)[0].argmax(axis=-1)

    def decode(self, params: Params, prompts_BP: jax.Array, limit: int) -> jax.Array:
        """Greedy outputs. A prompt is padding, the start token, then the source."""
        if not self.encoder:
            return decoding.greedy(self.model, params, prompts_BP, None, limit, self.prefix)
        sources_BM = jnp.where(prompts_BP == START, PAD, prompts_BP)[:, 1:]
        starts_B1 = jnp.full_like(prompts_BP[:, :1], START)
        return decoding.greedy(self.model, params, starts_B1, sources_BM, limit)

    def complete(self, params: Params, drafts: decoding.Drafts, chunk: int) -> jax.Array:
        """The tokens of `drafts`, carried on greedily."""
        params = with_rounded(params, self.rounded(params))  # Once, and not for every word.
        return decoding.complete(self.model, params, drafts, chunk, self.prefix, self.vocab_size)

    def watch(self, params: Params, batch: Batch, masks: watching.Masks = None) -> watching.Record:
        """One pass without dropout, and what went on inside it."""
        batch = self._known(batch)
        return watching.watch(self.model, params, self._inputs(batch), batch.source, masks=masks)

    def _known(self, batch: Batch) -> Batch:
        return batch._replace(
            inputs=batch.inputs.within(self.vocab_size),
            source=batch.source and batch.source.within(self.vocab_size),
            labels=known_ids(batch.labels, self.vocab_size),
        )

    def _inputs(self, batch: Batch) -> Rows:
        if not self.prefix:
            return batch.inputs
        turns_BL = batch.inputs.positions - jnp.minimum(batch.target_positions, 0)
        return batch.inputs._replace(turns=turns_BL)

    def _counted(self, batch: Batch) -> jax.Array:
        return batch.target_positions >= 0 if self.prefix else batch.inputs.segments > 0

    def _forward(
        self, params: Params, batch: Batch, noise: jax.Array | None, smoothing: float = 0.0
    ) -> tuple[jax.Array, jax.Array]:
        logits_BLV = self.model.apply({"params": params}, self._inputs(batch), batch.source, noise)
        assert isinstance(logits_BLV, jax.Array)
        return logits_BLV, output.cross_entropy(logits_BLV, batch.labels, smoothing)
