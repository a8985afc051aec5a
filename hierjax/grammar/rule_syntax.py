"""The rules in a grammar file, in McCoy's `.gr` notation or in NLTK's."""

import contextlib
import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hierjax.errors import InputError

Line = tuple[int, str]
"""A line's number, and its text."""

_ARROW = re.compile(r"\s*([^\s#]+?)\s*(?:->|→)")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# A row as a spreadsheet saves it. A comma before a digit is a decimal comma, and a bad weight.
_ROW = re.compile(r'"[^"]*"([\t;,])|[\d.]+(;|,(?!\d))')
_COMMENT = re.compile(r"#(?!(N/A|[A-Z/0]+[!?])[\t;,])")  # But not a spreadsheet's #REF!.
_CATEGORY = re.compile(r"[\w/][\w/^<>-]*")
_TAGS = re.compile(r"%\s*tags\s([^#]*)")
_START = re.compile(r"%\s*start\s+(\S+)(\s+#.*)?")
_TITLE = re.compile(r"Grammar with \d+ productions \(start state = (\S+)\)")  # As NLTK prints.
_FEATURE = re.compile(r".*=|\s*[-+][^\W\d]")
# Word processors curl quotation marks. A curled apostrophe has been straightened by now.
_NLTK_TOKEN = re.compile(
    r"""\s*(?: ["“„](?P<double>[^"“”]*)["“”] | ['\u2018](?P<single>[^'\s]*(?:'\w+)+|[^']*)'
    | \[(?P<weight>[^\]]*)\] | (?P<bar>\|) | (?P<comment>\#.*)
    | (?P<category>[\w/][\w/^<>-]*) | (?P<other>\S) )""",
    re.VERBOSE,
)
_GR_FORM = "Write a rule as: weight, category, symbols, with tabs or spaces between them."
_NLTK_FORM = "Write a rule as: NP -> Det N [0.6] | 'she' [0.4]"
MAX_LINE = 1_000_000


class Symbol(NamedTuple):
    """A symbol on the right of a rule. `is_word` is None where the notation does not say."""

    name: str
    is_word: bool | None


class Written(NamedTuple):
    """A rule as the file has it."""

    line: int
    left: str
    right: tuple[Symbol, ...]
    weight: float | None


class RuleFile(NamedTuple):
    """The rules, any `%start` line, and whether the weights claim to be probabilities."""

    rules: list[Written]
    start: Line | None
    probabilities: bool
    tags: dict[str, int]
    """The symbols that yield no word, each with the line that says so."""


@contextlib.contextmanager
def located(place: str) -> Iterator[None]:
    """Begins the message of any `InputError` with `place`, such as a file and a line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_rules(lines: Sequence[Line], name: str) -> RuleFile:
    """The rules in either notation. Only NLTK's has an arrow after a line's first word."""
    for number, line in lines:
        if len(line) > MAX_LINE:
            raise InputError(f"{name}, line {number}: over {MAX_LINE:,} characters. Split it.")
    lines = [(n, text) for n, line in lines if (text := line.strip()) and not _COMMENT.match(text)]
    tags = {tag: n for n, line in lines if (m := _TAGS.match(line)) for tag in _tags(m[1])}
    lines = [(number, line) for number, line in lines if not _TAGS.match(line)]
    for number, line in lines:
        if _has_features(line):
            raise InputError(
                f"{name}, line {number}: the rule has features, which hierjax does not read. "
                "Write a category for each value, such as NP_sg and NP_pl."
            )
    # By majority, so that a stray line gets the blame, and not the rest of the file.
    arrows = sum(bool(_ARROW.match(line)) for _, line in lines)
    if arrows > sum(bool(_NUMBER.fullmatch(line.split()[0])) for _, line in lines):
        return RuleFile(*_nltk_file(lines, name), probabilities=True, tags=tags)
    rules = []
    for number, line in lines:
        with located(f"{name}, line {number}"):
            rules.append(_gr_rule(number, line))
    return RuleFile(rules, None, probabilities=False, tags=tags)


def _tags(names: str) -> list[str]:
    return names.replace(",", " ").split()


def _has_features(line: str) -> bool:
    if "[" not in line or not ("->" in line or "→" in line):
        return False
    return any(_FEATURE.match(token["weight"] or "") for token in _NLTK_TOKEN.finditer(line))


def _weight(text: str, form: str) -> float:
    if not _NUMBER.fullmatch(text) or not (float(text) == 0 or 1e-30 <= float(text) <= 1e30):
        raise InputError(
            f"bad weight {text[:40]!r}: a weight is 0, or a number from 1e-30 to 1e30 with a "
            f"point for decimals. {form} Begin a comment with #."
        )
    return float(text)


def _gr_rule(number: int, line: str) -> Written:
    if row := _ROW.match(line):
        with contextlib.suppress(csv.Error):  # The line is then refused for its weight.
            cells = next(csv.reader([line], delimiter=row[1] or row[2]))
            if any(cells[3:]):
                raise InputError(f"the row has more than three cells. {_GR_FORM}")
            line = " ".join(cells).strip() or line
    fields = re.split(r"\s#", line, maxsplit=1)[0].split()
    weight = _weight(fields[0], _GR_FORM)
    if len(fields) < 3:
        raise InputError(f"the rule is incomplete. {_GR_FORM}")
    return Written(number, fields[1], tuple(map(_gr_symbol, fields[2:])), weight)


def _gr_symbol(text: str) -> Symbol:
    if len(text) > 2 and text[0] in '"“„' and text[-1] in '"“”':
        return Symbol(text[1:-1], True)
    if text in ("->", "→", "|") or (len(text) > 1 and '"' in (text[0], text[-1])):
        raise InputError(f"{text!r} has no place in a rule that begins with a weight. {_GR_FORM}")
    return Symbol(text, None)


def _nltk_file(lines: Sequence[Line], name: str) -> tuple[list[Written], Line | None]:
    rules: list[Written] = []
    start = None
    for number, line in _joined(lines):
        with located(f"{name}, line {number}"):
            if directive := _START.fullmatch(line) or _TITLE.fullmatch(line):
                start = number, directive[1]
            else:
                rules += _nltk_rules(number, line)
    return rules, start


def _joined(lines: Sequence[Line]) -> Iterator[Line]:
    """Joins a line to the one before if that ends in a backslash, or it begins with a bar."""
    groups: list[tuple[int, list[str]]] = []
    continues = False
    for number, line in lines:
        if not (continues or (groups and line[0] == "|")):
            groups.append((number, []))
        groups[-1][1].append(line.removesuffix("\\"))
        continues = line.endswith("\\")
    # A line break, unlike a space, ends a comment.
    return ((number, "\n".join(parts).strip()) for number, parts in groups)


def _nltk_rules(number: int, line: str) -> Iterator[Written]:
    head = _ARROW.match(line)
    if not head or not _CATEGORY.fullmatch(head[1]):
        raise InputError(f"expected a category and an arrow. {_NLTK_FORM}. Begin a comment with #.")
    right: list[Symbol] = []
    weight = None
    for token in _NLTK_TOKEN.finditer(line, head.end()):
        kind = token.lastgroup or ""
        text = token[kind]
        if kind == "bar":
            yield Written(number, head[1], tuple(right), weight)
            right, weight = [], None
        elif kind == "comment":
            continue
        elif kind == "other":
            raise InputError(
                f"unexpected {text!r}. Put each word in a pair of quotes, double ones if it has "
                f"an apostrophe. {_NLTK_FORM}"
            )
        elif weight is not None:
            raise InputError(f"{text[:40]!r} follows a weight. Put | between the alternatives.")
        elif kind == "weight":
            weight = _weight(text.strip(), f"{_NLTK_FORM}.")
        elif kind == "category":
            right.append(Symbol(text, False))
        else:
            right += [Symbol(word, True) for word in text.split()]
    yield Written(number, head[1], tuple(right), weight)
