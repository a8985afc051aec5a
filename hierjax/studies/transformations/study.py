"""The study of tense and passive, as shared code sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ml_collections import ConfigDict

from hierjax.data.pairs import Pair
from hierjax.sequences.splits import Source
from hierjax.sequences.study import SequenceStudy, split_sizes
from hierjax.studies.transformations import conditions, examples, multitask, trees

if TYPE_CHECKING:
    from hierjax.reporting.sections import Section


class Transformations(SequenceStudy):
    """McCoy, Frank & Linzen (2020) and Mueller et al. (2022), with meanings added."""

    name = "transformations"
    datasets = conditions.DATASETS | multitask.DATASETS
    controls = {"tense_meaning": "tense", "passive_meaning": "passive"}
    translations = conditions.RULES

    def source(self, data: ConfigDict) -> Source:
        name, sizes = data.name, split_sizes(data)
        if name in multitask.DATASETS:
            examples.check("tense", sizes)
            return Source(lambda seed: multitask.generate(name, sizes, seed), sizes)
        examples.check(name, sizes)
        return Source(lambda seed: examples.generate(name, sizes, seed), sizes)

    def bracket(self, pair: Pair, needs_rival: bool) -> Pair | None:
        return trees.bracket(pair, needs_rival)

    def sections(self) -> Sequence[Section]:
        from hierjax.studies.questions import mccoy_report

        return [*super().sections(), mccoy_report.section]

    def diagnostic(self, data: ConfigDict) -> str:
        if data.view == "brackets":  # A word's number would count them.
            return "parting"
        return conditions.DIAGNOSTICS.get(data.name.partition("_multitask")[0], "auto")
