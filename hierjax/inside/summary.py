"""One number for each analysis, seed and step: what is followed over training."""

import math

import pandas as pd

from hierjax.reporting import stats

GEN = "first_word"
MEASURES = {
    GEN: "Hierarchical first word",
    "probe": "Probe, top layer",
    "probe_control": "Control task, top layer",
    "probe_transfer": "Transfer probe, top layer",
    "attention": "Attention to main less first, mean head",
    "masking": "Largest fall in margin, one head off",
    "tree_score": "Tree-structuredness",
    "tree_excess": "Tree-structuredness over shuffled",
    "bracket_f1": "Bracket F1",
    "subnetwork_ambiguous": "Hierarchical first word, mask for training",
    "subnetwork_hierarchical": "Hierarchical first word, hierarchical mask",
    "subnetwork_hierarchical_in_distribution": "Ambiguous questions, hierarchical mask",
    "subnetwork_linear_linear": "Linear first word, linear mask",
    "subnetwork_linear_in_distribution": "Ambiguous questions, linear mask",
}
_KEYS = ["run", "step", "seed"]


def by_seed(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each run, step and seed, with a column for each of `MEASURES` that it has."""
    # Layers come in rising order, so a probe's last value is the top layer's.
    groups = table.groupby([*_KEYS, "metric"], sort=False).value
    last, mean, low = (groups.agg(how).unstack(sort=False) for how in ("last", "mean", "min"))
    if "attention_main" in mean:
        last["attention"] = mean.attention_main - mean.attention_first
    if "masked_margin" in low:
        last["masking"] = 0 - low.masked_margin
    return last[[name for name in MEASURES if name in last]].reset_index()


def latest(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of each run's last step."""
    return table[table.step == table.groupby("run").step.transform("max")]


def across_seeds(seeds: pd.DataFrame) -> pd.DataFrame:
    """Each measure before and after training, and its rank correlation with `gen` accuracy."""
    rows = []
    for run, end in latest(seeds).groupby("run", sort=False):
        start = seeds[(seeds.run == run) & (seeds.step == 0)]
        for name in (name for name in MEASURES if name in end and end[name].notna().any()):
            mean, low, high, _ = stats.mean(end[name])
            rho, p = stats.correlation(end[name], end[GEN]) if name != GEN else (math.nan,) * 2
            row = {"run": run, "step": end.step.iloc[0], "seeds": len(end), "measure": name}
            row |= {"untrained": start[name].mean(), "mean": mean, "low": low, "high": high}
            rows.append(row | {"rho": rho, "p": p})
    return pd.DataFrame(rows)
