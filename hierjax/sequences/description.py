"""A sequence model in words, and the keys that its settings leave without effect."""

from collections.abc import Iterator

from ml_collections import ConfigDict

from hierjax.models.catalog import MODELS, RECURRENT

VARIANTS = ("model.norm", "model.positions", "model.embeddings", "model.init")
"""The keys that only our own Transformer reads."""

_CELLS = {"transformer": "Transformer", "srn": "simple recurrent", "gru": "GRU", "lstm": "LSTM"}
_CELLS |= {"gpt2": "GPT-2", "onlstm": "ON-LSTM", "tree_gru": "tree GRU"}
_CELLS |= {"squashed_lstm": "squashed LSTM", "unsquashed_gru": "unsquashed GRU"}


def model_in_words(config: ConfigDict) -> str:
    """For example, "LSTM encoder-decoder with location attention, 1+1 layers of width 64"."""
    model, is_lm = config.model, config.model.name == "lm"
    kind = "language model" if is_lm else "encoder-decoder"
    if model.objective in ("cloze", "classify"):
        kind, is_lm = "encoder", True
    if model.module:
        return f"{kind} of your own, {model.module}"
    attention = "" if model.attention == "none" else f" with {model.attention} attention"
    layers = f"{model.layers}" if is_lm else f"{model.layers}+{model.layers}"
    size = f"{layers} layer{'' if layers == '1' else 's'} of width {model.width}"
    origin = f", begun from {config.train.init_from}" if config.train.init_from else ""
    return f"{_CELLS.get(model.cell, model.cell)} {kind}{attention}, {size}{origin}"


def unused_keys(config: ConfigDict) -> Iterator[str]:
    """The sizes of a user's own model are never among them, as it may read any."""
    model = config.model
    kind = None if model.module else MODELS.get(model.cell)
    if model.module:
        yield "model.cell"
    elif model.cell in (*RECURRENT, "tree_gru"):
        yield from ("model.heads", "model.ff_width")
    if model.name == "lm" or not (kind and kind.takes_attention):
        yield "model.attention"
    if model.name != "lm" and model.objective == "all":
        yield "model.objective"
    if not (kind and kind.packs):
        yield "train.examples_per_row"
    if model.module or model.cell != "transformer":
        yield from VARIANTS
    if model.cell != "gpt2" and model.positions != "learned":
        yield "model.max_length"
    if not config.train.init_from:
        yield "train.init_words"
