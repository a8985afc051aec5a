"""Statistics across seeds. They assume no distribution, because seeds are often two-peaked."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.stats

HIERARCHICAL = 0.5
"""A seed is hierarchical if more than this share of its first words on `gen` are."""
CLEARLY = 0.75
"""Guessing between the two auxiliaries scores `HIERARCHICAL`, so reports count this level too."""

_RESAMPLES = 9_999
_BATCH = 500  # Bounds the memory that thousands of seeds need.


class Estimate(NamedTuple):
    """A value with its 95% percentile bootstrap interval and, for a difference, its p-value."""

    value: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


def mean(values: pd.Series) -> Estimate:
    """The mean over seeds. One seed gives no interval."""
    return _bootstrap(np.mean, values.to_numpy())


def difference(values: pd.Series, baseline: pd.Series) -> Estimate:
    """The difference of two means, with a two-sided permutation test. Seeds are not paired."""
    samples = values.to_numpy(), baseline.to_numpy()
    estimate = _bootstrap(_gap, *samples)
    if math.isnan(estimate.low):
        return estimate
    test = scipy.stats.permutation_test(samples, _gap, n_resamples=_RESAMPLES, batch=_BATCH, rng=0)
    return estimate._replace(p=float(test.pvalue))


def correlation(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    """Spearman's rho, and its two-sided permutation test. NaN where one side does not vary."""
    if len(first) < 3 or min(first.nunique(), second.nunique()) < 2:
        return math.nan, math.nan
    method = scipy.stats.PermutationMethod(_RESAMPLES, _BATCH, rng=0)
    test = scipy.stats.pearsonr(first.rank().to_numpy(), second.rank().to_numpy(), method=method)
    return float(test.statistic), float(test.pvalue)


def onsets(curves: pd.DataFrame) -> pd.Series:
    """The step from which each seed is hierarchical at every evaluation; NaN if it ends linear."""
    stays = (curves > HIERARCHICAL)[::-1].cummin()[::-1]
    return stays.idxmax().where(stays.any())


def _gap(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
    return first.mean(axis) - second.mean(axis)


def _bootstrap(statistic: Callable[..., np.ndarray], *samples: np.ndarray) -> Estimate:
    value = float(statistic(*samples))
    if math.isnan(value) or min(map(len, samples)) < 2:
        return Estimate(value)
    found = scipy.stats.bootstrap(
        samples, statistic, n_resamples=_RESAMPLES, batch=_BATCH, method="percentile", rng=0
    )
    return Estimate(value, *map(float, found.confidence_interval))
