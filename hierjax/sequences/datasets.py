"""From the `data` section of a config to its corpus, which is cached."""

import dataclasses
import functools
import hashlib
import inspect
import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from absl import logging
from ml_collections import ConfigDict

from hierjax.config import settings
from hierjax.data import audit, brackets, mixes
from hierjax.data.corpus import Corpus, Examples
from hierjax.data.pairs import MEANING_MARKER, Pair, Splits
from hierjax.data.vocab import END, PAD, START
from hierjax.errors import InputError
from hierjax.sequences import views
from hierjax.sequences.traits import sequence_study
from hierjax.storage import paths

_ONE_AT_A_TIME = threading.RLock()  # Points that train side by side ask from their own threads.

MAX_VOCABULARY = 50_000

_PACKAGE = Path(__file__).parents[1]


@dataclasses.dataclass(frozen=True)
class Recipe:
    """How to make a dataset, and a key that changes whenever the result could."""

    key: str
    make: Callable[[], Splits]

    def corpus(self) -> Corpus:
        """The dataset, from the cache if it is there."""
        from hierjax.data import builder  # Slow to import, and bad input should fail before that.

        with _ONE_AT_A_TIME:
            return builder.prepare(self.key, self._encode, paths.cache_dir("datasets"))

    def _encode(self) -> Corpus:
        logging.info("Preparing the dataset %s. It is cached for later runs.", self.key)
        corpus = Corpus.encode(self.make())
        if len(corpus.vocab.words) > MAX_VOCABULARY:
            raise InputError(
                f"the data has {len(corpus.vocab.words):,} different words, and the limit is "
                f"{MAX_VOCABULARY:,}. Replace the rare ones with a placeholder."
            )
        return corpus


def recipe(data: ConfigDict) -> Recipe:
    """Checks the settings, and that any files can be read, without making the dataset."""
    source, mix = sequence_study(data.name).source(data), _mix(data)
    key = _key(data.name, [source.inputs, data.seed, dataclasses.asdict(mix), data.view])

    def make() -> Splits:
        splits = mixes.apply(source.make(data.seed), mix, data.seed)
        return views.apply(splits, data.view, sequence_study(data.name).bracket)

    return Recipe(key, make)


def _mix(data: ConfigDict) -> mixes.Mix:
    mix = settings.read_as(mixes.Mix, data)
    mix.weight_of()
    return mix


def _own_train(data: ConfigDict, key: str, corpus: Corpus, seed: int) -> Examples:
    """A seed's own training split: drawn afresh, without any sentence that `corpus` holds out."""

    def make() -> Splits:
        held_out = {
            corpus.vocab.decode(part.pair(index)[0][:-1])
            for name, part in corpus.splits.items()
            if name != "train"
            for index in range(len(part))
        }
        # At worst every held-out sentence comes up again, so there are that many to spare.
        changes = {"train_size": data.train_size + len(held_out), "dev_size": 1, "test_size": 1}
        changes |= {"gen_size": 1 + 2 * data.disambiguating, "gen_two_rc_size": 1}
        own_seed = (data.seed + 1) * 2**32 + seed
        splits = (
            sequence_study(data.name).source(ConfigDict(data.to_dict() | changes)).make(own_seed)
        )
        train, gen = (_without(splits[split], held_out) for split in ("train", "gen"))
        starts = [n for n, pair in enumerate(train) if pair.marker != MEANING_MARKER]
        train = train[: [*starts, len(train)][min(data.train_size, len(starts))]]
        return {"train": mixes.apply({"train": train, "gen": gen}, _mix(data), own_seed)["train"]}

    own = Recipe(f"{key}_seed{seed}", make).corpus()
    if unknown := set(own.vocab.words) - set(corpus.vocab.words):
        raise InputError(
            f"with data.fresh, seed {seed} has words that the shared data lacks, such as "
            f"{min(unknown)!r}. Raise data.train_size."
        )
    ids = np.array([PAD, START, END, *corpus.vocab.encode(" ".join(own.vocab.words))], np.int32)
    return Examples(ids[own.splits["train"].tokens], own.splits["train"].lengths)


def _without(pairs: list[Pair], sentences: set[str]) -> list[Pair]:
    """Drops those sentences' pairs, each with the meaning that follows it."""
    kept, is_fresh = [], True
    for pair in pairs:
        is_fresh = is_fresh if pair.marker == MEANING_MARKER else pair.sentence not in sentences
        if is_fresh:
            kept.append(pair)
    return kept


def plan(data: ConfigDict, kept: dict[str, Any], audits: bool) -> Callable[[], Corpus]:
    """Checks the settings and files now, and returns what makes the corpus, once for `kept`."""
    how = recipe(data)

    def make() -> Corpus:
        with _ONE_AT_A_TIME:
            if how.key not in kept:
                corpus = how.corpus()
                kept[how.key] = brackets.with_trees(corpus) if data.view == "trees" else corpus
                if audits:
                    _warn(data, kept[how.key])
        corpus = kept[how.key]
        if not sequence_study(data.name).has_lexicon:
            corpus = dataclasses.replace(corpus, model_words=corpus.with_splits(["train"]).words())
        if data.view in views.OF_BLANKS:
            words = [views.BLANK, *(corpus.model_words or corpus.vocab.words)]
            corpus = dataclasses.replace(corpus, model_words=list(dict.fromkeys(words)))
        if data.fresh:
            own_train = functools.partial(_own_train, data, how.key, corpus)
            return dataclasses.replace(corpus, own_train=own_train)
        return corpus

    return make


def plan_export(data: ConfigDict, audits: bool) -> Callable[[], Splits]:
    """As `plan`, with the same warnings, but for the pairs as text."""
    how = recipe(data)

    def make() -> Splits:
        splits = how.make()
        if audits:
            _warn(data, Corpus.encode(splits))
        return splits

    return make


def _warn(data: ConfigDict, corpus: Corpus) -> None:
    for finding in [*audit.findings(corpus), *sequence_study(data.name).doubts(data, corpus)]:
        logging.warning("%s", finding)


def _key(name: str, inputs: object) -> str:
    """It covers the package's code and the study's own file, so no cache goes stale."""
    digest = hashlib.sha256(json.dumps(inputs).encode())
    own_file = Path(
        inspect.getfile(sequence_study(name).source)
    )  # A notebook's cell has a name, but no such file.
    for path in filter(Path.is_file, [*sorted(_PACKAGE.rglob("*.py")), own_file]):
        digest.update(path.read_bytes())
    return f"{name}_{digest.hexdigest()[:16]}"
