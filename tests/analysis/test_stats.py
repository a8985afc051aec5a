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
def test_with_few_seeds_a_verdicts_interval_is_that_of_the_t_test(sizes):
    rng = np.random.default_rng(0)
    samples = [pd.Series(rng.normal(0.5, 0.15, size)) for size in sizes]
    if len(samples) == 1:
        test = scipy.stats.ttest_1samp(*samples, 0.5)
    else:
        test = scipy.stats.ttest_ind(*samples, equal_var=False)
    assert stats.for_verdict(*samples)[1:3] == pytest.approx(tuple(test.confidence_interval()))


def test_equal_seeds_one_seed_and_a_missing_one():
    assert stats.mean(pd.Series([1.0] * 4))[:3] == (1, 1, 1)
    assert stats.for_verdict(pd.Series([1.0] * 4))[:3] == (1, 1, 1)
    np.testing.assert_equal(tuple(stats.mean(pd.Series([0.5]))), (0.5, *[math.nan] * 3))
    missing = stats.difference(pd.Series([0.5, math.nan, 1]), pd.Series([0, 0.1]))
    assert all(map(math.isnan, missing))


def test_a_seed_goes_hierarchical_when_it_stays_so():
    curves = pd.DataFrame(
        {0: [0.9, 0.2, 0.6, 0.7], 1: [0.6] * 4, 2: [0.9, 0.9, 0.9, 0.5]}, index=[10, 20, 30, 40]
    )
    np.testing.assert_array_equal(stats.onsets(curves), [30, 10, math.nan])
