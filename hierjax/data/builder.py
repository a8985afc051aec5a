"""A TFDS builder for any source of pairs: array_record files, no TensorFlow, no network."""

import contextlib
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds
from absl import logging

from hierjax.data.corpus import Corpus, Examples
from hierjax.data.pairs import SPLITS
from hierjax.data.vocab import Vocab
from hierjax.storage import paths

# TFDS spends about 0.1 ms on a record, so one record an example would take half a minute.
_EXAMPLES_PER_RECORD = 2_000
_WRITTEN_LAST = "dataset_info.json"


class HierjaxPairs(tfds.core.GeneratorBasedBuilder):
    """Pairs of token sequences, packed end to end. The metadata holds the vocabulary."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, key: str, make: Callable[[], Corpus], data_dir: Path) -> None:
        self._make = make
        # Not NO_GCE_CHECK, which would also hide a cloud machine's credentials from our buckets.
        tfds.core.utils.gcs_utils._is_gcs_disabled = True
        self._config = tfds.core.BuilderConfig(name=key)
        super().__init__(data_dir=data_dir, config=self._config, file_format="array_record")

    def get_builder_config(self, name: str, version: object = None) -> tfds.core.BuilderConfig:
        """Configs are made on demand, and TFDS would warn of each as unknown."""
        return self._config

    def _info(self) -> tfds.core.DatasetInfo:
        def ids(*shape: int | None) -> tfds.features.Tensor:
            return tfds.features.Tensor(shape=shape, dtype=np.int32, encoding="bytes")

        return tfds.core.DatasetInfo(
            builder=self,
            description="Examples as start, source, target, end; and the two lengths of each.",
            features=tfds.features.FeaturesDict({"tokens": ids(None), "lengths": ids(None, 2)}),
            metadata=tfds.core.MetadataDict(),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: object) -> dict[str, Any]:
        corpus = self._make()
        self.info.metadata.update(
            words=corpus.vocab.words,
            splits=list(corpus.splits),
            rivals=list(corpus.rivals),
            labels=corpus.labels,
            fingerprint=corpus.fingerprint,
        )
        parts = (*corpus.splits.values(), *corpus.rivals.values())
        return dict(zip(self._names(), map(self._generate_examples, parts), strict=True))

    def _names(self) -> list[str]:
        """Other splits and the rivals go by number, as TFDS refuses some names that users give."""
        metadata = self.info.metadata
        names = [*metadata["splits"], *[None] * len(metadata["rivals"])]
        return [name if name in SPLITS else f"part{n}" for n, name in enumerate(names)]

    def _generate_examples(self, examples: Examples) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
        for start in range(0, len(examples), _EXAMPLES_PER_RECORD):
            part = examples.part(start, start + _EXAMPLES_PER_RECORD)
            yield start, {"tokens": part.tokens, "lengths": part.lengths}

    def corpus(self) -> Corpus:
        """Reads the prepared dataset whole, and checks it against its fingerprint."""
        metadata = self.info.metadata
        names = iter(self._names())

        def read() -> Examples:
            records = self.as_data_source(split=next(names))
            return Examples.join([Examples(**records[i]) for i in range(len(records))])

        splits, rivals = ({name: read() for name in metadata[key]} for key in ("splits", "rivals"))
        corpus = Corpus(Vocab(metadata["words"]), splits, rivals, labels=metadata["labels"])
        if corpus.fingerprint != metadata["fingerprint"]:
            raise ValueError("its content does not match its fingerprint")
        return corpus


def prepare(key: str, make: Callable[[], Corpus], data_dir: Path) -> Corpus:
    """The corpus cached under `key`, a digest of all that `make` depends on. Made on first use.

    It needs no lock. TFDS works in a private folder, and the cache's files are only ever replaced,
    each all at once, with what any other process would put there too.
    """
    folder = _folder(data_dir, key)
    corpus = None
    if (folder / _WRITTEN_LAST).is_file():
        try:
            corpus = _read(key, make, data_dir)
        except Exception as error:  # Damage shows as many kinds of error, and costs only time.
            logging.warning("The cached dataset %s is damaged (%s); remaking it.", folder, error)
    if corpus is None:
        corpus = make()  # Outside TFDS, which would rewrite the messages of input errors.
        try:
            corpus = _write(key, corpus, data_dir)
        except Exception as error:  # TFDS and ArrayRecord report a full disk in several ways.
            logging.warning(
                "Cannot cache the dataset in %s, so going on without: %s. If a disk is full, make "
                "room, or set HIERJAX_CACHE and TMPDIR to other folders.",
                data_dir,
                str(error).strip().partition("\n")[0],
            )
    paths.remove_partial_files(folder)
    return corpus


def _folder(data_dir: Path, key: str) -> Path:
    return data_dir / HierjaxPairs.name / key / str(HierjaxPairs.VERSION)


def _read(key: str, make: Callable[[], Corpus], data_dir: Path) -> Corpus:
    if not paths.is_remote(data_dir):
        return HierjaxPairs(key, make, data_dir).corpus()
    with paths.scratch_folder() as scratch:
        paths.copy_tree(_folder(data_dir, key), _folder(scratch, key))
        return _read(key, make, scratch)


def _write(key: str, corpus: Corpus, data_dir: Path) -> Corpus:
    """Caches `corpus`, and returns it as later runs will read it."""
    tfds.disable_progress_bar()
    with paths.scratch_folder() as scratch:
        with contextlib.redirect_stdout(io.StringIO()):  # Standard output is for results.
            HierjaxPairs(key, lambda: corpus, scratch).download_and_prepare(
                download_config=tfds.download.DownloadConfig(try_download_gcs=False)
            )
        stored = _read(key, lambda: corpus, scratch)
        folder = _folder(data_dir, key)
        folder.mkdir(parents=True, exist_ok=True)
        made = sorted(paths.files(_folder(scratch, key)), key=lambda p: p.name == _WRITTEN_LAST)
        # A process that finds the cache whole clears away partial files, perhaps one of ours.
        with contextlib.suppress(FileNotFoundError):
            for path in made:
                paths.write_atomically(folder / path.name, path.read_bytes())
    return stored
