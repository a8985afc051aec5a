import io
import json
import math
import shutil

import jax
import numpy as np
import pandas as pd
import pytest

import hierjax
from hierjax import config
from hierjax.core.study import build_experiment, load_data
from hierjax.data import packing
from tests import tiny
from tests.text import setting

LINES = ["the dog sleeps .", "the dogs sleeps .", "look at the big dog !"]


@pytest.fixture(scope="module")
def run(text_run):
    return hierjax.load(text_run)


def totals(run, lines, ends=False):
    """Seeds by lines."""
    table = run.surprisal(lines)
    table = table if ends else table[table.word != "<end>"]
    return -math.log(2) * table.groupby(["seed", "item"]).surprisal.sum().unstack().to_numpy()


def last(run, split, metric):
    rows = run.metrics.query("split == @split and metric == @metric")
    return rows[rows.step == rows.step.max()].value.to_numpy()


def test_perplexity_is_over_the_held_out_tokens_and_ends(run):
    dev = list(load_data(run.config.data).texts["dev"].texts)
    count = sum(len(line.split()) + 1 for line in dev)
    tiny.assert_close(
        last(run, "dev", "perplexity"), np.exp(-totals(run, dev, True).sum(1) / count)
    )
    assert last(run, "dev", "unknown").tolist() == [0, 0]


def test_stored_and_fresh_scores_agree_with_the_metrics(run):
    fresh = run.score(setting.EXAMPLES / "agreement.jsonl")
    stored = run.predictions.query("split == 'agreement'")
    tiny.assert_close(stored.margin.to_numpy(), fresh.margin.to_numpy())
    tiny.assert_close(
        last(run, "agreement", "accuracy"), fresh.groupby("seed").correct.mean().values
    )
    part = fresh.query("attractor == 'other number'").groupby("seed").correct.mean().values
    tiny.assert_close(last(run, "agreement", "accuracy:attractor=other number"), part)


@pytest.mark.parametrize("method", ["sum", "mean", "slor"])
def test_a_margin_is_against_the_best_rival(method, run, tmp_path):
    (tmp_path / "lines.txt").write_text("\n".join(LINES))
    scores, lengths = totals(run, LINES), [len(line.split()) for line in LINES]
    if method == "slor":
        words = " ".join(load_data(run.config.data).texts["train"].texts).split()
        total = len(words) + run.vocab.known
        scores -= [sum(math.log((words.count(w) + 1) / total) for w in s.split()) for s in LINES]
    scores /= 1 if method == "sum" else lengths
    table = run.score(tmp_path / "lines.txt", group=3, best=2, method=method)
    tiny.assert_close(table.margin.to_numpy(), scores[:, 1] - scores[:, [0, 2]].max(axis=1), 1e-4)
    assert table.chosen.tolist() == (scores.argmax(axis=1) + 1).tolist()


def test_a_tie_is_never_a_win(text_run, tmp_path, hierjax_command):
    (tmp_path / "lines.txt").write_text("a zebra sleeps\na yak sleeps\nThe dog.\nthe dog .\n")
    for best in (1, 2):
        outcome = hierjax_command(
            "score", text_run, tmp_path / "lines.txt", "--group=2", "--best", best
        )
        table = pd.read_csv(io.StringIO(outcome.out))
        assert table[["correct", "margin", "chosen", "tie"]].values.tolist() == [[0, 0, 0, 1]] * 4
        assert table.unknown.tolist() == [4, 4, 0, 0] and "'zebra'" in outcome.err


def test_users_text_stays_text_in_the_table_and_the_page(text_run, tmp_path, hierjax_command):
    (tmp_path / "s.csv").write_text("sentence,word\n=1+1 <script>dog,@x\n")
    out = ["--out", tmp_path / "o.csv", "--page", tmp_path / "o.html"]
    assert hierjax_command("score", text_run, tmp_path / "s.csv", *out).status == 0
    table = pd.read_csv(tmp_path / "o.csv")
    assert (table.word[0], table.label_word[0], table.unknown[0]) == ("'=1+1", "'@x", 1)
    page = (tmp_path / "o.html").read_text()
    assert "&lt;script&gt;dog" in page and "<script" not in page


def test_log_prob_continues_a_sentence(run):
    expected = totals(run, LINES[:1], True) - totals(run, ["the dog"])
    tiny.assert_close(run.log_prob(["the dog"], ["sleeps ."]), expected, 1e-4)


def test_a_language_model_of_pairs_scores_sentences_too(tiny_run, tmp_path):
    run, source = hierjax.load(tiny_run), "the newt does sleep . QUEST"
    (tmp_path / "s.txt").write_text(f"{source} does the newt sleep ?\n")
    bits = run.score(tmp_path / "s.txt").query("position > 5").groupby("seed").surprisal.sum()
    expected = run.log_prob([source], ["does the newt sleep ?"])[:, 0]
    tiny.assert_close(-math.log(2) * bits.to_numpy(), expected, 1e-4)


def test_steps_seeds_and_choices_can_be_added(text_run, run, tmp_path, hierjax_command):
    fewer = {"data.choices.determiners": ""}
    for changes in ({"seeds": 3, "train.steps": 8} | fewer, fewer, {}):
        assert hierjax_command(*setting.command(tmp_path, changes)).status == 0
    grown = hierjax.load(tmp_path)
    tiny.assert_equal(grown.params, run.params)
    tiny.assert_equal(*(last(one, "determiners", "accuracy") for one in (grown, run)))
    other = {"data.choices.determiners": f"{setting.EXAMPLES}/determiners.txt,group=2,best=1"}
    assert "another experiment" in hierjax_command(*setting.command(tmp_path, other)).err


def test_the_report_has_suites_labels_and_shaded_words(text_run, run):
    report = text_run / "report"
    table = pd.read_csv(report / "choices.csv").set_index("suite")
    assert table["mean"].agreement == pytest.approx(last(run, "agreement", "accuracy").mean())
    assert (table.low < table["mean"]).all() and table["items"].tolist() == [90, 60]
    assert len(pd.read_csv(report / "choices_by_label.csv")) == 3
    assert 'class="word"' in (report / "report.html").read_text()
    assert (report / "accuracy_by_suite.png").is_file()


@pytest.mark.parametrize("cell", ["transformer", "lstm", "gru"])
def test_packing_changes_no_loss(cell):
    changes = {"model.cell": cell, "model.dropout": 0, "train.examples_per_row": 4}
    own = config.load("lm_text", setting.SETTINGS | changes).points[""]
    made = build_experiment(own, load_data(own.data))
    params = jax.jit(made.task.init)(jax.random.key(0), made.task.sample_batch())
    store, numbers = packing.store(made.corpus.splits["train"]), np.arange(8)

    @jax.jit
    def loss(numbers_RK):
        batch = packing.Packer((16 * numbers_RK.shape[1],)).pack(store, numbers_RK)
        return made.task.loss(params, batch, jax.random.key(0))

    tiny.assert_close(loss(numbers.reshape(2, 4)), loss(numbers.reshape(8, 1)))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"data.files.train": ""}, "needs a text"),
        ({"data.choices.x": setting.EXAMPLES / "determiners.txt"}, "group=2,best=2"),
        ({"data.choices.x": f"{setting.EXAMPLES}/determiners.txt,group=7,best=1"}, "120 lines"),
        ({"data.choices.x": f"{setting.EXAMPLES}/determiners.txt,group=2,best=0"}, "from 1"),
        ({"data.choices.dev": setting.EXAMPLES / "agreement.jsonl"}, "Rename"),
        ({"data.files.dev": setting.EXAMPLES / "agreement.jsonl"}, "data.choices"),
        ({"data.tokenizer": "word"}, "words or bpe"),
        ({"data.tokenizer": setting.EXAMPLES / "speech.txt"}, "not a tokenizer.json"),
        ({"model.max_length": 8}, "speech.txt, line"),
        ({"data.dyck.depth": 3}, "no effect"),
    ],
)
def test_bad_input_starts_no_run(changes, words, tmp_path, hierjax_command):
    outcome = hierjax_command(*setting.command(tmp_path, changes))
    assert outcome.status == 2 and words in outcome.err
    assert not (tmp_path / "config.json").exists()


def test_a_run_begins_seed_by_seed_and_its_vocabulary_grows(
    text_run, run, tmp_path, hierjax_command
):
    origin = shutil.copytree(text_run, tmp_path / "origin")
    changes = {"train.init_from": origin, "train.learning_rate": 0, "train.steps": 1}
    for seeds in ("3", "0,3"):
        assert (
            hierjax_command(*tiny.command(tmp_path / "run", changes | {"seeds": seeds})).status == 0
        )
    later = hierjax.load(tmp_path / "run")
    ours, theirs = later.params, run.params
    tiny.assert_equal(ours["decoder_0"], theirs["decoder_0"])
    tiny.assert_equal(ours, later.at(0).params)
    assert "newt" in later.vocab.words
    here, there = (one.vocab.encode(" ".join(run.vocab.words)) for one in (later, run))
    tiny.assert_equal(ours["embedding"]["table"][:, here], theirs["embedding"]["table"][:, there])
    tiny.assert_equal(ours["output"]["kernel"][..., here], theirs["output"]["kernel"][..., there])

    assert hierjax_command(*setting.command(origin, {"train.steps": 16})).status == 0
    with pytest.raises(hierjax.InputError, match="trained further"):
        _ = hierjax.load(tmp_path / "run", 0).params


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"seeds": "0-1"}, "no seed 1"),
        ({"model.heads": 4}, "--config.model.heads=2"),
        ({"model.name": "seq2seq"}, "--config.model.name=lm"),
        ({"train.init_from": "nowhere"}, "does not exist"),
        ({"train.init_from": "point:text"}, "no earlier point"),
    ],
)
def test_an_origin_that_does_not_fit_is_refused(
    changes, words, text_run, tmp_path, hierjax_command
):
    outcome = hierjax_command(*tiny.command(tmp_path, {"train.init_from": text_run} | changes))
    assert outcome.status == 2 and words in outcome.err and not list(tmp_path.iterdir())


def test_pretraining_and_fine_tuning_are_one_config(tmp_path, hierjax_command):
    flags = tiny.flags({"seeds": 0, "train.steps": 4})
    points = "--points=after_dyck,dyck,after_text,text"
    outcome = hierjax_command(
        "train", "--config=pretraining", f"--workdir={tmp_path}", points, *flags
    )
    assert outcome.status == 0 and "for want of a text: text, after_text" in outcome.err
    sweep = hierjax.load(tmp_path)
    tiny.assert_equal(
        sweep["after_dyck"].at(0).params["decoder_0"], sweep["dyck"].params["decoder_0"]
    )
    assert "open_0" not in json.loads((tmp_path / "after_dyck/vocab.json").read_text())["words"]
    assert len(last(sweep["dyck"], "gen", "accuracy")) == 1
