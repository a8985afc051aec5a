"""A run's stored predictions, as the long table."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from hierjax.core import long_table
from hierjax.sequences.contrasts import sample
from hierjax.sequences.diagnostics import WHOLE
from hierjax.storage.runs import RunFolder


def table(folder: RunFolder, splits: Iterable[str] | None = None) -> pd.DataFrame:
    """By default, of every split. An item has its number in its file, even if it was sampled."""
    sizes, size = folder.provenance()["data"]["examples"], folder.config().eval.final_size
    return long_table.build(
        (split, int(item), _with_rules(record))
        for split in (sizes if splits is None else splits)
        for item, record in zip(sample(sizes[split], size), folder.predictions(split), strict=False)
    )


def _with_rules(record: dict[str, Any]) -> dict[str, Any]:
    """For an item that counts: which rule each output follows, in the part that is scored."""
    if (place := record.get("place")) is None:
        return record

    def scored(output: str) -> tuple[str | None, ...]:
        words = (*output.split(), None)  # Ending there is an answer too.
        return words if place == WHOLE else words[place : place + 1]

    rules = {scored(record["target"]): "hierarchical", scored(record["linear"]): "linear"}
    found = {seed: rules.get(scored(output), "other") for seed, output in record["output"].items()}
    return record | {"rule": found}
