import numpy as np
import pytest

from hierjax.data import deal_cache, dealing


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:300], lambda b: b[:300] + b"x" + b[301:]]
)
def test_a_deal_is_made_once_and_again_if_its_file_is_damaged(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("HIERJAX_CACHE", str(tmp_path))
    sizes = np.random.default_rng(0).integers(3, 20, (200, 2))
    expected, made, make = dealing.best_deal(sizes, [2, 4]), [], dealing.best_deal
    monkeypatch.setattr(dealing, "best_deal", lambda *given: made.append(1) or make(*given))

    def check(deals_made):
        found = deal_cache.best_deal(sizes, [2, 4])
        assert (found.rows.tolist(), found.widths) == (expected.rows.tolist(), expected.widths)
        assert len(made) == deals_made

    check(1)
    check(1)
    (path,) = tmp_path.glob("deals/*")
    path.write_bytes(damage(path.read_bytes()))
    check(2)
    assert deal_cache.best_deal(sizes[::-1], [2, 4]).rows.tolist() != expected.rows.tolist()
