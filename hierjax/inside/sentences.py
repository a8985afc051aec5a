"""The sentences that the analyses read, with their trees and auxiliaries."""

import dataclasses
import functools
import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hierjax.data.corpus import Examples
from hierjax.data.pairs import Pair
from hierjax.data.vocab import Vocab
from hierjax.errors import InputError
from hierjax.grammar.skeletons import recognize
from hierjax.grammar.trees import Tree
from hierjax.sequences.run import SequenceRun
from hierjax.studies.questions import examples, syntax
from hierjax.studies.questions.conditions import DATASETS

FITTED = 300
"""Sentences of each of three kinds to which probes are fitted."""

_MOST_AUXILIARIES = 3


@dataclasses.dataclass(frozen=True)
class Sentences:
    """Declaratives that are to be made into questions. A place counts words from 0."""

    trees: Sequence[Tree]
    vocab: Vocab
    marker: str

    @functools.cached_property
    def words(self) -> list[list[str]]:
        """Of each sentence, with its full stop."""
        return [tree.words() for tree in self.trees]

    @functools.cached_property
    def examples(self) -> Examples:
        """Sources without targets."""
        pairs = (Pair(" ".join([*words, self.marker]), "") for words in self.words)
        return Examples.encode(pairs, self.vocab)

    @functools.cached_property
    def auxiliaries(self) -> np.ndarray:
        """Sentences by three: the places of the auxiliaries, and then -1."""
        places = ([tree.place(path) for path in syntax.auxiliaries(tree)] for tree in self.trees)
        return np.array([[*row, *[-1] * (_MOST_AUXILIARIES - len(row))] for row in places])

    @functools.cached_property
    def main(self) -> np.ndarray:
        """Which of each sentence's `auxiliaries` is the main one."""
        return np.array([syntax.auxiliaries(t).index(syntax.main_auxiliary(t)) for t in self.trees])

    @property
    def rivals(self) -> np.ndarray:
        """Sentences by two: the places of the main auxiliary, and of the first."""
        choices_N2 = np.stack([self.main, np.zeros_like(self.main)], axis=1)
        return np.take_along_axis(self.auxiliaries, choices_N2, axis=1)

    def ids(self, places_NK: np.ndarray) -> np.ndarray:
        """The words at those places."""
        return self.examples.tokens[self.examples.offsets[:-1, None] + 1 + places_NK]


class Material(NamedTuple):
    """`held_out` is from the run's `gen`, and shares no sentence with `fitted`."""

    held_out: Sentences
    fitted: Sentences


def gather(run: SequenceRun, size: int) -> Material:
    """Up to `size` sentences to measure on, and others for probes."""
    found = list(itertools.islice(_generalization_set(run), size))
    if not found:
        raise InputError(
            f"{run.path} has no gen questions of the built-in grammar, whose trees the analyses "
            "need. A run on files must have finished. For other data, use hierjax.load and its "
            "hidden_states and attention."
        )
    trees, marker = [tree for tree, _ in found], found[0][1]
    fitted = _others(run.vocab, {tuple(tree.words()) for tree in trees})
    return Material(*(Sentences(part, run.vocab, marker) for part in (trees, fitted)))


def _generalization_set(run: SequenceRun) -> Iterator[tuple[Tree, str]]:
    data = run.config.data
    if data.name in DATASETS:  # The generator begins with `gen`, so the run need not have ended.
        sizes = examples.Sizes(gen=data.gen_size)
        made = examples.sentences(sizes, data.seed, DATASETS[data.name].language)
        yield from ((tree, marker) for _, marker, tree in itertools.islice(made, data.gen_size))
        return
    for record in run.folder.predictions("gen"):
        *words, marker = record["source"].split()
        if tree := recognize(syntax.ANY_DATASET, words):
            main, first = (rule(tree).words()[0] for rule in syntax.RULES)
            if record["target"].split()[0] == main != first:
                yield tree, marker


def _others(vocab: Vocab, held_out: set[tuple[str, ...]]) -> list[Tree]:
    """With a relative clause on the subject, on the object, or on both.

    So neither "the second auxiliary" nor "the last" picks out the main one.
    """
    known = {
        label: [word for word in words if word in vocab.words]
        for label, words in syntax.EVERY_WORD.items()
    }
    vocabulary = {label: words for label, words in known.items() if words}
    if lacking := [label for label in syntax.SINGULAR if label not in vocabulary]:
        raise InputError(f"the run knows no word of the class {lacking[0]}. Train on more data.")
    if "Aux:pl" not in vocabulary:
        vocabulary.pop("N:pl", None)
    rng, clause, none = random.Random("probes"), syntax.RC_KINDS, syntax.NO_RC
    trees: list[Tree] = []
    for on_subject, on_object in ((clause, none), (clause, clause), (none, clause)):
        grammar = syntax.grammar(vocabulary, on_subject, on_object)
        wanted = (*none, None) if on_object == none else clause  # None is for no object.
        drawn = (grammar.sample(rng) for _ in range(100 * FITTED))
        usable = (
            tree
            for tree in drawn
            if syntax.shape(tree)[1] in wanted and tuple(tree.words()) not in held_out
        )
        trees += itertools.islice(usable, FITTED)
    return trees
