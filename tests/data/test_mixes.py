import collections

import numpy as np
import pytest

from hierjax import config
from hierjax.errors import InputError
from hierjax.sequences import datasets
from tests import tiny


def make(name="meaning", **keys):
    changes = {"data.name": name} | {f"data.{key}": value for key, value in keys.items()}
    return datasets.recipe(config.load("lm_form", tiny.SETTINGS | changes).points[""].data).make()


def meanings(splits):
    return {pair.source: pair.target for pair in splits["train"] if pair.source.endswith("TRANS")}


def test_shares_of_meanings_are_nested_from_form_to_meaning():
    shares = [meanings(make(meaning_percent=percent)).items() for percent in (10, 50, 100)]
    assert [len(share) for share in shares] == [24, 120, 240]
    assert shares[0] <= shares[1] <= shares[2]
    assert make(meaning_percent=0) == make("form")


def test_noise_touches_its_share_of_meanings_alone():
    clean, swapped = meanings(make()), make(noise_percent=25)
    wrong = [target for source, target in meanings(swapped).items() if target != clean[source]]
    assert len(wrong) == 60
    assert set(wrong) <= set(clean.values())
    assert swapped["train"][::2] == make("form")["train"]

    noisy = meanings(make(noise_percent=25, noise="tokens"))
    pairs = [zip(noisy[source].split(), clean[source].split(), strict=True) for source in clean]
    assert np.mean([a != b for pair in pairs for a, b in pair]) == pytest.approx(0.245, abs=0.02)


def test_disambiguating_questions_are_like_gen_and_not_in_it():
    plain, mixed = make("form"), make("form", disambiguating=5)
    added = mixed["train"][240:]
    assert mixed["gen"] == plain["gen"]
    assert len(set(added) - set(plain["gen"])) == 5
    assert all(pair.source.endswith("QUEST") and "subject_rc" in pair.tags for pair in added)


def test_constructions_are_dropped_or_repeated_with_their_meanings():
    plain = make()["train"]
    counts = collections.Counter(make(weights="subject_rc=0, subject_pp=2")["train"])
    for pair in plain:
        third = pair.source.split()[2]
        expected = 0 if third in ("who", "that") else 1 if third.startswith("do") else 2
        assert counts[pair] == expected
    halved = make(weights="transitive=0.5")["train"]
    assert 0.6 < len(halved) / len(plain) < 0.85
    assert [p.source[:-6].strip() for p in halved[1::2]] == [p.sentence for p in halved[::2]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"name": "form", "meaning_percent": 5}, "has none"),
        ({"weights": "subject_cr=0"}, "Did you mean 'subject_rc'"),
        ({"weights": "subject_rc"}, "cannot be read"),
        ({"weights": "DECL=0,QUEST=0,TRANS=0"}, "no training pairs"),
    ],
)
def test_bad_mixes_are_named(keys, message):
    with pytest.raises(InputError, match=message):
        make(**keys)


def test_fresh_data_differs_by_seed_and_spares_the_held_out():
    changes = {"data.fresh": "true", "data.test_size": 3_000, "data.train_size": 400}
    together, alone = (tiny.experiment(changes=changes | {"seeds": s}) for s in ("0,3", "3"))
    corpus = together.corpus

    def sentences(part):
        return {tuple(part.pair(index)[0][:-1]) for index in range(len(part))}

    own = [sentences(corpus.own_train(seed)) for seed in (0, 3)]
    assert list(map(len, own)) == [400, 400]
    assert len(own[0] & own[1]) < 10
    assert not (own[0] | own[1]) & sentences(corpus.splits["test"])
    batches = [
        d.batch(d.arrays, d.order(3, 5, 6)[0])
        for d in (together.learner.dataset, alone.learner.dataset)
    ]
    tiny.assert_equal(*batches)
