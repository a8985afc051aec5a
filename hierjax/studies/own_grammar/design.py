"""The user's files and rules, as given and as read."""

import dataclasses
from collections.abc import Callable, Iterator

from hierjax.data.readers import text
from hierjax.errors import InputError
from hierjax.grammar import patterns
from hierjax.grammar.bounded import Sampler
from hierjax.grammar.lexicon import Lexicon, read_lexicon
from hierjax.grammar.reader import GrammarFile, read_grammar
from hierjax.grammar.rule_syntax import located
from hierjax.grammar.trees import Tree
from hierjax.studies.own_grammar import own_rules

MAX_BYTES = 10 << 20


@dataclasses.dataclass(frozen=True)
class Design:
    """The keys under `data.grammar`, with each file's content and its name for messages."""

    grammar: bytes
    grammar_name: str
    lexicon: bytes = b""
    lexicon_name: str = ""
    depth: int = 12
    front: str = ""
    withhold: str = ""
    rules: bytes = b""
    rules_name: str = ""
    brackets: bool = False
    """Whether pairs are written with their trees."""


@dataclasses.dataclass(frozen=True)
class Language:
    """A design, read and checked. What the design leaves out is empty or None."""

    file: GrammarFile
    sampler: Sampler
    lexicon: Lexicon | None
    front: frozenset[str]
    withhold: Callable[[Tree], bool] | None
    rules: own_rules.Rules | None = None

    @property
    def marker(self) -> str:
        """Of the transformation, if there is one."""
        return self.rules.marker if self.rules else "QUEST" if self.front else ""


def read(design: Design) -> Language:
    """Raises `InputError` for any fault that shows without drawing a sentence."""
    if not design.grammar and not design.grammar_name:
        raise InputError("data.name=grammar needs a grammar. Add --config.data.grammar.file=FILE.")
    file = read_grammar(_lines(design.grammar, design.grammar_name, "file"), design.grammar_name)
    sampler = Sampler(file, design.depth, "data.grammar.depth")
    lexicon = None
    if design.lexicon or design.lexicon_name:
        lines = _lines(design.lexicon, design.lexicon_name, "lexicon")
        lexicon = read_lexicon(lines, design.lexicon_name, file)

    categories, withhold = file.grammar.expansions.keys(), None
    with located(f"data.grammar.front={design.front[:80]!r}"):
        names = text.normalize(design.front).replace(",", " ").split()
        front = frozenset(label for name in names for label in patterns.matching(name, categories))
    if rule := text.normalize(design.withhold).strip():
        with located(f"data.grammar.withhold={design.withhold[:80]!r}"):
            withhold = patterns.tree_pattern(rule, categories | file.grammar.words)
    if front and design.rules_name:
        raise InputError("data.grammar.rules takes the place of data.grammar.front. Drop one.")
    rules = own_rules.read(design.rules, design.rules_name) if design.rules_name else None
    return Language(file, sampler, lexicon, front, withhold, rules)


def _lines(data: bytes, name: str, key: str) -> Iterator[tuple[int, str]]:
    if len(data) > MAX_BYTES:
        raise InputError(f"data.grammar.{key}: {name} is over {MAX_BYTES >> 20} MB. Shorten it.")
    return text.lines(data, name)
