"""From what the user typed to a path, and where caches live."""

import os
import posixpath
import re
from pathlib import Path
from typing import cast

from hierjax.errors import InputError
from hierjax.storage.paths.buckets import BucketPath
from hierjax.storage.paths.writing import make_folder

_CACHE_REMEDY = "Set HIERJAX_CACHE to another folder."


def parse(text: str | os.PathLike[str]) -> Path:
    """A local path, or for `gs://BUCKET/...` an object with the same methods."""
    if isinstance(text, BucketPath):
        return cast(Path, text)
    if not isinstance(text, (str, os.PathLike)):
        raise InputError(f"a {type(text).__name__} stands where a path should. Give one path.")
    text = os.fspath(text)
    if match := re.fullmatch(r"gs://([a-z0-9][a-z0-9._-]*)(?:/+(.*))?", text):
        key = posixpath.normpath(f"/{match[2] or ''}")
        return cast(Path, BucketPath(match[1]) / key.lstrip("/"))
    if text.startswith("gs:/"):
        raise InputError(f"{text} names no bucket. Write gs://BUCKET/FOLDER, BUCKET in lower case.")
    if match := re.match(r"([A-Za-z][A-Za-z0-9+.-]+):/", text):
        raise InputError(f"{text}: {match[1]}:// is not supported. Give a local path, or gs://.")
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise InputError(f"{text}: there is no such home folder. Give the full path.") from None


def is_remote(path: Path) -> bool:
    """Whether `path` is in a bucket, where only this package's functions and its methods work."""
    return isinstance(path, BucketPath)


def cache_dir(name: str) -> Path:
    """A folder, made if need be, for things that can be made again. It may be remote."""
    folder = _chosen_cache() / name
    make_folder(folder, _CACHE_REMEDY)
    return folder


def local_cache_dir(name: str) -> Path:
    """As `cache_dir`, but the default one if that is remote."""
    if not is_remote(_chosen_cache()):
        return cache_dir(name)
    folder = _default_cache() / name
    make_folder(folder, "Set XDG_CACHE_HOME to another folder.")
    return folder


def _chosen_cache() -> Path:
    chosen = os.environ.get("HIERJAX_CACHE")
    return parse(chosen).absolute() if chosen else _default_cache()


def _default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute() / "hierjax"
