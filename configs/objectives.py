"""One Transformer under five training objectives (Ahuja et al. 2024).

    python -m hierjax.main --config=configs/objectives.py:small --config.seeds=0-7

Published: only language modelling generalizes hierarchically with any consistency.
docs/objectives.md describes them.
"""

from ml_collections import ConfigDict

from hierjax.config import settings


def get_sweep() -> dict[str, ConfigDict]:
    # The papers' two models differ in these two, which would be confounded with the objective.
    alike = {"data.name": "original", "model.norm": "post", "model.embeddings": "untied"}
    points = {
        "lm": {},
        "prefix": {"model.objective": "prefix"},
        "seq2seq": {"model.name": "seq2seq"},
        "classify": {"model.name": "seq2seq", "model.objective": "classify"},
        "cloze": {"model.name": "seq2seq", "model.objective": "cloze"},
    }
    return {name: settings.build(alike, changes) for name, changes in points.items()}
