"""Statistics across seeds. The tests assume no distribution, as seeds are often two-peaked."""

import collections
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.stats

HIERARCHICAL = 0.5
"""A seed follows a rule only if more than this share of its answers do."""
CLEARLY = 0.75
"""A seed just over `HIERARCHICAL` is far from consistent, so reports count this level too."""

_RESAMPLES = 9_999
_CROSSED_RESAMPLES = 2_000
_BATCH = 500  # Bounds the memory that thousands of seeds need.
_FEW_SEEDS = 200  # All their resamples fit in memory at once, which is faster.


class Estimate(NamedTuple):
    """A value with its 95% interval and, for a difference, its p-value."""

    value: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


def mean(values: pd.Series) -> Estimate:
    """The mean over seeds, with its interval. One seed gives none."""
    return _widened(_bootstrap(np.mean, values.to_numpy()), values.to_numpy())


def over_seeds_and_items(values_SN: np.ndarray) -> Estimate:
    """The mean, with an interval from drawing both seeds and items again (Owen 2007)."""
    rng, means, values_SN = np.random.default_rng(0), [], values_SN.astype(float)
    seeds, items = values_SN.shape
    for _ in range(_CROSSED_RESAMPLES):
        by_seed = np.bincount(rng.integers(seeds, size=seeds), minlength=seeds) / seeds
        means.append((by_seed @ values_SN)[rng.integers(items, size=items)].mean())
    estimate = Estimate(float(values_SN.mean()), *np.quantile(means, [0.025, 0.975]).tolist())
    return _widened(estimate, values_SN.mean(axis=1))


def difference(values: pd.Series, baseline: pd.Series) -> Estimate:
    """The difference of two means, with a two-sided permutation test. Seeds are not paired."""
    samples = values.to_numpy(), baseline.to_numpy()
    return _widened(_bootstrap(_gap, *samples), *samples)._replace(p=_p_of_gap(*samples))


def mean_or_difference(*samples: pd.Series) -> Estimate:
    """The `mean` of one sample, or the `difference` of two."""
    return mean(*samples) if len(samples) == 1 else difference(*samples)


def any_difference(groups: Sequence[pd.Series]) -> float:
    """The p-value of a permutation test that the groups' means differ. Seeds are not paired."""
    samples = [group.to_numpy() for group in groups]
    if len(samples) == 2:
        return _p_of_gap(*samples)
    test = scipy.stats.permutation_test(
        samples, _between, n_resamples=_RESAMPLES, batch=_BATCH, alternative="greater", rng=0
    )
    return float(test.pvalue)


def smallest_p(groups: Sequence[pd.Series]) -> float:
    """The least that `any_difference` could give with this many seeds, whatever their values."""
    sizes = [len(group) for group in groups]
    ways = math.factorial(sum(sizes)) // math.prod(map(math.factorial, sizes))
    # Groups of one size can trade places, and two groups are tested on both sides.
    trades = math.prod(map(math.factorial, collections.Counter(sizes).values()))
    return (2 if len(sizes) == 2 else trades) / ways


def holm(p: pd.Series) -> pd.Series:
    """P-values corrected for their number by Holm's method. NaN is not a test, and stays NaN."""
    rising = p.dropna().sort_values()
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def correlation(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    """Spearman's rho, and its two-sided permutation test. NaN where one side does not vary."""
    if len(first) < 3 or min(first.nunique(), second.nunique()) < 2:
        return math.nan, math.nan
    method = scipy.stats.PermutationMethod(_RESAMPLES, _BATCH, rng=0)
    test = scipy.stats.pearsonr(first.rank().to_numpy(), second.rank().to_numpy(), method=method)
    return float(test.statistic), float(test.pvalue)


def onsets(curves: pd.DataFrame, level: float = HIERARCHICAL) -> pd.Series:
    """The step from which each seed is above `level` at every evaluation; NaN if it ends below."""
    stays = (curves > level)[::-1].cummin()[::-1]
    return stays.idxmax().where(stays.any())


def _gap(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
    return first.mean(axis) - second.mean(axis)


def _p_of_gap(first: np.ndarray, second: np.ndarray) -> float:
    if min(len(first), len(second)) < 2 or math.isnan(_gap(first, second)):
        return math.nan
    samples = first, second
    test = scipy.stats.permutation_test(samples, _gap, n_resamples=_RESAMPLES, batch=_BATCH, rng=0)
    return float(test.pvalue)


def _between(*groups: np.ndarray, axis: int = -1) -> np.ndarray:
    """It orders the regroupings of the same seeds as the F of an analysis of variance does."""
    return np.sum([group.shape[axis] * group.mean(axis) ** 2 for group in groups], axis=0)


def _bootstrap(statistic: Callable[..., np.ndarray], *samples: np.ndarray) -> Estimate:
    value = float(statistic(*samples))
    if math.isnan(value) or min(map(len, samples)) < 2:
        return Estimate(value)
    batch = None if max(map(len, samples)) <= _FEW_SEEDS else _BATCH
    found = scipy.stats.bootstrap(
        samples, statistic, n_resamples=_RESAMPLES, batch=batch, method="percentile", rng=0
    )
    return Estimate(value, *map(float, found.confidence_interval))


def _widened(estimate: Estimate, *samples: np.ndarray) -> Estimate:
    """Its interval takes in the t interval, with Welch's degrees of freedom for two samples.

    With five seeds, a bootstrap interval alone misses the true mean about one time in six.
    """
    sizes = np.array([len(sample) for sample in samples])
    if sizes.min() < 2 or not np.isfinite(estimate[:3]).all():
        return estimate
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    if not variances.any():
        return estimate
    freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
    low, high = scipy.stats.t.interval(0.95, freedom, estimate.value, math.sqrt(variances.sum()))
    return estimate._replace(low=min(estimate.low, low), high=max(estimate.high, high))


def against_summary(values: np.ndarray, mean: float, sd: float, count: int) -> float:
    """The p-value of Welch's test against a sample of which only a summary was published."""
    if len(values) < 2:
        return np.nan
    ours = values.mean(), values.std(ddof=1), len(values)
    return float(scipy.stats.ttest_ind_from_stats(*ours, mean, sd, count, equal_var=False).pvalue)
