"""What a report says of how its runs were set up: each one's model, and the keys that apply."""

import html
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from ml_collections import ConfigDict

from hierjax.config import catalog, settings
from hierjax.errors import first_few
from hierjax.reporting import pages
from hierjax.reporting.curves import Result

_MOST_NAMES = 6


def models(results: Sequence[Result]) -> str:
    """A paragraph of HTML that names each model, and its runs if there are several models."""
    runs_of: dict[str, list[str]] = {}
    for result in results:
        runs_of.setdefault(result.study.describe_model(result.config), []).append(result.name)
    lines = []
    for model, names in runs_of.items():
        whose = f" of {first_few(names, _MOST_NAMES)}" if len(runs_of) > 1 else ""
        lines.append(html.escape(f"Model{whose}: {model}."))
    return f"<p>{'<br>'.join(lines)}</p>"


def table(results: Sequence[Result]) -> pd.DataFrame:
    """A column for each run. A cell is blank where its key does not apply."""
    columns = {result.name: _in_effect(result.config) for result in results}
    return pd.DataFrame(columns, dtype=object).fillna("").map(str)


def origins(results: Sequence[Result]) -> list[str]:
    """A section on what made the ledger's seeds, if there are any."""
    rows = [{"run": r.name, **one} for r in results if r.condition for one in r.condition.origins]
    if not rows:
        return []
    return [pages.details("Origins", pd.DataFrame(rows).to_html(border=0, index=False))]


def _in_effect(config: ConfigDict) -> dict[str, Any]:
    unused = {*catalog.study_of(config.data.name).unused_keys(config), *_unused_anywhere(config)}
    own = catalog.own_settings(config)
    return {key: value for key, value in own.items() if key not in unused and value != ""}


def _unused_anywhere(config: ConfigDict) -> Iterator[str]:
    if not config.stop.patience:
        yield from ("stop.every", "stop.criterion", "stop.min_steps")
    if settings.update_rule(config.train) == "sgd":
        yield from ("train.beta1", "train.beta2", "train.epsilon")
        # Either key can ask for SGD, and the other is then overruled.
        yield "train.adam" if config.train.optimizer == "sgd" else "train.optimizer"
