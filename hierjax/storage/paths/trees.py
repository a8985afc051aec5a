"""Lists, copies and removes whole folders, each of them local or remote."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from hierjax.storage.paths import gcs
from hierjax.storage.paths.buckets import BucketPath
from hierjax.storage.paths.scratch import scratch_folder
from hierjax.storage.paths.writing import replacing, sync_folder


def children(folder: Path) -> list[Path]:
    """The files and folders in `folder`, sorted. There are none if it is absent."""
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def files(folder: Path) -> list[Path]:
    """All files below `folder`, sorted. There are none if it is absent."""
    if isinstance(folder, BucketPath):
        names = gcs.names(folder.bucket, folder.prefix)
        return sorted(folder / name for name in names if name and not name.endswith("/"))
    return sorted(path for path in folder.rglob("*") if path.is_file())


def copy_tree(source: Path, target: Path, link: bool = False) -> None:
    """Copies the files below `source`, in order and each all at once, over any in `target`.

    `link` is for files that are never edited: they are hard-linked where the disk allows.
    """
    found = files(source)
    if not found and not source.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(source))
    _make_lasting(target)
    for path in found:
        copy = target / path.relative_to(source)
        _make_lasting(copy.parent)
        _copy_file(path, copy, link)


def remove_tree(path: Path) -> None:
    """Removes a folder or a file, if it is there."""
    if isinstance(path, BucketPath):
        for name in list(gcs.names(path.bucket, path.prefix)):
            with contextlib.suppress(FileNotFoundError):
                gcs.delete(path.bucket, path.prefix + name)
        if path.is_file():
            path.unlink(missing_ok=True)
    elif path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def local_copy(folder: Path) -> Iterator[Path]:
    """For libraries that read from disks: `folder` if it is local, or else a download of it."""
    if not isinstance(folder, BucketPath):
        yield folder
        return
    with scratch_folder() as scratch:
        if folder.is_dir():
            copy_tree(folder, scratch / folder.name)
        yield scratch / folder.name


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """For libraries that write to disks: `folder` if it is local, or else one to be uploaded.

    Neither is created here. The upload follows success alone, and goes a file at a time.
    """
    if not isinstance(folder, BucketPath):
        yield folder
        return
    with scratch_folder() as scratch:
        yield scratch / folder.name
        copy_tree(scratch / folder.name, folder)


def _make_lasting(folder: Path) -> None:
    if not isinstance(folder, BucketPath) and not folder.is_dir():
        _make_lasting(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def _copy_file(source: Path, target: Path, link: bool) -> None:
    if isinstance(target, BucketPath):
        if isinstance(source, BucketPath):
            gcs.copy(source.bucket, source.key, target.bucket, target.key)
        else:
            gcs.upload(source, target.bucket, target.key)
        return
    with replacing(target) as partial:
        if isinstance(source, BucketPath):
            gcs.download(source.bucket, source.key, partial)
        elif not (link and _linked(source, partial)):
            shutil.copyfile(source, partial)


def _linked(source: Path, target: Path) -> bool:
    try:
        os.link(source, target)
    except OSError:
        return False
    return True
