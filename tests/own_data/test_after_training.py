"""What a researcher does with a finished run on their own files."""

import io
import shutil

import jax
import pandas as pd
import pytest

import hierjax
from tests import tiny
from tests.own_data import scripted

TRAIN, UNSEEN = scripted.questions(scripted.AUXILIARIES)
SETTINGS = {key: value for key, value in tiny.SETTINGS.items() if not key.startswith("data.")}
SETTINGS |= {"data.name": "files", "data.marker": "go", "train.steps": 40, "eval.every": 20}


def frame(items, **labels):
    pairs = [(item.source.removesuffix(" ask"), item.hierarchical) for item in items]
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(**labels)


GEN = frame(UNSEEN[3:27], depth=["one", "two"] * 12)
NOVEL = frame(UNSEEN[40:52]).replace("the kea", "the wren", regex=True)
NOVEL.loc[0, "source"] = NOVEL.loc[0, "target"] = "a wren sang"


def train(folder, sweep=None, **splits):
    files = {f"data.files.{name}": data for name, data in splits.items()}
    keys = SETTINGS | {"data.files.train": frame(TRAIN), "data.files.gen": GEN} | files
    keys = {key: value for key, value in keys.items() if key not in (sweep or ())}
    return hierjax.train("lm_form", folder, keys, sweep=sweep)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train(tmp_path_factory.mktemp("own") / "run")


def test_evaluation_files_never_change_the_model(finished, tmp_path):
    run, other = hierjax.load(finished), hierjax.load(train(tmp_path / "more", novel=NOVEL))
    tiny.assert_equal(other.params, run.params)
    assert {len(leaf) for leaf in jax.tree.leaves(run.params)} == {len(run.seeds)}
    page = (other.path / "report" / "report.html").read_text()
    assert "12 of the 12 items of novel have unknown words, which train lacks (3 in all)" in page
    assert not other.predictions.query("split == 'novel'").correct.any()


def test_an_added_split_leaves_weights_and_earlier_metrics_as_they_were(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "run")
    weights, metrics = tiny.snapshot(folder / "checkpoints"), tiny.metrics(folder)
    train(folder, novel=NOVEL)

    assert tiny.snapshot(folder / "checkpoints") == weights
    text, earlier = ((path / "metrics.jsonl").read_bytes() for path in (folder, finished))
    assert text.startswith(earlier)
    assert {(row["step"], row["split"]) for row in tiny.metrics(folder)[len(metrics) :]} == {
        (40, "novel")
    }
    at_once = hierjax.load(train(tmp_path / "at-once", novel=NOVEL)).predictions
    # An output that never ends is cut at a length that depends on the splits scored with it.
    tables = (
        t.assign(output=t.output.str[:40]) for t in (hierjax.load(folder).predictions, at_once)
    )
    pd.testing.assert_frame_equal(*tables)

    before = (folder / "metrics.jsonl").read_bytes()
    train(folder)  # The first command keeps the added split.
    assert (folder / "metrics.jsonl").read_bytes() == before


def test_the_long_table_has_a_row_for_each_seed_and_item(finished):
    table = hierjax.load(finished).predictions
    assert list(table.columns[:5]) == ["seed", "item", "output", "correct", "depth"]
    assert len(table) == 2 * len(GEN)
    assert (table.depth == GEN.depth[table["item"]].to_numpy()).all()
    assert (table.correct == (table.output == table.target)).all()

    run = hierjax.load(finished)
    last = run.metrics.query("step == 40 and split == 'gen' and metric == 'first_word'")
    shares = (
        table.query("rule != ''").groupby("seed").rule.agg(lambda r: (r == "hierarchical").mean())
    )
    assert shares.tolist() == pytest.approx(last.value.tolist())


def test_score_and_predict_agree_with_the_stored_predictions(finished, tmp_path, hierjax_command):
    run, before = hierjax.load(finished), tiny.snapshot(finished)
    stored = run.predictions.drop(columns=["split", "rule"])
    pd.testing.assert_frame_equal(run.score(GEN), stored)
    assert run.score(list(GEN.itertuples(index=False, name=None))).output.equals(stored.output)
    assert run.predict(list(GEN.source))[1] == stored.query("seed == 3").output.tolist()

    GEN.to_csv(tmp_path / "new.csv", encoding="utf-8-sig", sep=";")
    outcome = hierjax_command(
        "score", finished, tmp_path / "new.csv", "--out", tmp_path / "out.csv"
    )
    assert outcome.status == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv", na_filter=False), stored)
    assert "rule" in pd.read_csv(io.StringIO(hierjax_command("score", finished).out))
    assert tiny.snapshot(finished) == before


def test_score_counts_unknown_words(finished, caplog):
    assert not hierjax.load(finished).score(NOVEL).correct.any()
    assert "12 of the 12 items have unknown words (3 in all)" in caplog.text


def test_a_report_breaks_scores_down_by_label(finished):
    table = pd.read_csv(finished / "report" / "labels.csv")
    assert table[["split", "label", "value", "items"]].to_numpy().tolist() == [
        ["gen", "depth", "one", 12],
        ["gen", "depth", "two", 12],
    ]


def test_a_sweep_loads_as_its_points(finished, tmp_path):
    sweep = hierjax.load(train(tmp_path / "sweep", {"train.learning_rate": [0.01, 0.001]}))
    same, other = (sweep[point] for point in sorted(sweep, key=lambda name: "0.001" in name))
    tiny.assert_equal(same.params, hierjax.load(finished).params)
    assert other.config.train.learning_rate == 0.001
    assert sweep.predictions.groupby("point").size().to_dict() == dict.fromkeys(sweep, 48)
    assert set(sweep.metrics.point) == set(sweep)


def test_the_insides_of_a_model_on_own_files_can_be_seen(finished, tmp_path):
    run = hierjax.load(finished)
    assert run.tokens(GEN.source[0])[-1] == "go"
    assert run.hidden_states([GEN.source[0]])[0].shape[-1] == 16
    values = hierjax.analyze(finished, out=tmp_path)
    assert len(values)
    assert (tmp_path / "analysis.html").is_file()
