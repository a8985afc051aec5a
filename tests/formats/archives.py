"""What releases have written. Never remake an archive: add one for a new format."""

import tarfile
from pathlib import Path

HERE = Path(__file__).parent


def read(name):
    with tarfile.open(HERE / f"{name}.tar.xz") as archive:
        return {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}


def unpack(name, folder):
    for path, content in read(name).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
