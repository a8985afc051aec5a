"""GPT-2 models in Hugging Face's format, from its hub or from a folder. It needs no PyTorch."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absl import logging

from hierjax.errors import InputError

if TYPE_CHECKING:
    from hierjax.data.tokenizing import Tokens

PREFIX = "hf:"

# The hub forwards these names of its first years, but its mirrors do not.
_OWNERS = {"distilgpt2": "distilbert"} | {
    f"gpt2{size}": "openai-community" for size in ("", "-medium", "-large", "-xl")
}
_AS_IN_GPT2 = {
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "add_cross_attention": False,
    "tie_word_embeddings": True,
}
_END = "<|endoftext|>"
_REMEDY = "Give a GPT-2 model, such as hf:distilgpt2."


def is_named(name: str) -> bool:
    """Whether `name` is `hf:NAME`, or a folder of such a model."""
    return name.startswith(PREFIX) or (bool(name) and Path(name, "model.safetensors").is_file())


class Pretrained:
    """One model. Each of its files is fetched when first needed, unless it is in the cache."""

    def __init__(self, name: str) -> None:
        self.name, self._place = name, name.removeprefix(PREFIX)
        path = self._needed("config.json")
        try:
            self._config = config = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"{path} is not a model's config. {_REMEDY}") from None
        if config.get("model_type") != "gpt2":
            kind = config.get("model_type", "unknown")
            raise InputError(f"{name} has the architecture {kind}, not gpt2. {_REMEDY}")
        for key, usual in _AS_IN_GPT2.items():
            if config.get(key, usual) != usual:
                raise InputError(f"{name} has {key}={config[key]}, unlike GPT-2. {_REMEDY}")
        width = config.get("n_embd", 768)
        self.settings = {
            "model.name": "lm",
            "model.cell": "gpt2",
            "model.layers": config.get("n_layer", 12),
            "model.width": width,
            "model.heads": config.get("n_head", 12),
            "model.ff_width": config.get("n_inner") or 4 * width,
            "model.max_length": config.get("n_positions", 1_024),
        }

    @functools.cached_property
    def tokens(self) -> Tokens:
        """Its vocabulary."""
        from tokenizers.implementations import ByteLevelBPETokenizer

        from hierjax.data import tokenizing

        if path := self._file("tokenizer.json"):
            content = path.read_bytes()
        else:
            vocab, merges = (str(self._needed(name)) for name in ("vocab.json", "merges.txt"))
            content = ByteLevelBPETokenizer(vocab, merges).to_str().encode()
        tokenizer = tokenizing.parse(content, f"the tokenizer of {self.name}")
        spare = self._config.get("vocab_size", 50_257) - max(tokenizer.get_vocab().values()) - 1
        end = tokenizer.id_to_token(self._config.get("eos_token_id") or 0)
        end = _END if tokenizer.token_to_id(_END) is not None else end
        if spare < 0 or not end:
            raise InputError(f"{self.name} has a tokenizer that is not its model's. Give its own.")
        return tokenizing.Tokens(tokenizer, end, spare)

    @functools.cached_property
    def params(self) -> Any:
        """Its weights, as `models.gpt2.GPT2` has them."""
        import numpy as np
        import safetensors.numpy

        from hierjax.data.vocab import END
        from hierjax.models import gpt2

        theirs = np.argsort(self.tokens.ours)  # The end token comes first.
        start = self._config.get("bos_token_id")
        start = start if isinstance(start, int) and start < len(theirs) else theirs[0]
        path = self._needed("model.safetensors")
        try:
            tensors = safetensors.numpy.load_file(path)
            tensors = {name.removeprefix("transformer."): x for name, x in tensors.items()}
            if not self._fits(tensors):
                raise KeyError("their sizes differ")
            rows = np.concatenate([[start] * END, theirs])
            return gpt2.from_released(tensors, self.settings["model.layers"], rows)
        except (safetensors.SafetensorError, KeyError, IndexError) as error:
            raise InputError(
                f"{path} does not hold the weights that its config describes ({error}). "
                "Delete it, and download it again."
            ) from None

    def _fits(self, tensors: Mapping[str, Any]) -> bool:
        layers, width, inner, positions = (
            self.settings[f"model.{key}"] for key in ("layers", "width", "ff_width", "max_length")
        )
        found = [tensors[f"{name}.weight"].shape for name in ("wte", "wpe", "h.0.mlp.c_fc")]
        wanted = [(len(self.tokens.ours), width), (positions, width), (width, inner)]
        return found == wanted and f"h.{layers}.ln_1.weight" not in tensors

    def _needed(self, file: str) -> Path:
        if path := self._file(file):
            return path
        raise InputError(f"{self.name} has no {file}. {_REMEDY}")

    def _file(self, file: str) -> Path | None:
        folder = Path(self._place).expanduser()
        if self._place and folder.is_dir():
            return folder / file if (folder / file).is_file() else None

        import huggingface_hub as hub
        from huggingface_hub import errors

        owner = _OWNERS.get(self._place)
        repository = f"{owner}/{self._place}" if owner else self._place
        try:
            if (kept := hub.try_to_load_from_cache(repository, file)) is not None:
                return Path(kept) if isinstance(kept, str) else None  # Known to be absent.
            # Without a network this fails at once, where a download retries for half a minute.
            with contextlib.suppress(errors.RemoteEntryNotFoundError):
                hub.get_hf_file_metadata(hub.hf_hub_url(repository, file))
            logging.info("Downloading %s of %s from Hugging Face.", file, repository)
            return Path(hub.hf_hub_download(repository, file))
        except errors.RemoteEntryNotFoundError:
            return None
        except (errors.HFValidationError, errors.RepositoryNotFoundError):
            cause = "it is neither a folder nor a public model. Check the name"
        except Exception as error:  # Its HTTP library's errors differ between its releases.
            cause = (
                f"the hub gave no answer, or refused ({type(error).__name__}). Check the name and "
                "the network, or download the model elsewhere and give hf:FOLDER"
            )
        raise InputError(f"cannot load {self.name}: {cause}.")
