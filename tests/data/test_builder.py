import subprocess
import sys

import pytest
import tensorflow_datasets as tfds

from hierjax import config, datasets
from hierjax.data import builder
from hierjax.data.corpus import Corpus
from hierjax.data.pairs import Pair


@pytest.fixture(scope="module")
def corpus():
    """Several records long, with a word that is spelt like a special token."""
    train = [Pair(f"w{i % 97} <end> . go", "x " * (i % 5) + "é") for i in range(4500)]
    return Corpus.encode({"train": train, "dev": train[:3]})


def never():
    raise AssertionError("the dataset was made again")


def test_a_prepared_dataset_comes_back_whole_from_the_cache(tmp_path, corpus):
    builder.prepare("key", lambda: corpus, tmp_path)
    cached = builder.prepare("key", never, tmp_path)
    assert cached.fingerprint == corpus.fingerprint
    assert list(map(cached.vocab.decode, cached.splits["train"].pair(4499))) == [
        "w37 <end> . go",
        "x x x x é",
    ]


def test_tfds_opens_it_without_our_builder(tmp_path, corpus):
    builder.prepare("key", lambda: corpus, tmp_path)
    opened = tfds.builder_from_directory(tmp_path / "hierjax_pairs" / "key" / "1.0.0")
    records = opened.as_data_source("train")
    assert sum(len(records[i]["lengths"]) for i in range(len(records))) == 4500


@pytest.mark.parametrize("pattern", ["*train.array_record*", "metadata.json", "dataset_info.json"])
def test_a_damaged_cache_is_made_again(tmp_path, corpus, pattern):
    builder.prepare("key", lambda: corpus, tmp_path)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:100])
    assert builder.prepare("key", lambda: corpus, tmp_path).fingerprint == corpus.fingerprint
    assert builder.prepare("key", never, tmp_path).fingerprint == corpus.fingerprint


def test_files_are_cached_by_content_not_by_name(tmp_path):
    def key(name, content):
        (tmp_path / name).write_text(content)
        changes = {"data.name": "files", "data.files.train": tmp_path / name}
        return datasets.recipe(config.load("lm_form", changes).points[""].data).key

    assert key("a", "x . go\ty\n") == key("b", "x . go\ty\n") != key("b", "x . go\tz\n")


def test_preparing_needs_neither_tensorflow_nor_the_network(tmp_path):
    script = f"""
import pathlib, sys
used = []
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        used.append(arguments)
        raise OSError("no network in tests")
sys.addaudithook(watch)
from hierjax.data import builder, corpus, pairs
made = corpus.Corpus.encode({{"train": [pairs.Pair("a . go", "a")]}})
builder.prepare("key", lambda: made, pathlib.Path({str(tmp_path)!r}))
print(used, "tensorflow" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] False\n"
