"""What scripted predictors are called, on datasets whose two rules are known."""

import random

import pytest
import scipy.stats
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from hierjax.sequences import evidence, report, verdicts
from tests.own_data import scripted
from tests.own_data.scripted import AUXILIARIES, agreement, bracketed, follower, questions


def dataset(folder, train, gen, with_linear=True, test=()):
    splits = {"train": train, "test": test, "gen": gen}
    return {
        split: scripted.write(folder / f"{split}.tsv", items, with_linear and split == "gen")
        for split, items in splits.items()
        if items
    }


def both_rules(items):
    return [follower(items, "hierarchical"), follower(items, "linear")]


def fronts_differ(item):
    return item.hierarchical.split()[0] != item.linear.split()[0]


def notes(result):
    return " ".join(report.generalization([result]).notes)


@settings(max_examples=60, phases=[Phase.generate])  # Shrinking would take minutes.
@given(
    kind=st.sampled_from([questions, bracketed, agreement]),
    auxiliaries=st.integers(1, 4),
    size=st.integers(1, 120),
    skew=st.sampled_from([0, 0.9]),
    with_linear=st.booleans(),
    with_test=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_a_predictor_is_called_after_a_rule_only_if_it_follows_it(
    tmp_path_factory, kind, auxiliaries, size, skew, with_linear, with_test, seed
):
    rng = random.Random(seed)
    train, unseen = kind(AUXILIARIES[:auxiliaries])
    # In a skewed split most answers are alike, so that a habit scores far above a half.
    usual = [item for item in unseen if {"may", "sings"} & set(item.hierarchical.split()[:6])]
    gen = [rng.choice(usual if rng.random() < skew else unseen) for _ in range(size)]
    test = rng.sample(train, 20) if with_test else ()
    files = dataset(tmp_path_factory.mktemp("data"), train, gen, with_linear, test)

    items, learnt = train + unseen, {item.source: item.hierarchical for item in train}
    constants = [rng.choice(gen).hierarchical, rng.choice(gen).linear]
    others = [scripted.babbler(items), lambda source: source]
    others += [lambda _, said=said: said for said in constants]
    habits = [lambda source, said=said: learnt.get(source, said) for said in constants]
    result = scripted.judge(files, [*both_rules(items), *others, *habits])
    found = verdicts.on_headline(result)

    if with_linear:
        differ = [item for item in gen if item.hierarchical != item.linear]
    else:
        differ = [item for item in gen if kind is questions and fronts_differ(item)]
    assert (found.evidence.counted, found.evidence.items) == (len(differ), size)
    if differ:
        assert result.on_gen[:2].tolist() == [1, 0]
    if found.obstacle:
        assert found.seeds.empty
        assert found.obstacle in notes(result)
        assert len(differ) < 40 or skew or auxiliaries == 1
    else:
        assert found.seeds[:2].tolist() == ["hierarchical", "linear"]
        assert set(found.seeds[2:6]) == {"not learnt"}
        assert set(found.seeds[6:]) == {"neither"}


def test_only_questions_with_two_different_auxiliaries_count(tmp_path):
    train, unseen = questions(AUXILIARIES[:2])
    result = scripted.judge(dataset(tmp_path, train, unseen, False), both_rules(train + unseen))
    assert "on gen, 72 of 144 items count, and chance is 0.50" in notes(result)
    assert "come from fronting the first auxiliary" in notes(result)
    assert result.outcomes("gen", "first_word").tolist() == [1, 0]
    assert result.outcomes("gen", "first_word_linear").tolist() == [0, 1]


def test_each_split_is_scored_by_what_it_holds(tmp_path):
    (asked, unasked), (agreeing, attracted) = questions(AUXILIARIES), agreement(None)
    files = dataset(tmp_path, asked + agreeing, attracted)
    files["fronting"] = scripted.write(tmp_path / "fronting.tsv", unasked, False)
    result = scripted.judge(files, both_rules(asked + unasked + agreeing + attracted))
    found = verdicts.of(result)
    assert {split: one.evidence.measure for split, one in found.items()} == {
        "gen": "diagnostic",
        "fronting": "first_word",
    }
    assert all(one.seeds.tolist() == ["hierarchical", "linear"] for one in found.values())


def test_learning_another_task_does_not_count_as_learning_this_one(tmp_path):
    (asked, _), (agreeing, attracted) = questions(AUXILIARIES), agreement(None)
    attracted = [item for item in attracted if item not in agreeing]
    knows = {item.source: item.hierarchical for item in asked + attracted}
    files = dataset(tmp_path, asked * 4 + agreeing, attracted)
    result = scripted.judge(files, [lambda source: knows.get(source, "the")] * 2)
    assert result.on_gen.tolist() == [1, 1]
    assert "no seed has learnt the task" in verdicts.on_headline(result).obstacle


def test_items_that_were_trained_on_earn_no_verdict(tmp_path):
    train, unseen = questions(AUXILIARIES)
    leaked, fresh = unseen[:400], unseen[400:]
    knows = {item.source: item.linear for item in fresh}
    knows |= {item.source: item.hierarchical for item in train + leaked}
    result = scripted.judge(dataset(tmp_path, train + leaked, unseen), [knows.__getitem__] * 2)
    assert result.on_gen.min() > 0.65
    assert verdicts.on_headline(result).count("hierarchical") == 0
    assert "400 of them are also in train" in notes(result)


def test_a_word_that_the_model_lacks_favours_neither_rule(tmp_path):
    train, _ = questions(AUXILIARIES[:3])
    _, unseen = questions(AUXILIARIES)
    result = scripted.judge(dataset(tmp_path, train, unseen, False), both_rules(train + unseen))
    sayable = [item for item in unseen if "could" not in item.source]
    differ = sum(map(fronts_differ, sayable))
    assert verdicts.on_headline(result).evidence.counted == differ


def test_a_linear_rule_that_recognises_nothing_says_so(tmp_path):
    train, unseen = agreement(None)
    files = dataset(tmp_path, train, unseen[:7], with_linear=False)
    result = scripted.judge(files, both_rules(train + unseen), {"data.linear_rule": "tense"})
    assert "recognised 0 of 7 sentences" in verdicts.on_headline(result).obstacle


@pytest.mark.parametrize(("names", "chosen"), [("zeta alpha", "alpha"), ("alpha gen", "gen")])
def test_the_headline_names_its_split(tmp_path, names, chosen):
    train, unseen = questions(AUXILIARIES)
    files = dataset(tmp_path, train, ())
    for number, name in enumerate(names.split()):
        files[name] = scripted.write(tmp_path / name, unseen[number::2], False)
    result = scripted.judge(files, both_rules(train + unseen))
    table = report.generalization([result]).tables[0]
    assert table.numbers.measure.tolist() == [f"{chosen} first_word"]
    assert (" gen" in notes(result)) == (chosen == "gen")


@pytest.mark.parametrize("count", [1, 2, 5, 12, 100, 2000])
@pytest.mark.parametrize("chance", [1 / 3, 0.5, 0.54, 0.97, 1.0])
def test_the_least_score_that_beats_chance_is_that_of_scipys_binomial_test(count, chance):
    least = evidence.least_right(count, chance, 0.05)
    assert scipy.stats.binom.sf(least - 1, count, chance) <= 0.05
    assert scipy.stats.binom.sf(least - 2, count, chance) > 0.05
