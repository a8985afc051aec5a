"""Predictions as one long table, with a row for each seed and item."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hierjax.data.pairs import Pair
from hierjax.data.readers.fields import label_names

if TYPE_CHECKING:
    import pandas as pd

FIRST = ("seed", "item", "output", "correct")
LAST = ("split", "source", "target", "rule")

Record = Mapping[str, Any]
"""An item's `source` and `target`; its `output` by seed; perhaps `labels`, and `rule` by seed."""


def build(items: Iterable[tuple[str, int, Record]]) -> pd.DataFrame:
    """From each item's split, number and record. Labels stand between `FIRST` and `LAST`."""
    import pandas as pd

    items = list(items)
    labels = list(dict.fromkeys(name for *_, record in items for name in record.get("labels", ())))
    names = label_names(f"label_{name}" if name in (*FIRST, *LAST) else name for name in labels)
    rows = [row for item in items for row in _rows(*item, labels)]
    return pd.DataFrame(rows, columns=[*FIRST, *names, *LAST])


def of_pairs(pairs: Sequence[Pair], outputs: Mapping[int, Sequence[str]]) -> pd.DataFrame:
    """For pairs that are in no split. `outputs` has each seed's."""
    records = (
        {"source": pair.source, "target": pair.target, "labels": dict(pair.labels)}
        | {"output": {seed: own[item] for seed, own in outputs.items()}}
        for item, pair in enumerate(pairs)
    )
    table = build(("", item, record) for item, record in enumerate(records))
    return table.drop(columns=["split", "rule"])


def labels_in(table: pd.DataFrame) -> list[str]:
    """The columns that are labels."""
    return [name for name in table.columns if name not in (*FIRST, *LAST)]


def _rows(split: str, item: int, record: Record, labels: list[str]) -> Iterator[tuple[Any, ...]]:
    values = [record.get("labels", {}).get(name, "") for name in labels]
    source, target = record["source"], record["target"]
    for seed, output in record["output"].items():
        rule = record.get("rule", {}).get(seed, "")
        yield int(seed), item, output, int(output == target), *values, split, source, target, rule
