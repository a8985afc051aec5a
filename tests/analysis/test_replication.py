"""Reports on made-up metrics, for which the right tables and verdicts are known."""

import dataclasses
import math

import pandas as pd
import pytest

from hierjax.config import settings
from hierjax.reporting import curves, stats
from hierjax.sequences import tables
from hierjax.storage.runs import Row
from hierjax.studies.questions import claims, paper, plots, report

LOW, HIGH, MIXED = (0.0, 0.02, 0.04, 0.06), (0.8, 0.9, 0.95, 1.0), (0.0, 0.05, 0.9, 1.0)


def result(setup, dataset, ends, changes=None, finished=True, rows=()):
    config = paper.Point(setup, dataset).config()
    config = settings.build(config, {"seeds": range(len(ends))}, changes or {})
    rows = [*rows]
    for seed, end in enumerate(ends):
        for step, value in ((10, 0.1), (20, end), (30, end)):
            rows.append(Row(step, seed, "gen", "first_word", value))
            rows.append(Row(step, seed, "gen", "first_word_linear", 1 - value))
            rows.append(Row(step, seed, "test", "exact_match", 1.0))
    return curves.Result(f"{setup}_{dataset}", config, pd.DataFrame(rows), finished, None)


def numbers(name, *results):
    found = [*tables.build(results), *report.replication(results).tables]
    return next(table.numbers for table in found if table.name == name)


def test_a_two_peaked_condition_is_shown_as_such_beside_the_published_value():
    (row,) = numbers("conditions", result("exp1", "meaning", (0, 0, 0.9, 1, 1))).to_dict("records")
    expected = {"mean": 0.58, "median": 0.9, "hierarchical_share": 0.6, "onset_median": 20}
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert (row["low"] < 0.3, row["high"] > 0.9, row["published_mean"]) == (True, True, 0.6)


def test_a_run_is_compared_with_its_own_control_or_else_with_the_first_run():
    results = [
        result("lm", "form", MIXED),
        result("seq2seq", "form", LOW),
        result("seq2seq", "meaning", HIGH),
        result("seq2seq", "parse", HIGH, {"model.width": 64}),
    ]
    found = numbers("comparisons", *results)
    assert found[["run", "against"]].to_numpy().tolist() == [
        ["seq2seq_meaning", "seq2seq_form"],
        ["seq2seq_parse", "lm_form"],
    ]
    assert (found.difference[0], found.p[0]) == pytest.approx((0.8825, 2 / 70))


def test_of_two_controls_the_one_with_the_same_seeds_is_taken():
    results = [result("lm", d, ends) for ends in (LOW, LOW[:3]) for d in ("form", "meaning")]
    assert [results[n].control_among(results) for n in (1, 3)] == [results[0], results[2]]


def test_the_last_evaluation_counts_though_it_has_fewer_metrics():
    rows = [Row(10, seed, "gen", "first_word_transitive", 0.0) for seed in range(4)]
    assert result("lm", "form", LOW, rows=rows).step == 30


@pytest.mark.parametrize(
    ("dataset", "claim", "ours", "control", "verdict"),
    [
        ("meaning", "above form", HIGH, LOW, "holds"),
        ("meaning", "above form", LOW, HIGH, "does not hold"),
        ("meaning", "above form", LOW, LOW, "does not hold"),
        ("meaning", "above form", MIXED, LOW, "undecided"),
        ("meaning", "above form", HIGH[:3], LOW, "undecided"),
        ("meaning", "above form", (*HIGH, math.nan), LOW, "undecided"),
        ("meaning", "above form early on", HIGH, LOW, "does not hold"),
        ("meaning", "less spread than form", HIGH, MIXED, "holds"),
        ("meaning", "less spread than form", LOW, LOW, "undecided"),
        ("parse", "no gain over form", (1, 1, 1, 1), (1, 1, 1, 0.98), "undecided"),
        ("form_no_agr", "below form", LOW, LOW, "undecided"),
        ("form", "rises after test is learned", HIGH, None, "holds"),
        ("form", "rises after test is learned", LOW, None, "does not hold"),
        ("parse", "no gain over form", LOW, LOW, "holds"),
        ("parse", "no gain over form", HIGH, LOW, "does not hold"),
        ("parse", "no gain over form", MIXED, MIXED, "undecided"),
        ("form_no_agr", "linear", LOW, None, "holds"),
        ("form_no_agr", "linear", HIGH, None, "does not hold"),
        ("form_no_agr", "linear", MIXED, None, "undecided"),
        # The bootstrap interval alone would end below a half.
        ("form_no_agr", "linear", (0.2, 0.2, 0.2, 0.3, 0.65), None, "undecided"),
    ],
)
def test_verdicts(dataset, claim, ours, control, verdict):
    results = [result("lm", dataset, ours), *([result("lm", "form", control)] if control else [])]
    found = {f.text: f.verdict for f in claims.check(results) if f.result is results[0]}
    assert found[claim] == verdict


def test_likeness_needs_a_narrow_interval():
    (claim,) = (claim for claim in claims.CLAIMS if claim.relation == "like")
    estimates = [(0, -0.05, 0.05, 0.9), (0, -0.3, 0.3, 0.9), (0.4, 0.2, 0.6, 0.01)]
    verdicts = [claims.verdict(claim, stats.Estimate(*estimate), 0.5) for estimate in estimates]
    assert verdicts == ["holds", "undecided", "does not hold"]


def test_an_unfinished_run_decides_nothing_and_a_scaled_one_is_marked():
    assert set(numbers("verdicts", result("lm", "form", HIGH, finished=False)).verdict) == {
        "undecided"
    }
    results = result("lm", "form", HIGH), result("seq2seq", "form", LOW, {"train.steps": 30})
    found = numbers("verdicts", *results)
    assert dict(zip(found.run, found.settings, strict=True)) == {
        "lm_form": "paper's",
        "seq2seq_form": "other",
    }


@pytest.mark.parametrize(
    ("setup", "changes", "marked"),
    [
        ("exp1", paper.HIGH_RATE, "paper's"),
        ("exp1", paper.HIGH_RATE | {"model.width": 64}, "other"),
        ("lm", paper.HIGH_RATE, "other"),
    ],
)
def test_only_experiment_1_leaves_its_recipe_open(setup, changes, marked):
    assert set(numbers("verdicts", result(setup, "form", LOW, changes)).settings) == {marked}


def test_a_control_has_the_same_recipe():
    results = [result("exp1", "meaning", HIGH, paper.HIGH_RATE), result("exp1", "form", LOW)]
    assert "above form" not in {found.text for found in claims.check(results)}


@pytest.mark.parametrize("changes", [{"model.cell": "lstm"}, {"data.disambiguating": 10}])
def test_another_experiment_gets_none_of_the_papers_verdicts(changes):
    other = result("lm", "meaning", HIGH, changes)
    assert not list(claims.check([other, result("lm", "form", LOW, changes)]))
    assert numbers("conditions", other).published.tolist() == [""]


def test_a_claim_is_undecided_while_a_seed_has_not_learnt_the_task():
    run = result("seq2seq", "form", LOW)
    assert {found.text: found.verdict for found in claims.check([run])}["linear"] == "holds"
    rows = run.metrics.copy()
    rows.loc[(rows.split == "test") & (rows.seed == 2), "value"] = 0.5
    run = curves.Result(run.name, run.config, rows, True, None)
    assert {found.text: found.verdict for found in claims.check([run])}["linear"] == "undecided"


def learner(dataset, gen, learnt_from):
    """Has the given `gen` scores at steps 0, 1 and so on, and a first step for each seed."""
    rows = [
        Row(step, seed, split, metric, value)
        for seed, first in enumerate(learnt_from)
        for step, score in enumerate(gen)
        for split, metric, value in [
            ("gen", "first_word", score + seed / 100),
            ("gen", "first_word_linear", 1 - score - seed / 100),
            ("test", "exact_match", float(step >= first)),
        ]
    ]
    return dataclasses.replace(result("lm", dataset, LOW), metrics=pd.DataFrame(rows))


@pytest.mark.parametrize(
    ("ours_from", "control_from", "gain", "verdict"),
    [
        ((0, 0, 0, 0), (0, 0, 0, 0), 0.25, "holds"),
        ((1, 1, 1, 1), (0, 0, 0, 0), 0, "does not hold"),
        ((0, 0, 0, 1), (0, 0, 0, 0), 0, "does not hold"),
        ((0, 0, 0, 0), (1, 0, 0, 0), 0, "does not hold"),
        ((2, 2, 2, 2), (0, 0, 0, 0), math.nan, "undecided"),
    ],
)
def test_guessing_is_no_early_gain(ours_from, control_from, gain, verdict):
    ours = learner("meaning", (0.5, 0.2, 0.2, 0.2, 0.2, 0.2), ours_from)
    control = learner("form", (0.0, 0.2, 0.2, 0.2, 0.2, 0.2), control_from)
    found = numbers("verdicts", ours, control).set_index("claim").loc["above form early on"]
    assert (found.value, found.verdict) == (pytest.approx(gain, nan_ok=True), verdict)


def test_a_stopped_seeds_curve_holds_its_best_weights_value():
    rows = [Row(30, seed, "train", "best_step", step) for seed, step in enumerate((15, 30))]
    found = result("exp1", "form", (0.7, 0.3), rows=rows).curves("gen", "first_word")
    assert found.index.tolist() == [10, 15, 20, 30]
    assert found[0].tolist() == [0.1, 0.7, 0.7, 0.7]
    assert found[1].tolist() == pytest.approx([0.1, 0.2, 0.3, 0.3])


def test_the_papers_figures_are_drawn_when_their_runs_are_there():
    points = [*paper.FIGURES[2].points(), *paper.FIGURES[3].points(), ("lm", "parse")]
    drawn = {name: f for name, _, f in plots.figures([result(*p, MIXED) for p in points])}
    assert [name for name in drawn if name.startswith("figure")] == ["figure2", "figure3"]
    assert [axes.get_title().split("\n")[0] for axes in drawn["figure3"].axes] == [
        "Language model: form",
        "Language model: meaning",
        "Encoder-decoder: form",
        "Encoder-decoder: meaning",
    ]
    dots = [c for c in drawn["figure2"].axes[1].collections if c.get_label() == "each seed"]
    assert [tuple(part.get_offsets()[:, 1]) for part in dots] == [MIXED, MIXED]
