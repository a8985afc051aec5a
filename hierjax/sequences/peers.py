"""Which settings of the neighbouring papers go together."""

import ast
import contextlib
from collections.abc import Iterator

from ml_collections import ConfigDict

from hierjax.config import checks
from hierjax.data.readers import files
from hierjax.errors import InputError
from hierjax.models.catalog import RECURRENT
from hierjax.sequences import views


def needed_view(config: ConfigDict) -> str:
    """The `data.view` that the model cannot do without, if any."""
    model = config.model
    if model.objective in views.OF_BLANKS:
        return model.objective
    if model.cell == "tree_gru" and model.trees == "true":
        return "trees"
    return "trees" if _asks_for_parse(model.module) else ""


def _asks_for_parse(module: str) -> bool:
    """Read off its source, so that settings are known before JAX is imported."""
    path, _, name = module.rpartition(":")
    with contextlib.suppress(SyntaxError, ValueError):  # Running it will name the fault.
        code = files.read_bytes(path, "model.module") if path else b""
        classes = (n for n in ast.walk(ast.parse(code)) if isinstance(n, ast.ClassDef))
        methods = (node for kind in classes if kind.name == name for node in kind.body)
        for call in (m for m in methods if isinstance(m, ast.FunctionDef) and m.name == "__call__"):
            return "parse" in (one.arg for one in (*call.args.args, *call.args.kwonlyargs))
    return False


def unused_keys(config: ConfigDict) -> Iterator[str]:
    """Those that the model has no use for."""
    model = config.model
    is_tree, has_encoder = model.cell == "tree_gru", model.name == "seq2seq"
    says_in_turn = model.cell in RECURRENT or (is_tree and model.tree_parts == "encoder")
    if not is_tree:
        yield from ("model.trees", "model.tree_parts")
    if model.attention != "location":
        yield "model.attention_slots"
    if not (has_encoder and (is_tree or model.cell in RECURRENT)):
        yield "model.dropout_on"
    if not (has_encoder and says_in_turn):
        yield from ("model.decoder_relu", "train.teacher_forcing")


def check(config: ConfigDict) -> None:
    """Raises `InputError` for settings that contradict each other."""
    model, view, needed = config.model, config.data.view, needed_view(config)
    # A sweep over the model may keep the rest of a recipe, if that is harmless to the other models.
    for key in checks.changed(config, unused_keys(config)):
        if model.cell not in (*RECURRENT, "tree_gru") or model.name == "lm" or "tree" in key:
            raise InputError(f"{key} has no effect with this model. Drop it, or see docs/mccoy.md.")
    if view != needed and (needed or view in views.OF_BLANKS):
        raise InputError(f"data.view={view} does not suit this model, which chooses it. Drop it.")
    if view in views.OF_BLANKS and model.cell != "transformer":
        raise InputError(f"model.objective={view} needs a Transformer. Drop model.cell.")
    if model.cell == "tree_gru" and model.layers > 1:
        raise InputError("a tree GRU has one layer. Give model.layers=1.")
    for key in checks.changed(config, ["data.view", "train.batches"]):
        checks.refuse(config, ["data.fresh"], key)
    if config.train.batches == "equal_length" and config.train.examples_per_row > 1:
        raise InputError("batches of equal length are not packed. Drop train.examples_per_row.")
