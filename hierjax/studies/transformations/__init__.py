"""Tense reinflection (McCoy, Frank & Linzen 2020) and passivization (Mueller et al. 2022)."""

from hierjax.studies.transformations.conditions import DATASETS, DIAGNOSTICS, RULES
from hierjax.studies.transformations.examples import check, generate
from hierjax.studies.transformations.rivals import linear_output, with_rivals

__all__ = ["DATASETS", "DIAGNOSTICS", "RULES", "check", "generate", "linear_output", "with_rivals"]
