import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow_datasets as tfds

import hierjax
from hierjax import config
from hierjax.data import builder
from hierjax.data.corpus import Corpus
from hierjax.data.pairs import Pair
from hierjax.sequences import datasets
from hierjax.storage import paths


@pytest.fixture(scope="module")
def corpus():
    """Several records long, with a word that is spelt like a special token."""
    train = [Pair(f"w{i % 97} <end> . go", "x " * (i % 5) + "é") for i in range(4500)]
    return Corpus.encode({"train": train, "dev": train[:3]})


@pytest.fixture(params=["local", "remote"])
def cache(request, tmp_path, bucket):
    return paths.parse(tmp_path if request.param == "local" else bucket) / "cache"


def never():
    raise AssertionError("the dataset was made again")


def test_a_prepared_dataset_comes_back_whole_from_the_cache(cache, corpus):
    builder.prepare("key", lambda: corpus, cache)
    cached = builder.prepare("key", never, cache)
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
def test_a_damaged_cache_is_made_again(cache, corpus, pattern):
    builder.prepare("key", lambda: corpus, cache)
    (path,) = cache.glob(f"*/key/*/{pattern}")
    path.write_bytes(path.read_bytes()[:100])
    assert builder.prepare("key", lambda: corpus, cache).fingerprint == corpus.fingerprint
    assert builder.prepare("key", never, cache).fingerprint == corpus.fingerprint


def test_files_are_cached_by_content_not_by_name(tmp_path):
    def key(name, content):
        (tmp_path / name).write_text(content)
        changes = {"data.name": "files", "data.files.train": tmp_path / name}
        return datasets.recipe(config.load("lm_form", changes).points[""].data).key

    assert key("a", "x . go\ty\n") == key("b", "x . go\ty\n") != key("b", "x . go\tz\n")


WORKER = """
import json, os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        address = arguments[1] if event == "socket.connect" else arguments
        used.add("http://%s:%s" % address[:2])
        assert used == {os.environ["STORAGE_EMULATOR_HOST"]}
    if event == "os.rename" and dies_at and dies_at in str(arguments[1]):
        os.kill(os.getpid(), 9)
used, dies_at = set(), None
sys.addaudithook(watch)
from hierjax.storage import paths
from hierjax.data import builder, corpus, pairs
def make():
    print(json.dumps("making"), flush=True)
    input()
    return corpus.Corpus.encode({"train": [pairs.Pair("a . go", "a")]})
for line in sys.stdin:
    cache, dies_at = json.loads(line)
    fingerprint = builder.prepare("key", make, paths.parse(cache)).fingerprint
    others = {"tensorflow", "NO_GCE_CHECK"} & {*sys.modules, *os.environ}
    print(json.dumps([fingerprint, sorted(used | others)]), flush=True)
"""
SMALL = Corpus.encode({"train": [Pair("a . go", "a")]})


@pytest.fixture
def workers(tmp_path, monkeypatch):
    """Two processes that prepare `SMALL` on request. Their temporary folder is ours too."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    environment = {**os.environ, "TMPDIR": str(tmp_path / "tmp")}
    environment.pop("NO_GCE_CHECK", None)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        command = [sys.executable, "-c", WORKER]
        yield [
            stack.enter_context(subprocess.Popen(command, env=environment, **pipes)) for _ in "12"
        ]


def start(worker, cache, dies_at=None):
    """Returns once the worker has found nothing to use in the cache, and waits to go on."""
    print(json.dumps([str(cache), dies_at]), file=worker.stdin, flush=True)
    assert json.loads(worker.stdout.readline()) == "making"


def race(workers, cache):
    """What the workers have used beside files."""
    for worker in workers:
        start(worker, cache)
    for worker in workers:
        print(file=worker.stdin, flush=True)
    first, second = (json.loads(worker.stdout.readline()) for worker in workers)
    assert first == second
    assert first[0] == builder.prepare("key", never, cache).fingerprint == SMALL.fingerprint
    return first[1]


def names(folder):
    return [path.relative_to(folder) for path in paths.files(folder)]


def test_processes_that_race_or_are_killed(workers, tmp_path, bucket, cloud):
    """One test, because a process takes seconds to import TFDS."""
    builder.prepare("key", lambda: SMALL, tmp_path / "alone")
    for cache, used in [(tmp_path / "cache", []), (paths.parse(bucket), [cloud.url])]:
        assert race(workers, cache) == used  # Neither TensorFlow nor any other host.
        (metadata,) = cache.glob("*/key/*/metadata.json")
        metadata.write_bytes(b"{")
        assert race(workers, cache) == used
        assert names(cache) == names(tmp_path / "alone")

    # One dies where TFDS would leave its `incomplete.*` folder, the other in filling the cache.
    cache = tmp_path / "killed"
    for worker, moment in zip(workers, ["key/1.0.0", "killed/"], strict=True):
        start(worker, cache, moment)
        worker.communicate("\n")
        assert worker.returncode == -signal.SIGKILL
        assert [*tmp_path.rglob("incomplete.*"), *cache.rglob("*.partial")]
    assert builder.prepare("key", lambda: SMALL, cache).fingerprint == SMALL.fingerprint
    assert names(cache) == names(tmp_path / "alone")
    assert not list(tmp_path.rglob("incomplete.*"))


def test_a_cache_that_was_left_at_any_file_is_made_again(cache, monkeypatch, caplog):
    write, written = paths.write_atomically, []

    def write_one_more(path, content):
        write(path, content)
        if path not in written:
            written.append(path)
            raise KeyboardInterrupt

    monkeypatch.setattr(paths, "write_atomically", write_one_more)
    found = None
    while found is None:
        with contextlib.suppress(KeyboardInterrupt):
            found = builder.prepare("key", lambda: SMALL, cache)
    assert found.fingerprint == SMALL.fingerprint
    assert sorted(written) == paths.files(cache)
    assert "damaged" not in caplog.text


def test_all_who_prepare_a_dataset_write_the_same_bytes(tmp_path, corpus):
    """So a reader is safe while its files are replaced."""
    for name in "12":
        builder.prepare("key", lambda: corpus, tmp_path / name)
    first, second = ([p.read_bytes() for p in paths.files(tmp_path / name)] for name in "12")
    assert first == second


def test_the_key_follows_every_source_file_of_the_package(tmp_path, monkeypatch):
    copy = shutil.copytree(Path(hierjax.__file__).parent, tmp_path / "hierjax")
    data = config.load("lm_form").points[""].data
    keys = [datasets.recipe(data).key]
    monkeypatch.setattr(datasets, "_PACKAGE", copy)
    assert datasets.recipe(data).key == keys[0]
    for name in ("studies/questions/examples", "grammar/pcfg", "data/readers/text", "data/mixes"):
        path = copy / f"{name}.py"
        path.write_bytes(path.read_bytes() + b"# An edit.\n")
        keys.append(datasets.recipe(data).key)
    assert len(set(keys)) == len(keys)
