"""The table of sequence models, which `model.cell` chooses from. It imports none until asked."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from hierjax.config import settings

if TYPE_CHECKING:
    from hierjax.models.layers import Spec


@dataclasses.dataclass(frozen=True)
class Model:
    """A kind of network that can serve as a language model and as an encoder-decoder."""

    name: str
    description: str
    build: Callable[[Spec, bool], Any]
    """From the sizes, and whether there is an encoder, to the network."""
    packs: bool = False
    """Whether it keeps apart several examples in one row."""
    has_heads: bool = False
    """Whether `model.heads` splits its width into heads of self-attention, which can be masked."""
    takes_attention: bool = False
    """Whether `model.attention` applies."""
    can_be_watched: bool = False
    """Whether it records its states with `hierjax.models.watching`."""
    bfloat16_on: Sequence[str] = ()
    """Where bfloat16 makes it faster: "cpu", "accelerator", or both."""
    small_layers: tuple[int, int] = (3, 2)
    """Its layers under `:small`, without an encoder and with one."""
    packs_text: bool = False
    """Whether it packs if `Spec.packed` asks, as the study of text does."""
    kinds: Sequence[str] = ("lm", "seq2seq")
    """The values of `model.name` that it can serve as."""


MODELS: dict[str, Model] = {}


def add_model(model: Model) -> None:
    """Makes a model a value of `model.cell`. It replaces one of the same name."""
    MODELS[model.name] = model
    settings.allow("model.cell", [model.name])


def _transformer(spec: Spec, encoder: bool) -> Any:
    from hierjax.models.transformer import EncoderDecoder, Filler, LanguageModel

    if spec.objective in ("cloze", "classify"):
        return Filler(spec)
    return EncoderDecoder(spec) if encoder else LanguageModel(spec)


def _gpt2(spec: Spec, encoder: bool) -> Any:
    from hierjax.models.gpt2 import GPT2

    return GPT2(spec)


def _recurrent(spec: Spec, encoder: bool) -> Any:
    from hierjax.models.recurrent import Recurrent

    return Recurrent(spec)


def _trees(spec: Spec, encoder: bool) -> Any:
    from hierjax.models import trees

    return trees.build(spec)


RECURRENT = {
    "srn": "An Elman network",
    "gru": "A GRU",
    "lstm": "An LSTM",
    "onlstm": "An LSTM with ordered neurons",
    "squashed_lstm": "An LSTM whose cell is bounded",
    "unsquashed_gru": "A GRU whose state is unbounded",
}
_TRANSFORMER = Model(
    "transformer",
    "The Transformers of Yedetore & Kim.",
    _transformer,
    packs=True,
    has_heads=True,
    can_be_watched=True,
    bfloat16_on=("cpu", "accelerator"),
)
_GPT2 = dataclasses.replace(
    _TRANSFORMER, name="gpt2", description="GPT-2.", build=_gpt2, kinds=("lm",)
)
_RECURRENT = [
    Model(
        name,
        f"{description}, with or without attention.",
        _recurrent,
        takes_attention=True,
        can_be_watched=True,
        bfloat16_on=("accelerator",),
        small_layers=(1, 1),
        packs_text=True,
    )
    for name, description in RECURRENT.items()
]
_TREES = Model(
    "tree_gru",
    "A GRU that follows the trees of source and target.",
    _trees,
    bfloat16_on=("accelerator",),
    small_layers=(1, 1),
    kinds=("seq2seq",),
)
MODELS.update({model.name: model for model in (_TRANSFORMER, _GPT2, *_RECURRENT, _TREES)})
BUILT_IN = tuple(MODELS)
