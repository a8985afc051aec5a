"""The question datasets: which sentences go in which split, and the pairs made from them."""

import dataclasses
import functools
import itertools
import random
from collections.abc import Callable, Iterator

from hierjax.data.pairs import MEANING_MARKER, Pair, Splits
from hierjax.errors import unknown
from hierjax.grammar.pcfg import Grammar
from hierjax.grammar.trees import Tree
from hierjax.sequences.splits import DEAL, check_sizes
from hierjax.studies.questions import syntax
from hierjax.studies.questions.conditions import DATASETS, Language, Translation, question

_FORM_TASKS: dict[str, Translation] = {"DECL": Tree.words, "QUEST": question}


@dataclasses.dataclass(frozen=True)
class Sizes:
    """Sentences in each split."""

    train: int = 100_000
    dev: int = 1_000
    test: int = 10_000
    gen: int = 10_000
    gen_two_rc: int = 2_000


def check(name: str, sizes: Sizes) -> None:
    """Raises `InputError` unless this dataset can be made."""
    if name not in DATASETS:
        raise unknown("dataset", name, DATASETS)
    # Half of the pairs are questions, which run out first.
    available = 2 * syntax.grammar(DATASETS[name].language.vocabulary, syntax.NO_RC).count()
    check_sizes(dataclasses.asdict(sizes), available)


def generate(name: str, sizes: Sizes, seed: int = 0) -> Splits:
    """Every split of a dataset. The same arguments give the same pairs on every machine."""
    check(name, sizes)
    condition = DATASETS[name]
    splits: Splits = {split: [] for split in dataclasses.asdict(sizes)}
    for split, marker, tree in sentences(sizes, seed, condition.language):
        source = " ".join(tree.words())
        target, tags = " ".join(_FORM_TASKS[marker](tree)), _tags(*syntax.shape(tree))
        splits[split].append(Pair(f"{source} {marker}", target, tags=tags))
        if condition.auxiliary_task and split == "train":
            target = " ".join(condition.auxiliary_task(tree))
            source = f"{target} ." if condition.copies else source
            splits[split].append(Pair(f"{source} {MEANING_MARKER}", target, tags=tags))
    return splits


@functools.cache
def _tags(on_subject: str, on_object: str | None) -> frozenset[str]:
    tags = {"transitive" if on_object else "intransitive"}
    for role, modifier in (("subject", on_subject), ("object", on_object)):
        if modifier in syntax.RC_KINDS:
            tags |= {f"{role}_rc", f"{role}_rc_{modifier}"}
        elif modifier == "pp":
            tags.add(f"{role}_pp")
    return frozenset(tags)


def sentences(sizes: Sizes, seed: int, language: Language) -> Iterator[tuple[str, str, Tree]]:
    """Split, task marker and tree of every sentence. No sentence comes twice."""
    seen: set[str] = set()

    def fresh(
        purpose: str, grammar: Grammar, accept: Callable[[Tree], bool] = lambda _: True
    ) -> Iterator[Tree]:
        rng = random.Random(f"{seed}/{purpose}")
        while True:
            tree = grammar.sample(rng)
            if accept(tree) and (text := " ".join(tree.words())) not in seen:
                seen.add(text)
                yield tree

    for split, on_object, count in (("gen", syntax.NO_RC, 2), ("gen_two_rc", syntax.RC_KINDS, 3)):
        kinds = [
            fresh(
                f"{split}/{kind}",
                syntax.grammar(language.vocabulary, [kind], on_object),
                _tells_rules_apart(count),
            )
            for kind in syntax.RC_KINDS
        ]
        for kind in itertools.islice(itertools.cycle(kinds), getattr(sizes, split)):
            yield split, "QUEST", next(kind)

    streams = {
        "DECL": fresh("DECL", syntax.grammar(language.vocabulary)),
        "QUEST": fresh("QUEST", syntax.grammar(language.vocabulary, syntax.NO_RC)),
    }
    missing = {split: getattr(sizes, split) for split in ("train", "dev", "test")}
    markers = {split: _markers(language.declaratives) for split in missing}
    for split in itertools.cycle(DEAL):
        for marker in itertools.islice(markers[split], 2):
            tree = next(streams[marker])
            if missing[split]:
                missing[split] -= 1
                yield split, marker, tree
        if not any(missing.values()):
            return


def _markers(percent: int) -> Iterator[str]:
    """Task markers, of which this percentage is DECL, spread evenly."""
    return ("DECL" if index * percent % 100 < percent else "QUEST" for index in itertools.count())


def _tells_rules_apart(count: int) -> Callable[[Tree], bool]:
    """Accepts `count` auxiliaries, if the others differ from the main one but share its number.

    With another number, agreement alone would give the answer away.
    """

    def accept(tree: Tree) -> bool:
        paths = syntax.auxiliaries(tree)
        main = tree.at(syntax.main_auxiliary(tree))
        rivals = [aux for aux in map(tree.at, paths) if aux != main and aux.label == main.label]
        return len(paths) == count == len(rivals) + 1

    return accept
