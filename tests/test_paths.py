import concurrent.futures
import contextlib
import errno
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from hierjax.errors import InputError
from hierjax.storage import paths
from hierjax.storage.paths import gcs

TREE = {"a/x.json": b"1", "a/deep/y": b"\n\n\0", "a.b/x.json": b"", "b [é]?#+%41 {}/z": b"333"}


@pytest.fixture(params=["local", "remote"])
def root(request, tmp_path, bucket):
    folder = paths.parse(tmp_path if request.param == "local" else bucket) / "root"
    paths.make_folder(folder, "")
    return folder


def fill(folder, tree=TREE):
    for name, content in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        paths.write_atomically(folder / name, content)
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths.files(folder)}


@contextlib.contextmanager
def room_for(size):
    """Writes beyond `size` bytes stop half way, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_parsing():
    assert paths.parse("~/runs") == Path.home() / "runs"
    assert not paths.is_remote(paths.parse("runs/12:30"))
    remote = paths.parse("gs://bucket//a/./c/../b/")
    assert paths.is_remote(remote)
    assert str(remote) == f"{remote}" == "gs://bucket/a/b"
    assert paths.parse(remote) is remote
    assert "/".join(remote.parts) == "gs://bucket/a/b"
    with pytest.raises(TypeError):
        os.fspath(remote)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s3://bucket/a", "s3:// is not supported"),
        (Path("gs://bucket/a"), "gs://BUCKET"),
        ("gs://", "names no bucket"),
        ("gs:///a", "names no bucket"),
        ("~nobody-has-this-name/a", "no such home"),
    ],
)
def test_what_is_not_a_path_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        paths.parse(text)


def test_names(root):
    path = root / "a" / "x.json"
    assert (path.name, path.stem, path.suffix) == ("x.json", "x", ".json")
    assert path.parts[-3:] == ("root", "a", "x.json")
    assert path.parent.parent == root
    assert path.with_name("y") == root / "a/y" != path
    assert {path, path.absolute(), path.resolve(), paths.parse(str(path))} == {path}


def test_looking_and_reading(root):
    fill(root)
    kinds = {"a": (True, False, True), "a/x.json": (True, True, False), "a/x": (False,) * 3}
    for name, expected in kinds.items():
        assert ((root / name).exists(), (root / name).is_file(), (root / name).is_dir()) == expected
    assert root.parent.is_dir()
    for name, content in TREE.items():
        assert (root / name).stat().st_size == len(content)
        with (root / name).open("rb") as file:
            assert file.read() == (root / name).read_bytes() == content
    with (root / "a/deep/y").open(encoding="utf-8") as file:
        assert list(file) == ["\n", "\n", "\0"]
    assert sorted(root.glob("*/x.json")) == [root / "a/x.json", root / "a.b/x.json"]
    assert [path.name for path in (root / "b [é]?#+%41 {}").glob("[x-z]")] == ["z"]


def test_what_is_absent(root):
    gone = fill(root) / "a/x.json"
    gone.unlink()
    gone.unlink(missing_ok=True)
    paths.remove_tree(gone)
    assert paths.files(gone) == paths.children(gone) == list(gone.glob("*")) == []
    for action in (gone.unlink, gone.read_bytes, gone.stat, gone.open):
        with pytest.raises(FileNotFoundError, match=r"a/x\.json"):
            action()
    with pytest.raises(FileNotFoundError):
        paths.copy_tree(gone, root / "copy")


def test_listing_and_removing(root):
    many = {f"many/{number:02}": b"" for number in range(45)}  # Several pages of a listing.
    fill(root, TREE | many)
    assert paths.files(root) == [root / name for name in sorted(map(Path, TREE | many))]
    assert paths.children(root / "a") == [root / "a/deep", root / "a/x.json"]
    assert len(paths.children(root / "many")) == 45
    for name in ("a", "many", "b [é]?#+%41 {}/z"):
        paths.remove_tree(root / name)
    assert contents(root) == {"a.b/x.json": b""}


def test_folders_made_in_the_web_console_are_not_files(bucket):
    root = paths.parse(bucket)
    for key in ("a/", "a/b/"):
        gcs.write(root.bucket, key, b"")
    assert (paths.files(root / "a"), paths.children(root / "a")) == ([], [root / "a/b"])
    paths.remove_tree(root / "a")
    assert not (root / "a").exists()


def test_appending(root):
    paths.append(root / "rows", "é\n")
    paths.append(root / "rows", b"2\n")
    assert contents(root) == {"rows": "é\n2\n".encode()}


def test_threads_that_write_one_file_leave_one_whole_version(root):
    versions = [bytes([number]) * 100_000 for number in range(8)]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(paths.write_atomically, [root / "file"] * 8, versions))
    assert paths.children(root) == [root / "file"]
    assert (root / "file").read_bytes() in versions


@pytest.mark.parametrize("write", [paths.write_atomically, paths.append])
def test_a_full_disk_leaves_the_file_as_it_was(tmp_path, write):
    fill(tmp_path, {"file": b"before"})
    with pytest.raises(OSError) as caught, room_for(2**20):
        write(tmp_path / "file", bytes(2**21))
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(tmp_path / "file"))
    assert contents(tmp_path) == {"file": b"before"}


@pytest.mark.parametrize("to_bucket", [False, True])
def test_copying(root, tmp_path, bucket, to_bucket):
    target = fill(paths.parse(bucket if to_bucket else tmp_path) / "copy", {"a/x.json": b"old"})
    paths.copy_tree(fill(root), target, link=True)
    assert contents(target) == contents(root) == TREE


def test_links_are_made_on_request_and_never_written_through(tmp_path):
    first, second = fill(tmp_path / "1", {"f": b"1"}), fill(tmp_path / "2", {"f": b"2"})
    paths.copy_tree(first, tmp_path / "copy", link=True)
    assert (tmp_path / "copy/f").samefile(first / "f")
    paths.copy_tree(second, tmp_path / "copy")
    assert not (tmp_path / "copy/f").samefile(second / "f")
    assert contents(first) == {"f": b"1"}


def test_staging_and_reading_back(root, monkeypatch):
    monkeypatch.setattr(gcs, "_UPLOAD_CHUNK", 2**21)
    tree = TREE | {"large": random.Random(0).randbytes(6 * 2**20)}
    with paths.staged(root / "saved") as stage:
        assert not stage.exists()
        fill(stage, tree)
    with paths.local_copy(root / "saved") as copy:
        assert not paths.is_remote(copy)
        assert contents(copy) == tree
    assert stage.exists() == copy.exists() == (not paths.is_remote(root))
    with paths.local_copy(root / "absent") as copy:
        assert not copy.exists()


def test_nothing_is_uploaded_after_a_failure(bucket):
    with pytest.raises(ZeroDivisionError), paths.staged(paths.parse(bucket) / "saved") as stage:
        fill(stage)
        raise ZeroDivisionError
    assert not paths.files(paths.parse(bucket))
    assert not stage.exists()


def test_scratch_folders_of_the_dead_are_removed_and_of_the_living_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    script = "import os, hierjax.paths as p\nwith p.scratch_folder(): os.kill(os.getpid(), 9)"
    with paths.scratch_folder() as first:
        subprocess.run([sys.executable, "-c", script], check=False)
        assert len(paths.children(tmp_path)) == 2
        with paths.scratch_folder() as second:
            assert set(paths.children(tmp_path)) == {first, second}
    assert not paths.children(tmp_path)


def test_a_missing_bucket_is_reported_and_not_created(cloud):
    folder = paths.parse("gs://absent/run")
    folder.mkdir(parents=True, exist_ok=True)
    with pytest.raises(InputError, match=r"gs://absent/run: there is no such bucket\. Remedy"):
        paths.make_folder(folder, "Remedy.")
    assert not folder.exists()
    assert not folder.parent.exists()
    assert "absent" not in cloud.buckets


@pytest.mark.parametrize(("status", "message"), [(401, "log in"), (403, "log in"), (400, "400")])
def test_a_failing_bucket_is_never_taken_for_an_empty_one(cloud, bucket, status, message, caplog):
    root = fill(paths.parse(bucket))
    cloud.failing[root.bucket] = status
    with pytest.raises(InputError, match=f"{message}.*Remedy"):
        paths.make_folder(root / "run", "Remedy.")
    path = root / "a/x.json"
    for action in (path.exists, path.is_file, path.is_dir, path.open, lambda: paths.files(root)):
        with pytest.raises(OSError, match=message):
            action()
    assert not caplog.records


def test_compiled_programs_stay_local_when_the_cache_is_remote(tmp_path, bucket, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HIERJAX_CACHE", f"{bucket}/cache")
    assert str(paths.cache_dir("datasets")) == f"{bucket}/cache/datasets"
    assert paths.local_cache_dir("compiled") == tmp_path / "hierjax/compiled"
    monkeypatch.setenv("HIERJAX_CACHE", str(tmp_path / "own"))
    assert paths.local_cache_dir("compiled") == tmp_path / "own/compiled"


def test_another_process_is_seen_at_once_and_talks_to_the_mock_alone(cloud, bucket):
    script = f"""
import sys
from hierjax.storage import paths
path = paths.parse("{bucket}/new")
print("fsspec" in sys.modules)
hosts = set()
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        hosts.add(address := arguments[1] if event == "socket.connect" else arguments[:2])
        assert address == ("127.0.0.1", {cloud.server_port})
sys.addaudithook(watch)
paths.write_atomically(path, "1")
print(len(hosts))
"""
    root = paths.parse(bucket)
    assert paths.children(root) == []
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n1\n"
    assert paths.children(root) == [root / "new"]
