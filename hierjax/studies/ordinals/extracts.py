"""What the study's figures need of a run beyond its metrics. The ledger keeps it."""

import functools
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from hierjax.reporting.curves import Result
from hierjax.storage.runs import RunFolder
from hierjax.studies.ordinals.encoding import Encoding


@functools.lru_cache(maxsize=256)
def of(result: Result) -> Mapping[str, Any]:
    """For a run, or a condition of the ledger."""
    return from_folder(result.folder) if result.folder else result.extract


def from_folder(folder: RunFolder) -> dict[str, Any]:
    """How any word vectors lie, but not the vectors; and the first simulation's test trials."""
    found: dict[str, Any] = {}
    if folder.config().data.inputs != "onehot":
        encoding = Encoding.from_json(folder.vocabulary())
        lengths = np.linalg.norm(encoding.vectors.astype(float), axis=1)
        unit = encoding.vectors / lengths[:, None].clip(1e-30)
        found["vectors"] = {
            "words": list(encoding.words),
            "dimensions": encoding.vectors.shape[1],
            "lengths": lengths.round(4).tolist(),
            "cosines": (unit @ unit.T).round(3).tolist(),
        }
    for seed, records in itertools.groupby(folder.predictions("test"), lambda r: r["seed"]):
        trials = list(records)
        found["first"] = {
            "seed": seed,
            "right": "".join("01"[r["output"] == r["target"]] for r in trials),
            "specificity": " ".join(f"{np.array(r['specificity'], float):.3f}" for r in trials),
        }
        break
    return found
