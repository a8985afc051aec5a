"""Writes single files so that neither a crash nor a full disk leaves one half done."""

import contextlib
import os
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from hierjax.errors import InputError
from hierjax.storage.paths.buckets import BucketPath


def make_folder(folder: Path, remedy: str) -> None:
    """Makes sure that `folder` exists and can be written to. It never creates a bucket."""
    try:
        if isinstance(folder, BucketPath):
            probe = _partial(folder / "probe")
            probe.write_bytes(b"")
            probe.unlink(missing_ok=True)
        else:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}. {remedy}") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replaces the file's content all at once."""
    if isinstance(path, BucketPath):
        path.write_bytes(_encoded(content))
        return
    with replacing(path) as partial:
        partial.write_bytes(_encoded(content))


def append(path: Path, content: str | bytes) -> None:
    """Adds to a file, and returns once that is on disk. In a bucket, it rewrites the file."""
    if isinstance(path, BucketPath):
        earlier = b""
        with contextlib.suppress(FileNotFoundError):
            earlier = path.read_bytes()
        path.write_bytes(earlier + _encoded(content))
        return
    path.touch()
    size = path.stat().st_size
    try:
        with _naming(path), path.open("ab") as file:
            file.write(_encoded(content))
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        with contextlib.suppress(OSError):
            os.truncate(path, size)
        raise
    if not size:
        sync_folder(path.parent)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the name of a local file to make, which then takes the place of `path`."""
    partial = _partial(path)
    try:
        with _naming(path):
            yield partial
            _sync(partial)
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def remove_partial_files(folder: Path) -> None:
    """Clears up after writers that were killed. One that is writing here now would fail."""
    for path in list(folder.glob(".*.partial")):
        path.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Makes the names in a local folder last through a power cut, where the file system can."""
    with contextlib.suppress(OSError):
        _sync(folder)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The error of a full disk names no file, and the user needs to know which disk it is."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{uuid.uuid4().hex}.partial")


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
