"""The multitask conditions of McCoy, Frank & Linzen (2020): one task ambiguous, the other not."""

import itertools
import random
from collections.abc import Iterator, Mapping

from hierjax.data.pairs import Pair, Splits
from hierjax.studies.questions import conditions as questions
from hierjax.studies.questions import examples as question_examples
from hierjax.studies.questions import syntax as question_syntax
from hierjax.studies.transformations import examples, rules, syntax

DATASETS = {
    "question_multitask": "original, plus tense pairs that only the hierarchical rule fits.",
    "question_multitask_aux": "The same, with the tense on auxiliaries: did, do and does.",
    "tense_multitask": "tense, plus questions that only the hierarchical rule fits.",
    "tense_multitask_aux": "The same, with the tense on auxiliaries.",
}

_PRESENT = {stem: f"do {stem}" for stem in syntax.STEMS.values()}
_PRESENT |= {f"{stem}s": f"does {stem}" for stem in syntax.STEMS.values()}
_PAST = {past: f"did {stem}" for past, stem in syntax.STEMS.items()}


def generate(name: str, sizes: Mapping[str, int], seed: int) -> Splits:
    """`train` has as many pairs again of the other task, from which nothing is withheld."""
    rng = random.Random(f"{seed}/other task")
    if name.startswith("question"):
        own = question_examples.Sizes(**sizes, gen_two_rc=1)
        splits, others = question_examples.generate("original", own, seed), _tense_pairs(rng)
        del splits["gen_two_rc"]
    else:
        splits, others = examples.generate("tense", sizes, seed), _question_pairs(rng)
    splits["train"] = list(itertools.chain(*zip(splits["train"], others, strict=False)))
    if name.endswith("_aux"):
        return {split: list(map(_with_auxiliaries, pairs)) for split, pairs in splits.items()}
    return splits


def _tense_pairs(rng: random.Random) -> Iterator[Pair]:
    for marker in itertools.cycle(["PAST", "PRESENT"]):
        tree = syntax.TENSE.sample(rng)
        target = rules.present(tree) if marker == "PRESENT" else tree.words()
        yield Pair(" ".join([*tree.words(), marker]), " ".join(target))


def _question_pairs(rng: random.Random) -> Iterator[Pair]:
    grammar = question_syntax.grammar(question_syntax.MCCOY)
    for marker in itertools.cycle(["DECL", "QUEST"]):
        tree = grammar.sample(rng)
        target = questions.question(tree) if marker == "QUEST" else tree.words()
        yield Pair(" ".join([*tree.words(), marker]), " ".join(target))


def _with_auxiliaries(pair: Pair) -> Pair:
    def respelt(sentence: str, verbs: Mapping[str, str]) -> str:
        return " ".join(verbs.get(word, word) for word in sentence.split())

    if pair.marker not in ("PAST", "PRESENT"):
        return pair
    verbs = _PAST if pair.marker == "PAST" else _PRESENT
    target, rival = respelt(pair.target, verbs), respelt(pair.rival, verbs)
    return pair._replace(source=respelt(pair.source, _PAST), target=target, rival=rival)
