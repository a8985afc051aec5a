"""Experiment 1 with a higher learning rate, stopping on dev loss alone: the recipe to use.

    python -m hierjax.main --config=configs/figure2_high_rate.py

The paper leaves both settings open. With those of figure2, training stops during the warm-up.
"""

from ml_collections import ConfigDict

from hierjax.config.settings import build
from hierjax.studies.questions import paper


def get_sweep() -> dict[str, ConfigDict]:
    points = paper.sweep(paper.FIGURES[2])
    return {name: build(config, paper.HIGH_RATE) for name, config in points.items()}
