"""The study of tense and passive, as shared code sees it."""

from ml_collections import ConfigDict

from hierjax.sequences.splits import Source
from hierjax.sequences.study import SequenceStudy, split_sizes
from hierjax.studies.transformations import conditions, examples


class Transformations(SequenceStudy):
    """McCoy, Frank & Linzen (2020) and Mueller et al. (2022), with meanings added."""

    name = "transformations"
    datasets = conditions.DATASETS
    controls = {"tense_meaning": "tense", "passive_meaning": "passive"}
    translations = conditions.RULES

    def source(self, data: ConfigDict) -> Source:
        name, sizes = data.name, split_sizes(data)
        examples.check(name, sizes)
        return Source(lambda seed: examples.generate(name, sizes, seed), sizes)

    def diagnostic(self, data: ConfigDict) -> str:
        return conditions.DIAGNOSTICS[data.name]
