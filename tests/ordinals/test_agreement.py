import dataclasses
import re
from pathlib import Path

import pandas as pd
import scipy.stats

from hierjax.reporting import curves
from hierjax.studies.ordinals import paper, published, tables
from tests.ordinals import reference

MIXED = Path(__file__).parents[2] / "results/ordinals_figure11"


def test_runs_are_counted_by_their_distance_from_the_published_means():
    (run,) = curves.load([MIXED / "mixed_100_50"])

    def off_by(gap):
        rows = run.metrics.copy()
        for metric, theirs in published.RESULTS[paper.identify(run.config)].items():
            shift = theirs.mean + gap - run.outcomes("test", metric).mean()
            rows.loc[rows.metric == metric, "value"] += shift
        return dataclasses.replace(run, metrics=rows)

    unfinished = dataclasses.replace(off_by(0), finished=False)
    runs = [off_by(0.005), off_by(0.045), off_by(-0.045), off_by(-0.1), unfinished]
    found = {table.name: table.numbers for table in tables.build(runs)}
    assert found["cells"].agrees.tolist() == ["yes", "yes", "yes", "no", ""]
    assert found["agreement"].to_numpy().tolist() == [["published", 4, 3, 1]]


def test_the_differences_beyond_error_are_those_from_the_authors_own_runs():
    theirs = pd.read_csv(reference.find("coopmans_runs.csv")).fillna(0)
    theirs = theirs.groupby(["condition", "train_size", "ambiguous_percent", "category"]).percent
    runs = curves.load([MIXED, MIXED.with_name("ordinals_figure10")])
    for run, (row, _) in zip(runs, tables.cells(runs), strict=True):
        cell = paper.identify(run.config)
        metrics, beyond = published.RESULTS[cell], 0
        for metric in metrics:
            samples = run.outcomes("test", metric), theirs.get_group((*cell[:3], metric)) / 100
            summaries = [x for one in samples for x in (one.mean(), one.std(), len(one))]
            welch = scipy.stats.ttest_ind_from_stats(*summaries, equal_var=False)
            beyond += welch.pvalue < 0.05 / len(metrics)
        assert len(re.findall("[+-]", row["beyond_error"])) == beyond, run.name


def test_a_ledgers_conditions_come_in_the_order_of_their_numbers():
    shares = [run.config.data.ambiguous_percent for run in curves.load([MIXED])]
    assert shares == list(range(0, 101, 10))
