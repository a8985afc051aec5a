"""The study of question formation, as shared code sees it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ml_collections import ConfigDict

from hierjax.data.pairs import Pair
from hierjax.grammar import skeletons
from hierjax.grammar.parser import parse
from hierjax.sequences.splits import Source
from hierjax.sequences.study import SequenceStudy, split_sizes
from hierjax.sequences.traits import Kinds, Published
from hierjax.studies.questions import conditions, examples, paper, published, syntax
from hierjax.studies.questions.annotations import bracket

if TYPE_CHECKING:
    from hierjax.reporting.sections import Section


def _subject_modifier(words: Sequence[str]) -> str:
    """One of `syntax.MODIFIERS`; or nothing, for a sentence that is not of our grammar."""
    tree = skeletons.outline(syntax.ANY_DATASET, words)
    return syntax.shape(tree)[0] if tree else ""


def _on_words(translate: conditions.Translation) -> Callable[[list[str]], list[str]]:
    return lambda words: translate(parse(syntax.ANY_DATASET, words))


RELATIVE_CLAUSES = Kinds(syntax.RC_KINDS, _subject_modifier)


class Questions(SequenceStudy):
    """Yedetore & Kim (2024)."""

    name = "questions"
    datasets = {name: condition.description for name, condition in conditions.DATASETS.items()}
    controls = paper.CONTROLS
    translations = {name: _on_words(rule) for name, rule in conditions.TRANSLATIONS.items()}
    kinds = RELATIVE_CLAUSES

    def source(self, data: ConfigDict) -> Source:
        name, sizes = (
            data.name,
            examples.Sizes(**split_sizes(data), gen_two_rc=data.gen_two_rc_size),
        )
        examples.check(name, sizes)
        return Source(lambda seed: examples.generate(name, sizes, seed), dataclasses.asdict(sizes))

    def bracket(self, pair: Pair, needs_rival: bool) -> Pair | None:
        return bracket(pair, needs_rival)

    def published(self, config: ConfigDict) -> Published:
        return published.RESULTS.get(paper.identify(config), Published())

    def sections(self) -> Sequence[Section]:
        from hierjax.studies.questions import mccoy_report, murty, report

        generalization, learning_curves = super().sections()
        papers = report.replication, murty.section, mccoy_report.section
        return [generalization, *papers, learning_curves]
