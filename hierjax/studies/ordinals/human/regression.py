"""Logistic regression with only an intercept, which has a closed form."""

import math
from typing import NamedTuple

import scipy.special
import scipy.stats


class Fit(NamedTuple):
    """The log odds of the rival reading, with Wald's test and an exact one.

    If either count is zero, the likelihood has no maximum and Wald's numbers are NaN. The exact
    (Clopper-Pearson) 95% interval for beta and the binomial test against one half still hold.
    """

    beta: float = math.nan
    se: float = math.nan
    z: float = math.nan
    p: float = math.nan
    exact_low: float = math.nan
    exact_high: float = math.nan
    exact_p: float = math.nan


PUBLISHED = {1: Fit(-6.27, 0.58, -10.84), 2: Fit(-6.45, 0.45, -14.42)}


def fit(rival: int, hierarchical: int) -> Fit:
    """The fit to so many responses of each reading."""
    if not rival and not hierarchical:
        return Fit()
    test = scipy.stats.binomtest(rival, rival + hierarchical)
    low, high = map(float, scipy.special.logit(test.proportion_ci()))
    exact = Fit(exact_low=low, exact_high=high, exact_p=float(test.pvalue))
    if not rival or not hierarchical:
        return exact
    beta, se = math.log(rival / hierarchical), math.sqrt(1 / rival + 1 / hierarchical)
    return exact._replace(beta=beta, se=se, z=beta / se, p=math.erfc(abs(beta / se) / math.sqrt(2)))
