"""Tab-separated files in McCoy's format: `source . MARKER<TAB>target`, one pair a line."""

from collections.abc import Iterable
from pathlib import Path

from hierjax.data import text
from hierjax.data.pairs import Pair
from hierjax.errors import InputError

MAX_BYTES = 500 * 2**20

_HEADERS = (("source", "target"), ("input", "output"), ("src", "tgt"))
_FORM = "Write each line as: source words, task marker, one tab, target words."


def read_bytes(path: str, key: str) -> bytes:
    """The content of the file that the config's `key` names."""
    try:
        file = Path(path).expanduser()
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{key}: {path} is over {MAX_BYTES >> 20} MB. Give a part of it.")
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"{key}: cannot read {path}: {error.strerror}. Check the path.") from None


def parse(data: bytes, name: str) -> list[Pair]:
    """The pairs in a file's content. Only blank lines and a header are passed over."""
    pairs: list[Pair] = []
    for number, line in text.lines(data, name):
        cells = [_unquote(cell.strip()) for cell in line.strip().split("\t")]
        if not pairs and tuple(cell.lower() for cell in cells) in _HEADERS:
            continue
        try:
            pairs.append(_pair(cells))
        except InputError as error:
            raise InputError(f"{name}, line {number}: {error}") from None
    if not pairs:
        raise InputError(f"{name} holds no examples. {_FORM}")
    return pairs


def _unquote(cell: str) -> str:
    """Undoes a spreadsheet's quoting. A quotation mark that is a word of its own stays."""
    inner = cell[1:-1]
    if len(cell) > 2 and cell[0] == cell[-1] == '"' and inner == inner.strip():
        return cell if '"' in inner.replace('""', "") else inner.replace('""', '"')
    return cell


def _pair(cells: list[str]) -> Pair:
    if len(cells) != 2:
        found = "no tab between two texts" if len(cells) == 1 else f"{len(cells)} columns"
        raise InputError(f"found {found}. {_FORM}")
    source, target = map(text.words, cells)
    if len(source) < 2:
        raise InputError(f"the source {cells[0]!r} is not a sentence and a marker. {_FORM}")
    if source[-1] in (".", "?"):
        raise InputError(f"the source ends in {source[-1]!r}, not in a task marker. {_FORM}")
    return Pair(" ".join(source), " ".join(target))


def serialize(pairs: Iterable[Pair]) -> bytes:
    """The content of a file that holds `pairs`."""
    return "".join(f"{source}\t{target}\n" for source, target in pairs).encode()
