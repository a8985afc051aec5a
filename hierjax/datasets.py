"""From the `data` section of a config to its data: a cached corpus, or simulations."""

import dataclasses
import functools
import hashlib
import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from absl import logging
from ml_collections import ConfigDict

from hierjax import paths, sources
from hierjax.data import audit, mixes
from hierjax.data.corpus import Corpus, Examples
from hierjax.data.pairs import MEANING_MARKER, Pair, Splits
from hierjax.data.readers import vectors
from hierjax.data.vocab import END, PAD, START
from hierjax.errors import InputError
from hierjax.studies.ordinals import sampling
from hierjax.studies.ordinals.conditions import CONDITIONS, Design
from hierjax.studies.ordinals.encoding import Encoding, principal_components
from hierjax.studies.ordinals.simulations import Simulations
from hierjax.studies.ordinals.trials import WORDS

Data: TypeAlias = Corpus | Simulations

_ONE_AT_A_TIME = threading.RLock()  # Points that train side by side ask from their own threads.

MAX_VOCABULARY = 50_000
VECTORS_REMEDY = (
    "Add --config.data.vectors=FILE, with GoogleNews-vectors-negative300.bin.gz from "
    "https://code.google.com/archive/p/word2vec/ or embeddings.csv from "
    "https://github.com/CasCoopmans/second_blue_ball."
)

# The code that decides what a dataset holds. It is part of the key, so no cache goes stale.
_GENERATORS = ("grammar/*.py", "studies/**/*.py", "data/**/*.py", "sources.py", "datasets.py")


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
    source, mix = sources.find(data), _mix(data)
    key = _key(data.name, [source.inputs, data.seed, dataclasses.asdict(mix)])
    return Recipe(key, lambda: mixes.apply(source.make(data.seed), mix, data.seed))


def _mix(data: ConfigDict) -> mixes.Mix:
    mix = mixes.Mix(**{field.name: data[field.name] for field in dataclasses.fields(mixes.Mix)})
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
        splits = sources.find(ConfigDict(data.to_dict() | changes)).make(own_seed)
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
        kept += [pair] * is_fresh
    return kept


class Loader:
    """Loads the data of several configs, and what they have in common once."""

    def __init__(self) -> None:
        self._corpora: dict[str, Corpus] = {}
        self._vectors = functools.cache(lambda path: vectors.read(path, WORDS))

    def plan(self, data: ConfigDict) -> Callable[[], Data]:
        """Checks the settings and files now, and returns what makes the data."""
        if data.name in CONDITIONS:
            made = self._simulations(data)
            return lambda: made
        how = recipe(data)
        return functools.partial(self._corpus, data, how)

    def _corpus(self, data: ConfigDict, how: Recipe) -> Corpus:
        with _ONE_AT_A_TIME:
            if how.key not in self._corpora:
                self._corpora[how.key] = how.corpus()
                for finding in (
                    audit.findings(self._corpora[how.key]) if data.name == "files" else ()
                ):
                    logging.warning("%s", finding)
        corpus = self._corpora[how.key]
        if data.fresh:
            own_train = functools.partial(_own_train, data, how.key, corpus)
            return dataclasses.replace(corpus, own_train=own_train)
        return corpus

    def _simulations(self, data: ConfigDict) -> Simulations:
        cell = design(data)
        if data.inputs == "onehot":
            return Simulations(cell, Encoding.one_hot(cell.has_red))
        if lacks_vectors(data):
            raise InputError(f"data.inputs={data.inputs} needs word vectors. {VECTORS_REMEDY}")
        full: np.ndarray = self._vectors(data.vectors)
        inputs = full if data.inputs == "full" else principal_components(full)
        return Simulations(cell, Encoding(WORDS, inputs))


def design(data: ConfigDict) -> Design:
    """A cell of the ordinals study, checked."""
    cell = Design(**{field.name: data[field.name] for field in dataclasses.fields(Design)})
    sampling.check(cell)
    return cell


def load(data: ConfigDict) -> Data:
    """The data of one config."""
    return Loader().plan(data)()


def lacks_vectors(data: ConfigDict) -> bool:
    """Whether the settings ask for word vectors, and name no file."""
    return data.inputs != "onehot" and not data.vectors


def _key(name: str, inputs: object) -> str:
    digest = hashlib.sha256(json.dumps(inputs).encode())
    for pattern in _GENERATORS:
        for path in sorted(Path(__file__).parent.glob(pattern)):
            digest.update(path.read_bytes())
    return f"{name}_{digest.hexdigest()[:16]}"
