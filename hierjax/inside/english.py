"""Sentences of the built-in grammar, which also supplies fresh ones for the probes."""

import itertools
import random
from collections.abc import Iterator, Sequence

from hierjax.data.vocab import Vocab
from hierjax.errors import InputError
from hierjax.grammar.skeletons import recognize
from hierjax.grammar.trees import Tree
from hierjax.inside.sentences import FITTED, Bracketing, Material, Sentence, Sentences
from hierjax.sequences.run import SequenceRun
from hierjax.studies.questions import annotations, examples, syntax
from hierjax.studies.questions.conditions import DATASETS


def generated(run: SequenceRun, size: int) -> Material:
    """For a built-in dataset. The generator begins with `gen`, so the run need not have ended."""
    data = run.config.data
    sizes = examples.Sizes(gen=data.gen_size)
    made = examples.sentences(sizes, data.seed, DATASETS[data.name].language)
    found = list(itertools.islice(made, min(size, data.gen_size)))
    return material([tree for _, _, tree in found], run.vocab, found[0][1], "gen")


def recognized(sentences: Sequence[Sentence]) -> Iterator[Tree]:
    """The trees of those that the grammar has, with the same main auxiliary."""
    for one in sentences:
        tree = recognize(syntax.ANY_DATASET, list(one.words))
        if tree and tree.place(syntax.main_auxiliary(tree)) == one.auxiliaries[one.main]:
            yield tree


def material(trees: Sequence[Tree], vocab: Vocab, marker: str, split: str) -> Material:
    """To measure on `trees`."""
    fitted = _others(vocab, {tuple(tree.words()) for tree in trees})
    return Material(sentences(trees, vocab, marker), sentences(fitted, vocab, marker), split)


def sentences(trees: Sequence[Tree], vocab: Vocab, marker: str) -> Sentences:
    """With their auxiliaries and constituents."""
    items = []
    for tree in trees:
        paths = syntax.auxiliaries(tree)
        places, main = list(map(tree.place, paths)), paths.index(syntax.main_auxiliary(tree))
        items.append(Sentence(tree.words(), places, main, bracketing(tree)))
    return Sentences(items, vocab, marker)


def bracketing(tree: Tree) -> Bracketing:
    """That of the `parse` task."""
    found, opened, place = set(), [], 0
    for token in annotations.parse(tree.children[0]):
        if token == "[":
            opened.append(place)
        elif token == "]":
            found.add((opened.pop(), place))
        else:
            place += 1
    return Bracketing(place, found)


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
