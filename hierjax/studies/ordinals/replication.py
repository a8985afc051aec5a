"""Whether a run is one of the experiments of Coopmans et al., and if not, why not."""

import numpy as np

from hierjax.config import settings
from hierjax.reporting.curves import Result
from hierjax.studies.ordinals import extracts, paper, published


def departures(result: Result) -> list[str]:
    """The keys in which a run differs from the paper. Any protocol and any seeds will do."""
    config, cell = result.config, paper.identify(result.config)
    free = {"seeds": config.seeds, "data.seed": config.data.seed}
    free |= {"data.protocol": config.data.protocol}
    theirs = settings.build(paper.defaults(), cell.overrides(), free)
    keys = [difference.split()[0] for difference in settings.differences(theirs, config)]
    if config.train.steps != theirs.train.steps:
        keys.append("train.steps")
    if 0 < config.eval.final_size < theirs.data.test_size:
        keys.append("eval.final_size")
    if has_own_vectors(result):
        keys.append("data.vectors")
    return keys


def is_in_the_paper(result: Result) -> bool:
    """Whether the authors ran this very experiment."""
    return paper.identify(result.config) in published.RESULTS and not departures(result)


def has_own_vectors(result: Result) -> bool:
    """Whether its inputs are word vectors other than the paper's. A file's name cannot tell."""
    if (inputs := result.config.data.inputs) == "onehot":
        return False
    lengths = extracts.of(result)["vectors"]["lengths"]
    return not np.allclose(lengths, published.VECTOR_LENGTHS[inputs], rtol=0, atol=0.005)
