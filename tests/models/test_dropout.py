import jax
import numpy as np
import pytest
from scipy import stats

from hierjax.models.dropout import Dropout, draw_noise, keep_mask

SHAPE = (4, 90, 128)


def masks(site="a", rate=0.1, steps=64):
    keys = jax.random.split(jax.random.key(0), steps)
    return np.asarray(jax.vmap(lambda key: keep_mask(draw_noise(key), site, SHAPE, rate))(keys))


def assert_standard_normal(scores):
    """Bounds that true randomness breaks less than once in 10,000 tries."""
    scores = np.ravel(scores)
    assert abs(scores.mean()) * np.sqrt(len(scores)) < 4.5
    assert 1e-5 < stats.chi2(len(scores)).cdf((scores**2).sum()) < 1 - 1e-5


@pytest.mark.parametrize("rate", [0.1, 0.5])
@pytest.mark.parametrize("axes", [(0,), (3,), (1, 2), (1, 2, 3)])
def test_counts_are_binomial_for_each_unit_token_feature_and_step(rate, axes):
    drawn = masks(rate=rate)
    count = np.prod([drawn.shape[axis] for axis in axes])
    assert_standard_normal(
        (drawn.sum(axes) - count * (1 - rate)) / np.sqrt(count * rate * (1 - rate))
    )


def test_neighbours_steps_and_layers_are_uncorrelated():
    here, elsewhere = ((masks(site).reshape(64, -1) - 0.9) / 0.3 for site in "ab")
    others = [np.roll(here, lag, axis=1) for lag in (1, 2, 3, 16, 128, 90 * 128)]
    for other in (*others, np.roll(here, 1, axis=0), elsewhere):
        assert_standard_normal((here * other).sum(axis=1) / np.sqrt(here.shape[1]))


def test_a_mask_under_vmap_is_the_mask_alone():
    key = jax.random.split(jax.random.key(0), 64)[5]
    np.testing.assert_array_equal(masks()[5], keep_mask(draw_noise(key), "a", SHAPE, 0.1))


def test_kept_units_are_scaled_and_nothing_happens_without_noise():
    ones, layer = np.ones(1000, np.float32), Dropout(0.2)
    assert np.unique(layer.apply({}, ones, draw_noise(jax.random.key(0)))).tolist() == [0, 1.25]
    np.testing.assert_array_equal(layer.apply({}, ones, None), ones)
