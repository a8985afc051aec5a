import itertools

import numpy as np
import pandas as pd
import pytest

from hierjax.config import settings
from hierjax.reporting.curves import Result
from hierjax.running import report
from hierjax.storage.runs import Row
from hierjax.studies.questions import murty, paper

FILES = {"data.name": "files", "data.files.train": "train.tsv", "data.files.gen": "gen.tsv"}


def result(curves, changes=None):
    config = settings.build(
        paper.Point("lm", "form").config(), {"seeds": range(curves.shape[1])}, changes or {}
    )
    rows = [
        Row(step, seed, "gen", "aux_choice", value)
        for step, values in curves.iterrows()
        for seed, value in enumerate(values)
    ]
    return Result("ours", config, pd.DataFrame(rows), True, None)


def test_the_curve_and_the_scores_are_those_of_the_released_runs(mccoy):
    path = mccoy.parents[1] / "reference" / "murty_lm_curves.csv"
    if not path.is_file():
        pytest.skip("Murty et al.'s curves are absent")
    his = pd.read_csv(path).query("layers == 6 and step <= 300_000")
    his = his.pivot(index="step", columns="seed", values="gen_aux_choice")
    summary = np.transpose([his.mean(axis=1), his.std(axis=1)])
    np.testing.assert_allclose(murty.CURVE, summary, atol=6e-4)
    np.testing.assert_allclose(murty.SCORES, np.sort(his.loc[murty.SCORES.index]), atol=1e-4)


def test_a_few_seeds_that_happen_to_be_alike_give_no_tiny_p():
    ours = pd.DataFrame([[0.10, 0.11, 0.12]], index=[12_000])
    (table,) = murty.section([result(ours)]).tables
    everyone = [*ours.iloc[0], *murty.SCORES.loc[12_000]]
    sums = np.array([sum(three) for three in itertools.combinations(everyone, 3)])
    assert table.numbers.p.item() == pytest.approx(2 * np.mean(sums <= 0.33 + 1e-9))
    assert table.numbers.p.item() > 0.01


@pytest.mark.parametrize(
    ("changes", "markers", "is_compared"),
    [
        ({"train.steps": 3_000, "data.name": "meaning"}, [], True),
        (FILES | {"train.clip_norm": 1, "model.init": "murty"}, ["decl", "quest"], True),
        (FILES, ["PAST", "PRESENT"], False),
        ({"model.width": 64}, [], False),
        ({"data.disambiguating": 100}, [], False),
    ],
)
def test_only_runs_like_his_are_set_beside_them(monkeypatch, changes, markers, is_compared):
    monkeypatch.setattr(Result, "data_facts", {"markers": markers})
    run = result(pd.DataFrame([[0.2, 0.4]], index=[3_000]), changes)
    names = [table.name for part in report.contents_of([run]) for table in part.tables]
    assert ("murty" in names) == is_compared
