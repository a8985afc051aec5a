"""A text experiment that is small enough for tests, and a GPT-2 that is."""

import json
from pathlib import Path

import numpy as np
import safetensors.numpy
from tokenizers.implementations import ByteLevelBPETokenizer

from tests import tiny

EXAMPLES = Path(__file__).parents[2] / "examples/text"
LINES = (EXAMPLES / "speech.txt").read_text().splitlines()
SETTINGS = {key: value for key, value in tiny.SETTINGS.items() if not key.startswith("data.")} | {
    "data.files.train": EXAMPLES / "speech.txt",
    "data.dev_size": 20,
    "data.choices.determiners": f"{EXAMPLES}/determiners.txt,group=2,best=2",
    "data.choices.agreement": EXAMPLES / "agreement.jsonl",
}


def command(workdir, changes=None):
    flags = [f"--config.{key}={value}" for key, value in (SETTINGS | (changes or {})).items()]
    return ["train", "--config=lm_text", f"--workdir={workdir}", *flags]


def write_gpt2(folder, width=16, layers=2, positions=64):
    """Random weights in Hugging Face's format, with three rows that no token has."""
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(LINES, 330, show_progress=False)
    tokenizer.add_special_tokens(["<|endoftext|>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    end = tokenizer.token_to_id("<|endoftext|>")
    config = {"model_type": "gpt2", "n_embd": width, "n_layer": layers, "n_head": 2}
    config |= {"n_positions": positions, "vocab_size": end + 4}
    (folder / "config.json").write_text(
        json.dumps(config | {"bos_token_id": end, "eos_token_id": end})
    )

    shapes = {"wte.weight": (end + 4, width), "wpe.weight": (positions, width)}
    parts = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for name, (ins, outs) in ((f"h.{n}.{k}", v) for n in range(layers) for k, v in parts.items()):
        shapes |= {f"{name}.weight": (ins * width, outs * width), f"{name}.bias": (outs * width,)}
    for name in ("ln_f", *(f"h.{n}.ln_{k}" for n in range(layers) for k in (1, 2))):
        shapes |= {f"{name}.weight": (width,), f"{name}.bias": (width,)}
    rng = np.random.default_rng(0)
    tensors = {f"transformer.{k}": rng.normal(0, 0.5, v).astype("f4") for k, v in shapes.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder
