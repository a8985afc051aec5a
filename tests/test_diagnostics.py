import numpy as np
import pandas as pd
import pytest

import hierjax
from hierjax import config
from hierjax.config import axes
from hierjax.data.corpus import Examples
from hierjax.errors import InputError
from hierjax.sequences.diagnostics import Diagnostic
from hierjax.storage.runs import RunFolder
from hierjax.studies import transformations
from tests import tiny

# A copy; a pair on which the rules part at the third word; one on which they agree.
EXAMPLES = Examples.from_ids([([3, 4, 9], [3, 4]), ([3, 4, 5, 8], [3, 4, 6]), ([3, 5, 8], [3, 6])])
OUTPUTS = np.array([[[3, 4, 2], [3, 4, 7], [3, 6, 2]], [[0, 0, 0], [3, 5, 6], [3, 7, 2]]])


@pytest.mark.parametrize(
    ("kind", "items", "right", "linear"),
    [
        ("parting", [1], [0, 1], [1, 0]),
        ("2", [1, 2], [1, 0], [1, 0]),
        ("3", [1, 2], [0.5, 1], [1, 0.5]),
    ],
)
def test_a_worked_example(kind, items, right, linear):
    diagnostic = Diagnostic(kind, EXAMPLES, {1: [3, 4, 7]})
    assert diagnostic.among(np.arange(3)).tolist() == items
    found = diagnostic.shares(np.array(items), OUTPUTS[:, items])
    assert (found["diagnostic"].tolist(), found["diagnostic_linear"].tolist()) == (right, linear)


def test_mccoys_tense_files_score_the_main_verb_of_the_stored_outputs(
    mccoy, tmp_path, hierjax_command
):
    files = {"name": "files", "files.train": mccoy / "tense.dev", "files.hard": mccoy / "tense.gen"}
    changes = {f"data.{key}": value for key, value in (files | {"linear_rule": "tense"}).items()}
    changes |= {"model.cell": "gru", "model.attention": "location", "eval.final_size": 400}
    changes |= {"train.steps": 900, "eval.every": 900, "checkpoint.every": 900, "seeds": 0}
    status, out, _ = hierjax_command(*tiny.command(tmp_path, changes, "seq2seq_form"))
    assert (status, "hard diagnostic" in out) == (0, True)

    hits = []
    for record in RunFolder(tmp_path).predictions("hard"):
        right, said = record["target"].split(), record["output"]["0"].split() + [""] * 20
        linear = transformations.RULES["linear_present"](record["source"].split()[:-1])
        verb = next(n for n, word in enumerate(right) if word != linear[n])
        hits.append((said[verb] == right[verb], said[verb] == linear[verb]))
    rows = hierjax.load(tmp_path).metrics.set_index("metric").value
    assert [rows["diagnostic"], rows["diagnostic_linear"]] == pytest.approx(np.mean(hits, axis=0))
    assert np.any(hits)


def test_any_key_is_an_axis():
    over = axes.read(["model.cell=gru,lstm", "data.weights=DECL=2,QUEST=1;DECL=1"])
    plan = config.load("quickstart", {"seeds": 0}, over)
    assert (plan.name, len(plan.points)) == ("quickstart_cell_weights", 8)
    point = plan.points["meaning+cell=lstm+weights=DECL=2_QUEST=1"]
    assert (point.data.name, point.model.cell, point.data.weights) == (
        "meaning",
        "lstm",
        "DECL=2,QUEST=1",
    )


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("model.widht=8,16", "Did you mean 'model.width'"),
        ("model.width", "cannot be read"),
        ("model.width=8,8", "both called"),
        ("model.width=8,x", "whole number"),
        ("seeds=1,2", "both set and swept"),
    ],
)
def test_bad_axes_are_named(argument, message):
    with pytest.raises(InputError, match=message):
        config.load("lm_form", {"seeds": 0}, axes.read([argument]))


def test_a_sweep_over_a_key_plots_the_outcome_against_it(tiny_run, tmp_path, hierjax_command):
    command = tiny.command(tmp_path, name="lm_meaning")
    assert hierjax_command(*command, "--sweep", "data.meaning_percent=0,50").status == 0
    assert tiny.metrics(tmp_path / "meaning_percent=0") == tiny.metrics(tiny_run)
    assert (tmp_path / "report/against_data.meaning_percent.png").is_file()
    assert pd.read_csv(tmp_path / "report/conditions.csv").published.isna().all()
