"""Finds sentences to analyse in any run whose questions front one word."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from absl import logging

from hierjax.data.pairs import IN_DISTRIBUTION
from hierjax.errors import InputError
from hierjax.grammar.trees import Tree
from hierjax.inside import english
from hierjax.inside.sentences import FITTED, Bracketing, Material, Sentence, Sentences
from hierjax.sequences.run import SequenceRun
from hierjax.sequences.traits import sequence_study
from hierjax.studies.questions.conditions import DATASETS

_STOPS = (".", "?", "!")


class _Question(NamedTuple):
    words: list[str]
    marker: str
    place: int
    """Of the word that is fronted."""
    rival: str
    """The first word of the linear output, if there is one."""


def gather(run: SequenceRun, size: int) -> Material:
    """Up to `size` sentences to measure on, and others for probes."""
    if run.config.data.name in DATASETS:
        return english.generated(run, size)
    names = [name for name in run.folder.provenance()["data"]["examples"] if name != "train"]
    questions = {name: list(_questions(run, name)) for name in names}
    everything = list(itertools.chain(*questions.values()))
    auxiliaries = {word for q in everything for word in (q.words[q.place], q.rival)}
    for split in sorted(set(names) - set(IN_DISTRIBUTION), key=lambda name: (name != "gen", name)):
        found = [(_sentence(q, auxiliaries), q.marker) for q in questions[split]]
        if found := [(sentence, marker) for sentence, marker in found if _rules_differ(sentence)]:
            marker = found[0][1]
            contested = [sentence for sentence, own in found if own == marker]
            ambiguous = [
                _sentence(question, auxiliaries)
                for name in IN_DISTRIBUTION
                for question in questions.get(name, ())
                if question.marker == marker
            ]
            return _material(run, contested, ambiguous, (split, marker), size)
    raise InputError(
        f"{run.path} has no held-out questions that front a word other than the first auxiliary, "
        "which the analyses need. A run on your own data must have finished. For other tasks, "
        "use hierjax.load and its hidden_states and attention."
    )


def _material(
    run: SequenceRun,
    contested: Sequence[Sentence],
    ambiguous: Sequence[Sentence],
    origin: tuple[str, str],
    size: int,
) -> Material:
    (split, marker), own_trees = origin, _own_trees(run)
    some = contested[:size]
    if not own_trees and len(trees := list(english.recognized(some))) > len(some) / 2:
        return english.material(trees, run.vocab, marker, split)
    # With no grammar to draw on, the probes are fitted to the rest of the split.
    size = min(size, -(-len(contested) // 2))
    held_out = [_with_tree(one, own_trees.get(tuple(one.words))) for one in contested[:size]]
    taken = {tuple(one.words) for one in held_out}
    kinds = [[s for s in kind if tuple(s.words) not in taken] for kind in (contested, ambiguous)]
    fitted = [*kinds[0][: 2 * FITTED], *kinds[1][:FITTED]] if all(kinds) else []
    return Material(
        Sentences(held_out, run.vocab, marker), Sentences(fitted, run.vocab, marker), split
    )


def _questions(run: SequenceRun, split: str) -> Iterator[_Question]:
    """The items, of known words, whose target is the sentence with one word fronted."""
    known = set(run.vocab.words)
    for record in run.folder.predictions(split):
        *words, marker = record["source"].split()
        target, bare = _without_stop(record["target"].split()), _without_stop(words)
        moved = ([word, *bare[:n], *bare[n + 1 :]] for n, word in enumerate(bare))
        places = [n for n, question in enumerate(moved) if n and question == target]
        if places and known.issuperset([*words, marker]):
            yield _Question(words, marker, places[-1], record.get("linear", "").partition(" ")[0])


def _without_stop(words: list[str]) -> list[str]:
    return words[:-1] if words and words[-1] in _STOPS else words


def _sentence(question: _Question, auxiliaries: set[str]) -> Sentence:
    places = [place for place, word in enumerate(question.words) if word in auxiliaries]
    return Sentence(question.words, places, places.index(question.place))


def _rules_differ(sentence: Sentence) -> bool:
    main, first = (sentence.words[sentence.auxiliaries[n]] for n in (sentence.main, 0))
    return main != first


def _own_trees(run: SequenceRun) -> Mapping[tuple[str, ...], Tree]:
    data = run.config.data
    try:
        return {tuple(tree.words()): tree for tree in sequence_study(data.name).gen_trees(data)}
    except InputError as error:
        logging.warning("There will be no tree projections, since they need the grammar: %s", error)
        return {}


def _with_tree(sentence: Sentence, tree: Tree | None) -> Sentence:
    """Its constituents are the grammar's own nodes."""
    if tree is None:
        return sentence
    length = len(_without_stop(tree.words()))
    spans, pending = set(), [(tree, 0)]
    while pending:
        node, start = pending.pop()
        spans.add((start, min(length, start + len(node.words()))))
        for child in node.children:
            pending.append((child, start))
            start += len(child.words())
    constituents = {(start, stop) for start, stop in spans if stop - start > 1}
    return sentence._replace(bracketing=Bracketing(length, constituents))
