"""The models of McCoy, Frank & Linzen (2020), their recipe, and their released results."""

from typing import Any, NamedTuple

from ml_collections import ConfigDict

from hierjax.config import settings

RECIPE = {
    "seeds": "0-9",
    "data.name": "original",
    "model.name": "seq2seq",
    "model.layers": 1,
    "model.width": 256,
    "model.dropout_on": "decoder",
    "model.decoder_relu": True,
    "train.optimizer": "sgd",
    "train.learning_rate": 1e-3,
    "train.warmup_steps": 0,
    "train.decay_steps": 0,
    "train.clip_norm": 0,
    "train.loss": "sum",
    "train.batch_size": 5,
    "train.batches": "equal_length",
    "train.teacher_forcing": 0.5,
    "train.steps": 1_000_000,
    "stop.criterion": "exact_match",
    "stop.patience": 3,
    "stop.every": 1_000,
    "stop.min_steps": 30_000,
    "eval.every": 5_000,
    "checkpoint.every": 5_000,
}

_LOCATION = {"model.attention": "location", "model.attention_slots": 20}
_TREE = {"model.cell": "tree_gru", "train.batch_size": 1, "stop.every": 5_000}
_TREE |= {"stop.min_steps": 150_000, "eval.every": 25_000, "checkpoint.every": 25_000}
_MODELS: dict[str, dict[str, Any]] = {
    **{cell: {"model.cell": cell} for cell in ("srn", "gru", "lstm", "onlstm")},
    **{
        f"{cell}_location": {"model.cell": cell, **_LOCATION}
        for cell in ("gru", "lstm", "unsquashed_gru", "squashed_lstm")
    },
    "tree": _TREE,
    "tree_right_branching": _TREE | {"model.trees": "right_branching"},
    "tree_to_gru": _TREE | {"model.tree_parts": "encoder"},
    "gru_to_tree": _TREE | {"model.tree_parts": "decoder"},
    "gru_brackets": {"model.cell": "gru", "data.view": "brackets"},
}

# Over the authors' 100 runs of each model: the 10th percentile, the median and the 90th percentile
# of the hierarchical share on gen, and the median exact match on test.
_TABLE = """
gru                        0.0000 0.0100 0.0510 0.8800
gru_location               0.4300 0.7850 0.9600 0.7700
gru_multitask              0.0300 0.0950 0.2220 0.8600
gru_multitask_aux          0.0000 0.0100 0.0300 0.8900
gru_brackets               0.0000 0.3800 0.7100 0.9650
gru_to_tree                0.6170 0.9000 1.0000 0.0000
lstm                       0.0000 0.0200 0.0600 0.9400
lstm_location              0.0000 0.0450 0.3220 0.9800
onlstm                     0.0100 0.0450 0.1110 0.9300
squashed_lstm_location     0.0090 0.4250 0.8100 0.9800
srn                        0.2800 0.4900 0.5100 0.0000
tree_to_gru                0.0490 0.1300 0.2210 0.9600
tree                       0.9700 0.9900 1.0000 0.9600
tree_right_branching       0.0200 0.0500 0.0800 0.9600
unsquashed_gru_location    0.1000 0.5350 0.7120 0.9700
tense_gru                  0.0200 0.0400 0.1100 0.9100
tense_gru_multitask        0.0900 0.2050 0.3700 0.8750
tense_gru_multitask_aux    0.9900 1.0000 1.0000 0.9000
tense_gru_brackets         0.0000 0.0000 0.0110 0.9800
tense_lstm                 0.0200 0.0500 0.1000 0.9600
tense_onlstm               0.0200 0.0500 0.1000 0.9550
tense_tree                 0.8390 0.9500 0.9800 0.9600
tense_tree_right_branching 0.0500 0.0700 0.1100 0.9800
"""


class Published(NamedTuple):
    """One row of that table."""

    low: float
    median: float
    high: float
    test: float


RESULTS = {
    name: Published(*map(float, rest))
    for name, *rest in map(str.split, _TABLE.strip().splitlines())
}


def point(name: str) -> ConfigDict:
    """The settings of one of the `RESULTS`."""
    task = "tense" if name.startswith("tense_") else "question"
    model, multitask, auxiliaries = name.removeprefix("tense_").partition("_multitask")
    data = task + multitask + auxiliaries if multitask or task == "tense" else "original"
    return settings.build(RECIPE, _MODELS[model], {"data.name": data})
