"""Replaces a folder's earlier report with a new one, and keeps every file of the user's."""

import base64
import contextlib
import hashlib
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from absl import logging

from hierjax.storage import paths

_LIST = ".report-files"
"""Each file of the report with its checksum. One that has been edited since is the user's."""

_FIRST_RELEASE_FIGURES = re.compile(
    r"against_[\w.-]+|figure\d+|ordinals_figure\d+(_\d+)?|ordinals_test_accuracy|"
    r"(ordinals_)?train_loss|gen_first_word|gen_diagnostic|(test|dev)_exact_match"
)
_COPYING_SECONDS = 60  # The files of a copied folder are about as old as each other.


def replace(out: Path, draft: Path) -> None:
    """Makes the files in the folder `draft` the report in `out`."""
    new = {path.name: path.read_bytes() for path in paths.children(draft)}
    listed = _read(out / _LIST).decode(errors="replace").splitlines()
    known = set(listed or (_line(path.name, _read(path)) for path in _unlisted_report(out)))
    names = {line.partition("  ")[2] for line in known}
    lines = [_line(name, content) for name, content in new.items()]
    known.update(lines)
    _write_list(out, known)  # Both reports, in case this one is cut short.
    for path in paths.children(out):
        if path.name in new or path.name in names:
            if path.is_file() and _line(path.name, _read(path)) in known:
                if path.name not in new:
                    path.unlink(missing_ok=True)
            elif path.name in new and path.is_file():
                _set_aside(path)
    for name, content in new.items():
        paths.write_atomically(out / name, content)
    _write_list(out, lines)


def _set_aside(path: Path) -> None:
    copies = (path.with_name(f"{path.stem}.yours{n}{path.suffix}") for n in itertools.count(1))
    copy = next(copy for copy in copies if not copy.exists())
    paths.write_atomically(copy, path.read_bytes())
    logging.warning("%s was not as a report left it, so it is kept as %s.", path, copy.name)


def _unlisted_report(out: Path) -> list[Path]:
    """The first release kept no list, but its page shows which tables and figures it wrote."""
    page = _read(out / "report.html")
    if b"<title>hierjax report</title>" not in page:
        return []
    names, present = {"report.html", "summary.csv", "seeds.csv"}, paths.children(out)
    for path in present:
        stem = path.stem
        if path.suffix == ".tex" and f"<summary>{stem.capitalize()}</summary>".encode() in page:
            names |= {path.name, f"{stem}.csv"}
        is_figure = path.suffix == ".png" and _FIRST_RELEASE_FIGURES.fullmatch(stem)
        if is_figure and b'base64,%s"' % base64.b64encode(_read(path)) in page:
            names |= {path.name, f"{stem}.pdf"}
    edited_after = (out / "report.html").stat().st_mtime + _COPYING_SECONDS
    return [path for path in present if path.name in names and path.stat().st_mtime <= edited_after]


def _line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _write_list(out: Path, lines: Iterable[str]) -> None:
    paths.write_atomically(out / _LIST, "".join(f"{line}\n" for line in sorted(lines)))


def _read(path: Path) -> bytes:
    with contextlib.suppress(FileNotFoundError):
        return path.read_bytes()
    return b""
