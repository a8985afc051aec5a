"""Which sentences go in which split, and the pairs made from them."""

import heapq
import itertools
import logging
import random
from collections.abc import Callable, Iterator, Mapping

from hierjax.data.pairs import MEANING_MARKER, SPLITS, Pair, Splits
from hierjax.grammar.trees import Tree
from hierjax.studies.own_grammar import checks, sentences
from hierjax.studies.own_grammar.design import Design, Language, read
from hierjax.studies.own_grammar.sentences import Sentence

_IN_DISTRIBUTION = ("train", "dev", "test")


def check(design: Design, sizes: Mapping[str, int]) -> None:
    """Raises `InputError` for every fault that can be found quickly, and logs any doubts."""
    for doubt in checks.doubts(design, _checked(design, sizes)):
        logging.getLogger(__name__).warning(doubt)


def generate(design: Design, sizes: Mapping[str, int], seed: int = 0) -> Splits:
    """Every split. The same arguments give the same pairs on every machine."""
    language = _checked(design, sizes)
    # All are drawn first, so that running out is reported before time goes into meanings.
    drawn = list(_sentences(design, language, sizes, seed))
    splits: Splits = {split: [] for split in SPLITS}
    interned: dict[frozenset[str], frozenset[str]] = {}
    for split, marker, tree in drawn:
        sentence, pairs = Sentence(tree, language), splits[split]
        tags: frozenset[str] = frozenset()
        if split == "train":
            tags = frozenset(_categories(tree))
            tags = interned.setdefault(tags, tags)
        markers = [marker]
        if language.lexicon is not None:
            if split == "train":
                markers.append(MEANING_MARKER)
            elif not language.marker and len(pairs) % 2:
                markers = [MEANING_MARKER]  # Copying alone would test little.
        for task in markers:
            target, rival = sentence.text, ""
            if task == MEANING_MARKER:
                target = checks.translate(sentence, design, language)
            elif task == language.marker:
                assert sentence.question
                target, rival = sentence.question
            source = sentence.text
            if design.brackets:
                source, rival = sentence.bracketed(source), sentence.bracketed(rival)
                target = target if task == MEANING_MARKER else sentence.bracketed(target)
            pairs.append(Pair(f"{source} {task}", target, rival, tags))
    return splits


def gen_trees(design: Design, sizes: Mapping[str, int], seed: int) -> list[Tree]:
    """The trees from which `generate` makes `gen`."""
    drawn = _sentences(design, read(design), sizes, seed)
    return [tree for _, _, tree in itertools.islice(drawn, sizes["gen"])]


def _checked(design: Design, sizes: Mapping[str, int]) -> Language:
    language = read(design)
    checks.check_sizes(design, language, sizes)
    checks.check_rules(design, language)
    checks.check_meanings(design, language)
    return language


def _sentences(
    design: Design, language: Language, sizes: Mapping[str, int], seed: int
) -> Iterator[tuple[str, str, Tree]]:
    """Split, task marker and tree of every sentence. No sentence comes twice."""
    seen: set[str] = set()

    def stream(
        purpose: str, accept: Callable[[Sentence], bool], wanted: int, keys: str
    ) -> Iterator[Sentence]:
        def complaint(found: int, drawn: int) -> str:
            return (
                f"{design.grammar_name} has too few sentences for {purpose}: {wanted:,} are "
                f"needed, {drawn:,} draws gave {found:,}, and new ones come too seldom. Lower "
                f"{keys}, even out the weights, {checks.GROW}."
            )

        source = sentences.draws(language, random.Random(f"{seed}/{purpose}"))
        return sentences.fresh(source, accept, wanted, seen, complaint)

    # First, so that `gen` does not depend on the other sizes.
    withholds = language.marker or language.withhold
    accept = Sentence.is_withheld if withholds else Sentence.is_kept
    for sentence in stream("gen", accept, sizes["gen"], "data.gen_size"):
        yield "gen", language.marker or "DECL", sentence.tree

    keys = "data.train_size, data.dev_size or data.test_size"
    total = sum(sizes[split] for split in _IN_DISTRIBUTION)
    if marker := language.marker:
        questions = sum(sizes[split] // 2 for split in _IN_DISTRIBUTION)
        streams = [
            ("DECL", stream("DECL pairs", lambda _: True, total - questions, keys)),
            (marker, stream(f"{marker} pairs outside gen", Sentence.is_kept, questions, keys)),
        ]
    else:
        streams = [("DECL", stream("DECL pairs outside gen", Sentence.is_kept, total, keys))]
    # Dropping repeats makes short sentences rarer the longer sampling goes on. Filling the splits
    # at one pace gives them one distribution.
    for _, split, index in heapq.merge(*(_turns(s, sizes[s]) for s in _IN_DISTRIBUTION)):
        marker, source = streams[index % len(streams)]
        yield split, marker, next(source).tree


def _turns(split: str, size: int) -> Iterator[tuple[float, str, int]]:
    return (((index + 0.5) / size, split, index) for index in range(size))


def _categories(tree: Tree) -> set[str]:
    nodes = [tree]
    for node in nodes:
        nodes += [child for child in node.children if child.children]
    return {node.label for node in nodes}
