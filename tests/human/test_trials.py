import csv
import hashlib
from collections import Counter

import pytest

from hierjax.studies.ordinals.human import coding, trials, wording
from hierjax.studies.ordinals.semantics import Item, Phrase


def places(picture, fits):
    return [place for place, item in enumerate(picture, 1) if fits(item)]


@pytest.mark.parametrize("seed", range(3))
def test_experiment_1_follows_the_design(seed):
    cells = Counter()
    for trial in trials.generate(1, seed):
        k, colour, _ = trial.phrase
        assert [item.shape for item in trial.picture] == ["ball"] * 8
        matches = places(trial.picture, Item(colour).__eq__)
        target, converges = matches[k - 1], matches[k - 1] == k
        assert (k in matches) == (converges or k > 1)
        assert trial.targets() == (target, k if k in matches else None)
        condition = "convergent" if converges else "divergent" if k > 1 else "first"
        assert coding.key(trial).condition == condition
        cells[converges, k, colour] += 1
    assert list(cells.values()) == [8] * 24


@pytest.mark.parametrize("seed", range(3))
def test_experiment_2_follows_the_design(seed):
    found = trials.generate(2, seed)
    assert list(Counter(trial.phrase for trial in found).values()) == [8] * 24
    assert len(set(found)) == 192
    for trial in found:
        k, colour, shape = trial.phrase
        right = places(trial.picture, Item(colour, shape).__eq__)[k - 1]
        in_colour = places(trial.picture, lambda item, colour=colour: item.colour == colour)
        left = in_colour[k - 1]
        assert len(trial.picture) == 8
        assert trial.targets() == (right, left)
        assert right == (in_colour[k] if k > 1 else left)
        assert coding.key(trial).condition == ("divergent" if k > 1 else "first")


def test_a_picture_repeats_only_where_there_are_too_few():
    repeated = [trial for trial, count in Counter(trials.generate(1, 0)).items() if count > 1]
    assert {(t.phrase.ordinal, coding.key(t).condition) for t in repeated} == {(6, "convergent")}


def test_a_seed_keeps_its_list():
    # A study may make its page again on another Python, or with a later hierjax.
    lists = repr([trials.generate(experiment, 0) for experiment in (1, 2)])
    assert hashlib.sha256(lists.encode()).hexdigest()[:12] == "0c9f99cd26e5"
    assert trials.generate(1, 0) != trials.generate(1, 1)


def test_similar_codes_get_unrelated_orders():
    orders = [trials.order(1, 0, f"P{n}") for n in range(200)]
    assert all(sorted(order) == list(range(1, 193)) for order in orders)
    # By chance, each item comes half way on average, and is followed by its neighbour once in 192.
    means = [sum(order.index(item) for order in orders) / 200 for item in range(1, 193)]
    assert 80 < min(means) < max(means) < 111
    neighbours = sum(order[i] + 1 == order[i + 1] for order in orders for i in range(191))
    assert 150 < neighbours < 250


@pytest.mark.parametrize(
    ("phrase", "language", "sentence"),
    [
        (Phrase(2, "blue"), "en", "Click on the second blue ball"),
        (Phrase(2, "blue"), "nl", "Klik op de tweede blauwe bal"),
        (Phrase(6, "green", "triangle"), "nl", "Klik op de zesde groene driehoek"),
    ],
)
def test_sentences(phrase, language, sentence):
    assert wording.sentence(phrase, language) == sentence


def test_both_languages_have_every_text():
    assert wording.TEXTS["en"].keys() == wording.TEXTS["nl"].keys()


def test_the_list_comes_in_a_participants_order(hierjax_command, tmp_path):
    out = tmp_path / "new" / "trials.csv"
    assert hierjax_command("human", "trials", 2, "--participant", "p1", "--out", out).status == 0
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert [int(row["item"]) for row in rows] == trials.order(2, 0, "P1")
    for row in rows:
        for column in ("hierarchical_target", "rival_target"):
            item = row["picture"].split()[int(row[column]) - 1]
            assert row["sentence"].endswith(item.replace("-", " "))


def test_other_content_is_replaced_only_by_force(hierjax_command, tmp_path):
    command = "human", "trials", 1, "--out", (out := tmp_path / "trials.csv")
    assert [hierjax_command(*command).status for _ in range(2)] == [0, 0]
    before = out.read_bytes()
    assert "--force" in hierjax_command(*command, "--seed", 1).err
    assert out.read_bytes() == before
    assert hierjax_command(*command, "--seed", 1, "--force").status == 0
    assert out.read_bytes() != before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trials 1 --seed -1", "the seed is -1"),
        ("trials 1 --participant a,b", "up to 32 characters"),
        ("page 1 --gap -5", "--gap is -5"),
        ("page 3", "invalid choice"),
        ("simulate 1 --participants 1000000", "1 to 1,000"),
        ("simulate 1 --error-rate nan", "from 0 to 1"),
    ],
)
def test_bad_options_write_nothing(hierjax_command, tmp_path, arguments, message):
    outcome = hierjax_command("human", *arguments.split(), "--out", tmp_path / "out.html")
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert message in outcome.err
