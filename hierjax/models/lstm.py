"""A many-to-one LSTM, initialized as Keras does, for inputs that share all but their last step."""

from collections.abc import Sequence

import flax.linen as nn
import jax
import jax.numpy as jnp

from hierjax.models import watching
from hierjax.models.arithmetic import Arithmetic
from hierjax.models.cells import lstm_cell


def _unit_forget_bias(_: jax.Array, shape: Sequence[int]) -> jax.Array:
    return jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), shape[0] // 4)


class LstmClassifier(nn.Module):
    """Reads one of a few prefixes and then a sum of parts, and gives logits.

    The result is the plain LSTM's. But each prefix is read once, not once for every item that has
    it, and an item's last gates are a sum of rows from a small table.
    """

    width: int
    classes: int
    arithmetic: Arithmetic

    @nn.compact
    def __call__(
        self,
        symbols_VD: jax.Array,
        prefixes_PT: jax.Array,
        prefix_NP: jax.Array,
        parts_NK: jax.Array,
    ) -> jax.Array:
        """`symbols` holds input vectors. `prefixes` index them, and `parts` weigh the last K.

        `prefix` is one-hot, so that its gradient is a product and not a scatter.
        """
        gates, glorot = 4 * self.width, nn.initializers.glorot_uniform()
        kernel = self.param("kernel", glorot, (symbols_VD.shape[1], gates))
        recurrent = self.param("recurrent", nn.initializers.orthogonal(), (self.width, gates))
        bias = self.param("bias", _unit_forget_bias, (gates,))
        readout = self.param("readout", glorot, (self.width, self.classes))
        readout_bias = self.param("readout_bias", nn.initializers.zeros, (self.classes,))

        def times(left: jax.Array, right: jax.Array) -> jax.Array:
            return self.arithmetic.product("ni,io->no", left, right)

        words = len(symbols_VD) - parts_NK.shape[1]
        words_W4H, parts_K4H = jnp.split(times(symbols_VD, kernel), [words])
        carried_P4H, cell_PH = bias, jnp.zeros((len(prefixes_PT), self.width))
        outputs = []
        for words_P in prefixes_PT.T:
            gates_P4H = times(jax.nn.one_hot(words_P, words), words_W4H) + carried_P4H
            output_PH, cell_PH = lstm_cell(gates_P4H, cell_PH)
            carried_P4H = times(output_PH, recurrent) + bias
            outputs.append(output_PH)

        gates_N4H = times(jnp.hstack([prefix_NP, parts_NK]), jnp.vstack([carried_P4H, parts_K4H]))
        output_NH, _ = lstm_cell(gates_N4H, times(prefix_NP, cell_PH))
        if watching.is_watched(self):
            outputs_NTH = jnp.stack([*(times(prefix_NP, x) for x in outputs), output_NH], axis=1)
            watching.note_hidden(self, "encoder", outputs_NTH)
        return times(output_NH, readout) + readout_bias
