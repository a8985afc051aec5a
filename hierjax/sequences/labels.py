"""Scores broken down by the labels in the user's files."""

from collections.abc import Sequence

import pandas as pd

from hierjax.core import long_table
from hierjax.reporting import stats
from hierjax.reporting.curves import Result
from hierjax.reporting.tables import Rows, Table, collect, interval, number
from hierjax.sequences import predictions
from hierjax.storage import damage

MAX_VALUES = 50
_MOST_ROWS_SHOWN = 60
_CAPTION = (
    "The last evaluation by label: the share of wholly correct outputs, as a mean over seeds. "
    "Where some of the items tell the rules apart, the shares of these that follow each rule are "
    f"given too. A label with over {MAX_VALUES} values is left out; `hierjax score` has them all."
)


def tables(results: Sequence[Result]) -> list[Table]:
    """A list of the one table, or of none if no finished run has labels."""
    rows = [row for result in results for row in _rows(result)]
    if not any(numbers["counted"] for numbers, _ in rows):
        hidden = ("hierarchical", "linear")
        rows = [(n, {k: v for k, v in text.items() if k not in hidden}) for n, text in rows]
    return collect("labels", _CAPTION, iter(rows), is_main=len(rows) <= _MOST_ROWS_SHOWN)


def _rows(result: Result) -> Rows:
    splits = result.data_facts.get("labelled", ())
    if not splits or not result.folder or damage.in_predictions(result.folder):
        return
    for split in splits:
        table = predictions.table(result.folder, [split])
        for name in long_table.labels_in(table):
            if table[name].nunique() <= MAX_VALUES:
                for value, part in table.groupby(name):
                    names = {"run": result.name, "split": split, "label": name, "value": value}
                    numbers, text = _scores(part)
                    yield names | numbers, names | text


def _scores(part: pd.DataFrame) -> tuple[dict[str, float], dict[str, str]]:
    estimate, counted = stats.mean(part.groupby("seed").correct.mean()), part[part.rule != ""]
    shares = {rule: (counted.rule == rule).mean() for rule in ("hierarchical", "linear")}
    numbers = {"items": part["item"].nunique()}
    numbers |= dict(zip(("exact_match", "low", "high"), estimate, strict=False))
    text = {"items": f"{numbers['items']:,}", "exact match [95%]": interval(estimate)}
    text |= {rule: number(share) for rule, share in shares.items()}
    return numbers | {"counted": counted["item"].nunique()} | shares, text
