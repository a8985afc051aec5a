import dataclasses
from pathlib import Path

from hierjax.reporting import curves
from hierjax.studies.ordinals import paper, published, tables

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


def test_a_ledgers_conditions_come_in_the_order_of_their_numbers():
    shares = [run.config.data.ambiguous_percent for run in curves.load([MIXED])]
    assert shares == list(range(0, 101, 10))
