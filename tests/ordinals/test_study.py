import json

import numpy as np
import pandas as pd
import pytest

import hierjax
from hierjax import config
from hierjax.studies.ordinals import paper as ordinals
from hierjax.studies.ordinals import published, tables
from hierjax.studies.ordinals.trials import WORDS
from tests.ordinals import reference

TINY = ["--config.seeds=0-2", "--config.model.width=8", "--config.train.steps=20"]
INPUTS = {"onehot": "onehot", "word2vec10": "reduced", "word2vec300": "full"}


def test_the_papers_tests_follow_from_its_runs():
    runs = pd.read_csv(reference.find("coopmans_runs.csv")).query("category == 'hierarchical'")
    found = {}
    for test in ordinals.TESTS:
        groups = {k: g.percent for k, g in runs[runs.condition == test].groupby("input_vectors")}
        groups["random"] = runs.percent[runs.condition == f"{test}_random"]
        found[test] = tables.analyze(groups)
    assert [(round(a.f, 1), a.df) for a in found.values()] == [(16.7, (3, 396)), (15.5, (3, 396))]
    pair = found["extrapolation"].pairs["onehot", "random"]
    assert pair[:3] == pytest.approx((-4.63, -7.12, -2.15), abs=0.015)
    pair = found["interpolation"].pairs["word2vec10", "random"]
    assert pair == pytest.approx((4.66, 0.49, 8.84, 0.02), abs=0.011)


def test_our_copy_of_the_published_means_is_right():
    summary = pd.read_csv(reference.find("coopmans_summary.csv")).fillna(0)
    rows = summary[summary.category.isin(published.METRICS)].itertuples(index=False)
    for name, size, percent, inputs, metric, mean, sd, _ in rows:
        ours = published.RESULTS[name, size, percent, INPUTS[inputs]][metric]
        assert ours == pytest.approx((mean / 100, sd / 100), abs=0.000051)


def test_the_authors_own_runs_lie_within_sampling_error_unless_they_are_shifted():
    runs = pd.read_csv(reference.find("coopmans_runs.csv")).fillna(0)
    runs = runs[runs.category.isin(published.METRICS) & (runs.input_vectors == "onehot")]
    groups = runs.groupby(["condition", "train_size", "ambiguous_percent", "category"]).percent
    assert len(groups) > 100
    for (*cell, metric), percents in groups:
        values, theirs = percents.to_numpy() / 100, published.RESULTS[*cell, "onehot"][metric]
        assert tables.against_published(values, theirs) > 0.99
        shifted = values - 0.001 - values.std() / 2
        assert tables.against_published(shifted, theirs) < 0.001


def test_the_sweep_has_every_published_cell():
    points = config.load("ordinals_paper:quick").points.values()
    assert sorted(map(ordinals.identify, points)) == sorted(published.RESULTS)
    assert {(point.seeds, point.train.steps) for point in points} == {("0-3", 5000)}


def test_a_sweep_runs_without_vectors_and_then_with_them(hierjax_command, tmp_path):
    points = "--points=interpolation_reduced,interpolation_random"
    command = ["train", "--config=ordinals_figure12", f"--workdir={tmp_path}/run", points, *TINY]
    status, _, err = hierjax_command(*command)
    assert status == 0
    assert "want of word vectors: interpolation_reduced." in err
    assert "GoogleNews" in err

    rows = np.random.default_rng(0).normal(size=(10, 12))
    vectors = tmp_path / "vectors.txt"
    vectors.write_text(
        "".join(f"{w} {' '.join(map(str, r))}\n" for w, r in zip(WORDS, rows, strict=True))
    )
    status, out, err = hierjax_command(*command, f"--config.data.vectors={vectors}")
    assert (status, "Left out" in err, "finished already" in err) == (0, False, True)
    assert "F(1, 4) = " in out
    written = {path.name for path in (tmp_path / "run/report").iterdir()}
    assert written >= {"ordinals_figure9.png", "ordinals_figure12.pdf", "cells.csv", "tukey.csv"}

    page = (tmp_path / "run/report/report.html").read_text()
    assert ("Model: LSTM" in page, "model.cell" in page, "model.heads" in page) == (
        True,
        False,
        False,
    )

    # The folder is complete in itself, and the loaded models give the stored answers.
    vectors.unlink()
    run = hierjax.load(folder := tmp_path / "run/interpolation_reduced")
    stored = pd.read_json(folder / "predictions/test.jsonl", lines=True, dtype=False)
    own = stored[stored.seed == 1]
    assert run.predict(list(own.source))[1] == list(own.output)
    sure = np.exp(run.log_prob(list(own.source), list(own.output))[1])
    np.testing.assert_allclose(sure, own.specificity, atol=1e-5)
    accuracy = run.metrics.query("seed == 1 and split == 'test' and metric == 'accuracy'").value
    assert accuracy.item() == (own.output == own.target).mean()
    status, out, _ = hierjax_command("predict", folder, own.source.iloc[0])
    assert out.splitlines()[1] == f"1\t{own.source.iloc[0]}\t{own.output.iloc[0]}"
    status, _, err = hierjax_command("predict", folder, "first blue ball" + " blue" * 8)
    assert (status, "'first' does not fit" in err) == (2, True)


def test_data_writes_the_trials_that_a_simulation_gets(hierjax_command, tmp_path):
    flags = ["--config.data.name=mixed", "--config.data.ambiguous_percent=30", *TINY]
    assert (
        hierjax_command("train", "--config=lstm_ordinals", f"--workdir={tmp_path}/r", *flags)[0]
        == 0
    )
    assert (tmp_path / "r/report/ordinals_figure11.png").exists()
    hierjax_command("data", "mixed", flags[1], "--seed=2", "--out", tmp_path)
    records = map(json.loads, (tmp_path / "r/predictions/test.jsonl").read_text().splitlines())
    expected = [f"{r['source']}\t{r['target']}" for r in records if r["seed"] == 2]
    assert (tmp_path / "test.tsv").read_text().splitlines() == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("lstm_ordinals:small", "use :quick"),
        ("lm_form:quick", "use :small"),
        ("lm_form data.name=ambiguous", "Use --config=lstm_ordinals"),
        ("lm_form data.protocol=corrected", "has no effect"),
        ("lstm_ordinals data.name=hierarchial", "Did you mean 'hierarchical'"),
        ("lstm_ordinals data.ambiguous_percent=5", "data.name=mixed"),
        ("lstm_ordinals data.train_size=100000", "Give smaller sizes"),
        ("lstm_ordinals data.name=mixed data.train_size=4", "Raise data.train_size"),
        ("lstm_ordinals data.inputs=full", "GoogleNews"),
        ("lstm_ordinals data.inputs=full data.vectors=nowhere", "cannot read nowhere"),
        ("lstm_ordinals data.vectors=nowhere", "Set data.inputs"),
        ("lstm_ordinals model.layers=2", "one layer"),
        ("lstm_ordinals stop.patience=2", "has no effect"),
    ],
)
def test_bad_settings_are_refused(hierjax_command, tmp_path, flags, message):
    name, *keys = flags.split()
    overrides = [f"--config.{key}" for key in keys]
    status, _, err = hierjax_command(
        "train", f"--config={name}", f"--workdir={tmp_path}/r", *overrides
    )
    assert (status, message in err) == (2, True), err
    assert not (tmp_path / "r").exists()
