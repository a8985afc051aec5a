"""Writes what a command makes, and never over other data unless asked."""

from collections.abc import Mapping
from pathlib import Path

from hierjax.errors import InputError
from hierjax.storage import paths


def write(contents: Mapping[Path, bytes], force: bool) -> None:
    """Writes files of one folder, or none of them if one is in the way."""
    paths.make_folder(next(iter(contents)).parent, "Give another --out.")
    for path, content in contents.items():
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Give another --out.")
        if path.exists() and not force and not _holds(path, content):
            raise InputError(f"{path} holds other data. Give another --out, or add --force.")
    for path, content in contents.items():
        paths.write_atomically(path, content)


def _holds(path: Path, content: bytes) -> bool:
    is_alike = paths.is_remote(path) or path.stat().st_size == len(content)
    return is_alike and path.read_bytes() == content
