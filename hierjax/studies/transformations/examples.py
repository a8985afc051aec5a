"""The tense and passive datasets: which sentences go in which split, and their pairs."""

import itertools
import random
from collections.abc import Iterator, Mapping

from hierjax.data.pairs import MEANING_MARKER, SPLITS, Pair, Splits
from hierjax.errors import unknown
from hierjax.grammar.trees import Tree
from hierjax.sequences.splits import DEAL, check_sizes
from hierjax.studies.transformations import semantics, syntax
from hierjax.studies.transformations.conditions import DATASETS, Transformation, transformation_of


def check(name: str, sizes: Mapping[str, int]) -> None:
    """Raises `InputError` unless this dataset can be made. Sizes of other splits are not read."""
    if name not in DATASETS:
        raise unknown("dataset", name, DATASETS)
    # The limits are far below what either grammar can give, so drawing fresh sentences ends.
    check_sizes({split: sizes[split] for split in SPLITS}, transformation_of(name).grammar.count())


def generate(name: str, sizes: Mapping[str, int], seed: int) -> Splits:
    """Every split of a dataset. The same arguments give the same pairs on every machine."""
    check(name, sizes)
    transformation = transformation_of(name)
    seen: set[str] = set()
    gen = _contested(transformation, random.Random(f"{seed}/gen"), seen)
    splits: Splits = {split: [] for split in SPLITS}
    splits["gen"] += itertools.islice(gen, sizes["gen"])

    missing = {split: sizes[split] for split in DEAL}
    stream = _ambiguous(transformation, random.Random(f"{seed}/train"), seen)
    for split, (tree, pair) in zip(itertools.cycle(DEAL), stream):
        if not missing[split]:
            continue
        missing[split] -= 1
        if split == "train":
            pair = pair._replace(tags=syntax.constructions(tree))
        splits[split].append(pair)
        if split == "train" and name.endswith("_meaning"):
            meaning = " ".join(semantics.meaning(tree))
            splits[split].append(Pair(f"{pair.sentence} {MEANING_MARKER}", meaning, tags=pair.tags))
        if not any(missing.values()):
            break
    return splits


def _contested(task: Transformation, rng: random.Random, seen: set[str]) -> Iterator[Pair]:
    """New sentences on which the diagnostic tells the two rules apart."""
    for tree, sentence in _unseen(task, rng, seen):
        target, rival = task.hierarchical(tree), task.linear(tree)
        word = task.diagnostic_word
        if (target[word - 1] != rival[word - 1]) if word else (target != rival):
            seen.add(sentence)
            yield Pair(f"{sentence} {task.marker}", " ".join(target), " ".join(rival))


def _ambiguous(
    task: Transformation, rng: random.Random, seen: set[str]
) -> Iterator[tuple[Tree, Pair]]:
    """New sentences, to copy or to transform, whose pairs fit both rules.

    Tossing a coin for the task and then withholding gives the published shares of the markers.
    """
    for tree, sentence in _unseen(task, rng, seen):
        if rng.random() < 0.5:
            pair = Pair(f"{sentence} {task.copy_marker}", sentence)
        elif (target := task.hierarchical(tree)) == task.linear(tree):
            pair = Pair(f"{sentence} {task.marker}", " ".join(target))
        else:
            continue
        seen.add(sentence)
        yield tree, pair


def _unseen(task: Transformation, rng: random.Random, seen: set[str]) -> Iterator[tuple[Tree, str]]:
    while True:
        tree = task.grammar.sample(rng)
        if (sentence := " ".join(tree.words())) not in seen:
            yield tree, sentence
