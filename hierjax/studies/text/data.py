"""The sentences and choices of one config, and the vocabulary that is made from them."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from absl import logging
from ml_collections import ConfigDict

from hierjax.config import checks, settings
from hierjax.data import tokenizing
from hierjax.data.readers import files, sentences
from hierjax.data.readers.sentences import Choices, Sentences
from hierjax.data.tokenizing import Tokens
from hierjax.errors import InputError
from hierjax.studies.text import dyck

_MOST_HELD_OUT = 0.1
_OPTION = re.compile(r"(.*),\s*(group|best)\s*=\s*(-?[0-9]{1,9})\s*", re.DOTALL)


@dataclasses.dataclass(frozen=True)
class TextData:
    """It is known by its text, so a run resumes whatever a later tokenizer would make of it."""

    texts: Mapping[str, Sentences]
    suites: Mapping[str, Choices]
    own_tokens: Callable[[], Tokens]
    """Trains the tokenizer, or reads the user's."""
    vocabulary: Mapping[str, Any] | None = None
    """That of a run which has begun, or which begins from another."""

    @functools.cached_property
    def fingerprint(self) -> str:
        """A digest of every sentence, in order."""
        return self.digest(None)

    def digest(self, splits: Collection[str] | None) -> str:
        """Of those splits, or of all."""
        parts: dict[str, Any] = {name: part.texts for name, part in self.texts.items()}
        parts |= {name: (s.group, s.best, s.members.texts) for name, s in self.suites.items()}
        wanted = {name: part for name, part in parts.items() if splits is None or name in splits}
        return hashlib.sha256(json.dumps(wanted, sort_keys=True).encode()).hexdigest()

    @functools.cached_property
    def tokens(self) -> Tokens:
        """The model's."""
        return Tokens.stored(self.vocabulary) if self.vocabulary else self.own_tokens()

    def after(self, origin: Mapping[str, Any], keeps_words: bool) -> TextData:
        """With the vocabulary of a run that begins from one with the vocabulary `origin`."""
        theirs = Tokens.stored(origin)
        if keeps_words and theirs.has_pieces:
            logging.info("The tokenizer is that of train.init_from.")
            tokens = theirs
        elif (tokens := self.own_tokens()).has_pieces:
            raise InputError(
                "new pieces of words have no vectors in train.init_from. Use data.tokenizer=words, "
                "or begin from a model of pieces with train.init_words=all."
            )
        elif keeps_words:
            tokens = tokens.with_words(theirs.vocab.words)
        return dataclasses.replace(self, vocabulary=tokens.to_store())


def plan(data: ConfigDict, kept: dict[str, Any]) -> Callable[[], TextData]:
    """What reads the files, once for all the points in `kept` that have the same."""
    key = f"text {data}"
    if data.name == "text" and not data.files.train:
        raise InputError("lm_text needs a text. Give one with --config.data.files.train=FILE.")

    def make() -> TextData:
        if key not in kept:
            suites = {name: _suite(name, spec) for name, spec in data.choices.items() if spec}
            texts = dyck.splits(data) if data.name == "dyck" else _texts(data)
            tokens = functools.cache(_tokenizer(data, texts["train"]))
            kept[key] = TextData(texts, dict(sorted(suites.items())), tokens)
        return kept[key]

    return make


def _texts(data: ConfigDict) -> dict[str, Sentences]:
    for key in checks.changed(settings.build({"data": data}), ["data.train_size"]):
        logging.warning("%s has no effect on text: all its lines are used.", key)
    texts = {}
    for split, path in sorted(data.files.items()):
        if path:
            found = sentences.read(path, f"data.files.{split}")
            if isinstance(found, Choices):
                raise InputError(f"{path} holds minimal pairs. Give it as data.choices.NAME.")
            texts[split] = found
    if "dev" not in texts:
        train, count = texts["train"], len(texts["train"].texts)
        if count < 2:
            raise InputError(f"{train.name} has one line. Put one sentence on each line.")
        held = max(1, min(data.dev_size, int(count * _MOST_HELD_OUT)))
        order = np.random.RandomState(data.seed % 2**32).permutation(count)
        texts["dev"], texts["train"] = (
            train.some(np.sort(part).tolist()) for part in np.split(order, [held])
        )
    return {"train": texts.pop("train"), "dev": texts.pop("dev"), **texts}


def split_choices(spec: str) -> tuple[str, dict[str, int]]:
    """The path and the options in `FILE,group=N,best=K`."""
    options = {}
    while found := _OPTION.fullmatch(spec):
        spec, options[found[2]] = found[1], int(found[3])
    return spec, options


def _suite(name: str, spec: str) -> Choices:
    path, options = split_choices(spec)
    found = sentences.read(path, f"data.choices.{name}")
    how = f"data.choices.{name}=FILE,group=2,best=2"
    if isinstance(found, Choices):
        how = "group and best"
    return sentences.grouped(found, options.get("group"), options.get("best"), how)


def _tokenizer(data: ConfigDict, train: Sentences) -> Callable[[], Tokens]:
    if data.tokenizer not in ("words", "bpe"):
        key = "data.tokenizer is not words or bpe, so it is a path"
        tokenizer = tokenizing.parse(files.read_bytes(data.tokenizer, key), data.tokenizer)
        return lambda: Tokens(tokenizer)
    options = data.tokenizer, data.vocab_size, data.min_count, data.lowercase
    return functools.partial(tokenizing.train, train.texts, *options)
