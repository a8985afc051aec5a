"""Sentences into token ids, with Hugging Face's `tokenizers`."""

from __future__ import annotations

import functools
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from hierjax.data.corpus import Examples
from hierjax.data.vocab import END, PAD, START, Vocab
from hierjax.errors import InputError

UNKNOWN = "<unk>"

_MARK = r"""[.,;:!?"()\[\]{}…“”„«»¿¡]"""
_EDGE_PUNCTUATION = rf"(?<!\w){_MARK}|{_MARK}(?!\w)"  # So "3.5" stays whole, as "isn't" does.
_SPACES = ("Ġ", "▁")  # How byte-level and SentencePiece vocabularies spell a word's first space.
_LINES_AT_ONCE = 20_000  # The library's result takes about 100 bytes a token.


class Tokens:
    """A tokenizer, with its ids moved up to make room for padding, start and end.

    `end` is a token of its own that stands for our end token. `spare` rows follow its last id.
    """

    def __init__(self, tokenizer: Tokenizer, end: str = "", spare: int = 0) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self._end = tokenizer, end
        names = {number: name for name, number in tokenizer.get_vocab().items()}
        theirs = [names.get(n, f"<unused {n}>") for n in range(max(names) + 1 + spare)]
        self._spare = spare
        self.vocab = Vocab([name for name in theirs if name != end])
        is_word = np.array([name != end for name in theirs])
        self.ours = np.where(is_word, END + np.cumsum(is_word), END).astype(np.int32)
        """Our id for each of the tokenizer's."""
        self._model = model = json.loads(tokenizer.to_str())["model"]
        unknown = model.get("unk_id", tokenizer.token_to_id(model.get("unk_token") or ""))
        self.unknown = -1 if unknown is None else int(self.ours[unknown])
        """The id of the unknown token, or -1."""

    @classmethod
    def stored(cls, vocabulary: Mapping[str, Any]) -> Tokens:
        """From what `to_store` gave; or for a run of sentence pairs, from its words."""
        if "tokenizer" in vocabulary:
            tokenizer = Tokenizer.from_str(json.dumps(vocabulary["tokenizer"]))
            return cls(tokenizer, vocabulary.get("end", ""), vocabulary.get("spare", 0))
        # Such a model reads an unknown word as padding. No word can be spelt as this one is.
        names = {word: n for n, word in enumerate([*vocabulary["words"], "< >"])}
        tokenizer = Tokenizer(models.WordLevel(names, "< >"))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        tokens = cls(tokenizer, end="< >")
        tokens.ours[-1] = tokens.unknown = PAD
        return tokens

    def to_store(self) -> dict[str, Any]:
        """For a run's vocabulary."""
        own = {"words": list(self.vocab.words), "tokenizer": json.loads(self.tokenizer.to_str())}
        return own | ({"end": self._end, "spare": self._spare} if self._end else {})

    @property
    def has_pieces(self) -> bool:
        """Whether it cuts words up."""
        return self._model["type"] != "WordLevel"

    @functools.cached_property
    def begins_word(self) -> np.ndarray:
        """For each id, whether a word ends before it: it begins with a space, or is the end."""
        found = np.array([token.startswith(_SPACES) for token in self.vocab.tokens])
        found[END] = True
        return found

    def encode(self, texts: Sequence[str]) -> Examples:
        """Each sentence as a target with no source."""
        parts = []
        for batch in _batches(texts):
            ids = [
                one.ids for one in self.tokenizer.encode_batch_fast(batch, add_special_tokens=False)
            ]
            lengths = np.array([(0, len(one)) for one in ids], np.int32)
            ends = np.cumsum(lengths[:, 1] + 2)
            tokens = np.full(ends[-1], -1, np.int32)
            tokens[ends - 1], tokens[ends - lengths[:, 1] - 2] = END, START
            tokens[tokens < 0] = self.ours[list(itertools.chain.from_iterable(ids))]
            parts.append(Examples(tokens, lengths))
        return Examples.join(parts)

    def words_of(self, texts: Sequence[str]) -> Iterator[np.ndarray]:
        """For each sentence, the number of the word that each token is part of."""
        for batch in _batches(texts):
            found = self.tokenizer.encode_batch(batch, add_special_tokens=False)
            for sentence, encoding in zip(batch, found, strict=True):
                ends = np.cumsum([len(word) + 1 for word in sentence.split(" ")]) - 1
                starts = [start for start, _ in encoding.offsets]
                yield np.searchsorted(ends[:-1], starts, side="right")

    def decode(self, ids: Sequence[int]) -> str:
        """The text of our ids, up to the first end token."""
        kept = itertools.takewhile(lambda index: index != END, ids)
        names = [self.vocab.tokens[index] for index in kept]
        decoder = self.tokenizer.decoder
        return (decoder.decode(names) if decoder else " ".join(names)).strip()

    def with_words(self, words: Sequence[str]) -> Tokens:
        """A word-level tokenizer, with those of `words` that it lacks after its own."""
        content = json.loads(self.tokenizer.to_str())
        vocab = content["model"]["vocab"]
        new = [word for word in words if word not in vocab]
        vocab |= {word: number for number, word in enumerate(new, len(self.ours))}
        return Tokens(Tokenizer.from_str(json.dumps(content)))


def train(texts: Sequence[str], kind: str, size: int, min_count: int, lowercase: bool) -> Tokens:
    """A vocabulary of `words`, or of `bpe` pieces of bytes, with at most `size` entries."""
    steps = [
        pre_tokenizers.WhitespaceSplit(),
        pre_tokenizers.Split(Regex(_EDGE_PUNCTUATION), "isolated"),
    ]
    trainer: trainers.Trainer
    options: dict[str, Any] = {"min_frequency": min_count, "show_progress": False}
    if kind == "words":
        tokenizer = Tokenizer(models.WordLevel(unk_token=UNKNOWN))
        trainer = trainers.WordLevelTrainer(vocab_size=size - 1, **options)
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.decoder = decoders.ByteLevel()
        steps.append(pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False))
        trainer = trainers.BpeTrainer(
            vocab_size=size, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options
        )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    if lowercase:
        tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.train_from_iterator(texts, trainer)
    # The trainer would give the unknown token two ids, in a text that has it.
    if kind == "words":
        vocab = tokenizer.get_vocab()
        tokenizer.model = models.WordLevel(
            vocab | {UNKNOWN: vocab.get(UNKNOWN, len(vocab))}, UNKNOWN
        )
    return Tokens(tokenizer)


def parse(content: bytes, name: str) -> Tokenizer:
    """The tokenizer in a `tokenizer.json`."""
    try:
        tokenizer = Tokenizer.from_buffer(content.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise InputError(f"{name} is not a tokenizer.json ({error}). Give one.") from None
    settings = json.loads(tokenizer.to_str())
    model = settings["model"]
    reads_bytes = model.get("byte_fallback") or "ByteLevel" in json.dumps(settings["pre_tokenizer"])
    has_unknown = model.get("unk_id") is not None or model.get("unk_token") in tokenizer.get_vocab()
    if not (reads_bytes or has_unknown) or model.get("dropout") or not tokenizer.get_vocab():
        raise InputError(
            f"{name} would lose characters that it lacks, or cuts words at random. Give a "
            "tokenizer with an unknown token or with bytes, and without dropout."
        )
    return tokenizer


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    for start in range(0, len(texts), _LINES_AT_ONCE):
        yield list(texts[start : start + _LINES_AT_ONCE])
