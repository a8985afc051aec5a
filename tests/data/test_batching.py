import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from hierjax.data import dealing, packing
from hierjax.data.batching import Shuffler
from hierjax.data.corpus import Corpus
from hierjax.studies.questions import examples

SIZES = arrays(
    np.int64, st.tuples(st.integers(1, 60), st.integers(1, 2)), elements=st.integers(1, 90)
)


@settings(max_examples=60)
@given(SIZES, st.integers(1, 8), st.integers(0, 99))
def test_each_epoch_has_each_example_once_and_every_row_fits(sizes, per_row, seed):
    deal = dealing.deal(sizes, per_row)
    epochs = Shuffler(deal, per_row)(seed, 0, 3 * len(deal.rows)).reshape(3, -1, per_row)
    for rows in epochs:
        present = rows != dealing.EMPTY
        assert sorted(rows[present]) == list(range(len(sizes)))
        assert (~present).sum() < per_row
        assert ((sizes[rows] * present[..., None]).sum(axis=1) <= deal.widths).all()


@pytest.fixture(scope="module")
def shuffler():
    return Shuffler(dealing.deal(np.random.default_rng(0).integers(5, 15, (400, 1)), 4), 8)


def test_an_update_has_batch_size_examples(shuffler):
    order = shuffler(0, 0, 120)
    assert order.shape == (120, 2, 4)
    assert (order != dealing.EMPTY).all()


def test_order_depends_on_seed_and_step_alone(shuffler):
    whole = shuffler(3, 0, 130)
    shuffler(4, 0, 70)
    for start, stop in ((99, 130), (0, 1), (45, 55)):
        np.testing.assert_array_equal(shuffler(3, start, stop), whole[start:stop])
    assert (whole != shuffler(4, 0, 130)).mean() > 0.95
    assert (whole[:50] != whole[50:100]).mean() > 0.95


def test_an_example_meets_new_companions_at_a_random_step(shuffler):
    epochs = shuffler(0, 0, 50 * 1000).reshape(1000, 50, 8)
    _, steps, _ = np.nonzero(epochs == 7)
    assert stats.chisquare(np.bincount(steps, minlength=50)).pvalue > 0.01
    assert len(np.unique(epochs[np.arange(1000), steps])) == 400


@pytest.mark.parametrize("name", ["form", "meaning"])
def test_nearly_all_tokens_are_real(name):
    train = Corpus.encode(examples.generate(name, examples.Sizes(4000, 1, 1, 1, 1))).splits["train"]
    for encoder in (False, True):
        assert dealing.best_deal(packing.stream_sizes(train, encoder), [1, 2, 4, 8]).fill > 0.92
