"""Sweeps with made-up outcomes, in which the true effects are known."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from hierjax.config import settings
from hierjax.reporting import curves, factors, outcomes, stats
from hierjax.storage.runs import Row
from hierjax.studies.ordinals import paper

NOISE = np.array([0.0, 0.04, 0.01, 0.05, 0.02, 0.03])


def run(values, changes, measure=("gen", "first_word"), finished=True):
    config = settings.build(changes, {"seeds": range(len(values))})
    rows = pd.DataFrame(Row(10, seed, *measure, value) for seed, value in enumerate(values))
    return curves.Result(str(changes), config, rows, finished, None)


def table(*results):
    (found,) = factors.tables(results)
    return found.numbers.set_index("factor")


def test_a_small_effect_is_found_beside_a_large_one_and_an_idle_setting_is_not():
    grid = itertools.product((32, 64), (1, 2), (0.0, 0.1))
    found = table(
        *(
            run(
                NOISE + 0.7 * (width == 64) + 0.1 * (layers == 2),
                {"model.width": width, "model.layers": layers, "model.dropout": dropout},
            )
            for width, layers, dropout in grid
        )
    )
    assert found.answer.to_dict() == {
        "model.layers": "has an effect",
        "model.width": "has an effect",
        "model.dropout": "no effect shown",
    }
    assert found.p["model.layers"] == pytest.approx(2 / math.comb(12, 6))
    assert found.p_corrected["model.layers"] == pytest.approx(3 * 2 / math.comb(12, 6))


def test_copies_of_the_same_seeds_add_no_evidence():
    low, high = (0.1, 0.2, 0.3, 0.6, 0.7), (0.25, 0.5, 0.65, 0.8, 0.9)
    runs = [
        run(values, {"model.width": width, "train.steps": steps})
        for steps in (100, 200, 300, 400)
        for width, values in ((32, low), (64, high))
    ]
    assert table(*runs).p["model.width"] == table(*runs[:2]).p["model.width"] > 0.05


def test_a_setting_is_not_credited_with_the_effect_of_one_that_mostly_goes_with_it():
    points = [(32, 1), (32, 2), (64, 2), (128, 2)]
    runs = [run(NOISE + w / 200, {"model.width": w, "model.layers": n}) for w, n in points]
    found = table(*runs)
    assert (found.p["model.layers"], found.others["model.layers"]) == (1, "model.width=32")
    assert found.answer["model.width"] == "has an effect"


@pytest.mark.parametrize(
    ("values", "changes", "more", "reason"),
    [
        (NOISE, {"model.layers": 1}, {}, "confounded with model.layers"),
        (NOISE[:1], {}, {}, "too few seeds"),
        (NOISE[:2], {}, {}, "too few seeds"),
        ([*NOISE, math.nan], {}, {}, "a seed has no value"),
        (NOISE, {}, {"finished": False}, "runs are unfinished"),
        (NOISE, {}, {"measure": ("gen", "diagnostic")}, "its levels have different measures"),
    ],
)
def test_there_is_no_answer_without_a_fair_test(values, changes, more, reason):
    other = run(values, {"model.width": 64, **changes}, **more)
    row = table(run(NOISE + 0.9, {}), other).loc["model.width"]
    assert (row.answer, math.isnan(row.p)) == (f"no test: {reason}", True)


def test_seeds_that_cannot_survive_the_correction_leave_it_undecided():
    grid = itertools.product((32, 64), (1, 2))
    runs = [run(NOISE[:4] + w / 100, {"model.width": w, "model.layers": n}) for w, n in grid]
    assert table(*runs).answer["model.width"] == "undecided: too few seeds for 2 tests"


def test_seeds_and_bookkeeping_are_no_factors():
    other = run(NOISE[:4], {"checkpoint.every": 7, "layout.devices": 1, "eval.every": 5})
    assert factors.tables([run(NOISE, {}), other]) == []


def test_the_test_of_several_levels_counts_every_regrouping_by_its_f():
    values = np.array([0.9, 0.5, 0.1, 0.6, 0.0, 0.2, 0.35])
    labelings = np.array(sorted(set(itertools.permutations([0, 0, 1, 1, 2, 2, 2]))))
    groups = [np.array([values[own == level] for own in labelings]) for level in range(3)]
    f = scipy.stats.f_oneway(*groups, axis=1).statistic
    observed = [pd.Series(group[0]) for group in groups]
    assert stats.any_difference(observed) == pytest.approx(np.mean(f >= f[0] - 1e-9))
    assert stats.smallest_p(observed) == pytest.approx(np.mean(f >= f.max() - 1e-9))


def test_holms_correction():
    found = stats.holm(pd.Series([0.01, 0.04, math.nan, 0.03, 0.005]))
    np.testing.assert_allclose(found, [0.03, 0.06, math.nan, 0.06, 0.02])


def test_each_measure_of_the_ordinals_has_its_own_test_and_figure():
    def cell(name, size):
        config = settings.build(paper.defaults(), paper.Cell(name, size).overrides())
        return run(NOISE + size / 400, config, ("test", name))

    runs = [cell(name, size) for name in ("linear", "hierarchical") for size in (100, 200)]
    assert table(*runs).loc["data.train_size", ["measure", "answer"]].to_numpy().tolist() == [
        ["test linear", "has an effect"],
        ["test hierarchical", "has an effect"],
    ]
    assert {name: figure.axes[0].get_ylabel() for name, _, figure in outcomes.figures(runs)} == {
        "against_data.train_size_test_linear": "test linear",
        "against_data.train_size_test_hierarchical": "test hierarchical",
    }


def test_two_diagnostics_share_no_axis():
    runs = [run(NOISE, {"eval.diagnostic": kind}, ("gen", "diagnostic")) for kind in "23"]
    assert list(outcomes.figures(runs)) == []
