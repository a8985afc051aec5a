"""Draws sentences that have not come before, and gives up when they run out."""

import functools
import random
from collections.abc import Callable, Iterator

from hierjax.errors import InputError
from hierjax.grammar.trees import Tree
from hierjax.studies.own_grammar import fronting
from hierjax.studies.own_grammar.design import Language

_WINDOW = 10_000
_DRAWS_PER_SENTENCE = 50


class Sentence:
    """A tree, and what the design makes of it. Most draws are asked for little of that."""

    def __init__(self, tree: Tree, language: Language) -> None:
        self.tree = tree
        self.text = " ".join(tree.words())
        self._language = language

    @functools.cached_property
    def question(self) -> fronting.Question | None:
        """The outputs of the transformation, or None if it does not apply."""
        if not self._language.rules:
            return fronting.question(self.tree, self._language.front)
        if not (outputs := self._language.rules.outputs(self.tree)):
            return None
        target, rival = (" ".join(tree.words()) for tree in outputs)
        return fronting.Question(target, "" if rival == target else rival)

    def bracketed(self, output: str) -> str:
        """The sentence, or an output of the transformation, with its tree if that is known."""
        language = self._language
        if language.rules:
            trees = list(language.rules.outputs(self.tree) or ())
        else:
            trees = fronting.trees(self.tree, language.front)
        found = (
            tree for tree in (self.tree, *trees) if tree.label and tree.words() == output.split()
        )
        return next((" ".join(_brackets(tree)) for tree in found), output)

    def transforms(self) -> bool:
        """Whether it can be in the task from which sentences are withheld."""
        return not self._language.marker or self.question is not None

    def is_withheld(self) -> bool:
        """Whether its question, or without fronting the sentence itself, belongs in `gen`."""
        if self._language.withhold:
            return self._language.withhold(self.tree) and self.transforms()
        return bool(self.question and self.question.rival)

    def is_kept(self) -> bool:
        """Whether it can be in that task, and is not withheld."""
        return self.transforms() and not self.is_withheld()


def _brackets(node: Tree) -> list[str]:
    words = [word for child in node.children for word in _brackets(child)] or [node.label]
    return ["[", *words, "]"] if len(node.children) > 1 else words


def draws(language: Language, rng: random.Random) -> Iterator[Sentence | None]:
    """Sentences without end, with repeats. None stands for one without words."""
    while True:
        tree = language.sampler.sample(rng)
        yield Sentence(tree, language) if tree else None


def fresh(
    source: Iterator[Sentence | None],
    accept: Callable[[Sentence], bool],
    wanted: int,
    seen: set[str],
    complaint: Callable[[int, int], str],
) -> Iterator[Sentence]:
    """`wanted` sentences that are not in `seen`. `complaint` takes those found, and the draws."""
    allowed = _DRAWS_PER_SENTENCE * wanted + 10 * _WINDOW
    found = earlier = drawn = 0
    while found < wanted:
        sentence = next(source)
        drawn += 1
        if sentence and sentence.text not in seen and accept(sentence):
            seen.add(sentence.text)
            found += 1
            yield sentence
        if drawn % _WINDOW == 0:
            # New sentences only get rarer, so the latest rate is the best to be hoped for.
            if (wanted - found) * _WINDOW > (found - earlier) * (allowed - drawn):
                raise InputError(complaint(found, drawn))
            earlier = found
