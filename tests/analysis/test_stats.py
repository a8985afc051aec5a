import itertools
import math

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from hierjax.reporting import stats


def test_the_permutation_test_counts_every_regrouping():
    values = np.array([0.9, 0.8, 0.1, 0.95, 0.0, 0.2, 0.05, 0.3, 0.1])
    gaps = np.array(
        [
            values[list(chosen)].mean() - np.delete(values, chosen).mean()
            for chosen in itertools.combinations(range(9), 4)
        ]
    )
    found = stats.difference(pd.Series(values[:4]), pd.Series(values[4:]))
    assert found.value == pytest.approx(gaps[0])
    assert found.p == pytest.approx(2 * np.mean(gaps >= gaps[0] - 1e-12))
    assert found.low < found.value < found.high


def test_with_many_seeds_the_intervals_are_the_normal_ones():
    one, other = map(pd.Series, np.random.default_rng(0).binomial(1, [[0.6], [0.3]], (2, 300)))
    found = stats.mean(one)
    assert (found.high - found.low) / 2 == pytest.approx(1.96 * one.sem(), rel=0.06)
    found = stats.difference(one, other)
    error = math.hypot(one.sem(), other.sem())
    assert (found.high - found.low) / 2 == pytest.approx(1.96 * error, rel=0.06)


@pytest.mark.parametrize("sizes", [(4,), (5,), (4, 4), (4, 7)])
def test_with_few_seeds_an_interval_is_that_of_the_t_test(sizes):
    rng = np.random.default_rng(0)
    samples = [pd.Series(rng.normal(0.5, 0.15, size)) for size in sizes]
    if len(samples) == 1:
        test = scipy.stats.ttest_1samp(*samples, 0.5)
    else:
        test = scipy.stats.ttest_ind(*samples, equal_var=False)
    found = stats.mean_or_difference(*samples)
    assert found[1:3] == pytest.approx(tuple(test.confidence_interval()))


def _two_scores(rng):
    return pd.Series(rng.normal(0.5, 0.15, 2))


def _two_seeds_answers(rng):
    return rng.random((2, 300)) < _two_scores(rng).to_numpy()[:, None]


@pytest.mark.parametrize(
    ("truth", "estimate"),
    [
        (0.5, lambda rng: stats.mean(_two_scores(rng))),
        (0.0, lambda rng: stats.difference(_two_scores(rng), _two_scores(rng))),
        (0.5, lambda rng: stats.over_seeds_and_items(_two_seeds_answers(rng))),
    ],
    ids=["mean", "difference", "seeds and items"],
)
def test_with_two_seeds_an_interval_still_holds_the_true_value(truth, estimate):
    """A bootstrap interval alone misses it a third to a half of the time."""
    rng = np.random.default_rng(0)
    found = [estimate(rng) for _ in range(20)]
    assert sum(one.low <= truth <= one.high for one in found) >= 18


def test_equal_seeds_one_seed_and_a_missing_one():
    assert stats.mean(pd.Series([1.0] * 4))[:3] == (1, 1, 1)
    np.testing.assert_equal(tuple(stats.mean(pd.Series([0.5]))), (0.5, *[math.nan] * 3))
    missing = stats.difference(pd.Series([0.5, math.nan, 1]), pd.Series([0, 0.1]))
    assert all(map(math.isnan, missing))


def test_a_seed_goes_hierarchical_when_it_stays_so():
    curves = pd.DataFrame(
        {0: [0.9, 0.2, 0.6, 0.7], 1: [0.6] * 4, 2: [0.9, 0.9, 0.9, 0.5]}, index=[10, 20, 30, 40]
    )
    np.testing.assert_array_equal(stats.onsets(curves), [30, 10, math.nan])
