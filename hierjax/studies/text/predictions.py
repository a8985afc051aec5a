"""The choices of a run's last evaluation, as `hierjax score` lays them out."""

import numpy as np
import pandas as pd

from hierjax.sequences.sentences import tables
from hierjax.storage.runs import RunFolder


def of_suite(folder: RunFolder, suite: str) -> pd.DataFrame:
    """It is empty if the run has no predictions."""
    if not (records := list(folder.predictions(suite))):
        return pd.DataFrame()
    seeds = list(records[0]["margin"])

    def by_seed(key: str, kind: type) -> np.ndarray:
        return np.array([[record[key][seed] for record in records] for seed in seeds], kind)

    chosen_SN = by_seed("chosen", int) if "chosen" in records[0] else None
    unknown, labels, items = ([r[key] for r in records] for key in ("unknown", "labels", "item"))
    table = tables.of_choices(
        [*map(int, seeds)], by_seed("margin", float), chosen_SN, unknown, labels
    )
    return table.assign(item=np.array(items)[table["item"]], split=suite)
