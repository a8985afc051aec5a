"""The twelve datasets of Yedetore & Kim. To add an auxiliary task, add a line to `DATASETS`."""

from collections.abc import Callable
from typing import NamedTuple

from hierjax.grammar.trees import Tree
from hierjax.studies.questions import annotations, semantics, syntax

Translation = Callable[[Tree], list[str]]


class Language(NamedTuple):
    """What the sentences are made of. Datasets in one language have the same sentences."""

    vocabulary: syntax.Vocabulary = syntax.VOCABULARY
    declaratives: int = 50
    """The percentage of DECL pairs in `train`, `dev` and `test`."""


class Condition(NamedTuple):
    """A dataset. Its auxiliary task, if any, adds a TRANS pair for each training sentence."""

    description: str
    auxiliary_task: Translation | None = None
    language: Language = Language()
    copies: bool = False
    """Whether a TRANS pair's source is its own target, in place of the sentence."""


def question(tree: Tree) -> list[str]:
    """The question, by the hierarchical rule."""
    return syntax.hierarchical_question(tree).words()


def _events(tense_first: bool) -> Translation:
    return lambda tree: semantics.meaning(tree, semantics.event_lexicon(tense_first))


_TENSED, _SINGULAR = Language(syntax.WITH_TENSE), Language(syntax.SINGULAR)

DATASETS = {
    "form": Condition("Declaratives and questions (the paper's FORM ALONE)."),
    "meaning": Condition("form, plus each sentence's meaning (FORM & MEANING).", semantics.meaning),
    "form_tense": Condition("form, with does, do and did, and no negation.", None, _TENSED),
    "meaning_tense_first": Condition(
        "form_tense, plus event meanings with the tense first.", _events(True), _TENSED
    ),
    "meaning_tense_last": Condition(
        "form_tense, plus event meanings with the tense last.", _events(False), _TENSED
    ),
    "meaning_to_meaning": Condition(
        "form, plus copying each meaning, without its sentence.", semantics.meaning, copies=True
    ),
    "main_aux": Condition("form, plus marking the main auxiliary.", annotations.main_aux),
    "main_verb": Condition("form, plus marking the main verb.", annotations.main_verb),
    "parse": Condition("form, plus bracketing each sentence.", annotations.parse),
    "form_no_agr": Condition("form, in the singular alone: no agreement.", None, _SINGULAR),
    "meaning_no_agr": Condition("form_no_agr, plus meanings.", semantics.meaning, _SINGULAR),
    "original": Condition(
        "form, with McCoy et al.'s words and 54% declaratives.", None, Language(syntax.MCCOY, 54)
    ),
}

TRANSLATIONS: dict[str, Translation] = {
    "question": question,
    "linear_question": lambda tree: syntax.linear_question(tree).words(),
    **{name: condition.auxiliary_task or question for name, condition in DATASETS.items()},
}
"""The two rules; and for each dataset, its auxiliary task or else the question."""
