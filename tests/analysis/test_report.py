import base64
import dataclasses
import itertools
import math
import re

import pandas as pd
import pytest

from hierjax.config import settings
from hierjax.reporting import curves, learning
from hierjax.storage.runs import Row, RunFolder
from hierjax.studies.questions import plots


def make_run(path, last=(0.2, 0.4, 0.9), finished=True):
    folder = RunFolder(path)
    path.mkdir(parents=True)
    folder.begin(settings.build({"seeds": "0-2", "train.steps": 20}), {}, {}, {})
    for step, values in ((10, (0.0, 0.1, 0.2)), (20, last)):
        folder.append_metrics(Row(step, i, "gen", "first_word", v) for i, v in enumerate(values))
    if finished:
        folder.finish(20, {}, {})
    return path


def test_the_summary_and_the_table(hierjax_command, tmp_path):
    outcome = hierjax_command("report", make_run(tmp_path / "a"))
    assert "0.500 (0.200 to 0.900)" in outcome.out
    (row,) = pd.read_csv(tmp_path / "a/report/summary.csv").to_dict("records")
    names = {
        "run": "a",
        "step": 20,
        "split": "gen",
        "metric": "first_word",
        "seeds": 3,
        "diverged": 0,
    }
    assert row == pytest.approx(names | {"mean": 0.5, "sd": 0.13**0.5, "min": 0.2, "max": 0.9})
    assert pd.read_csv(tmp_path / "a/report/seeds.csv").value.tolist() == [0.2, 0.4, 0.9]


def test_the_figure_has_every_seed_and_the_mean(tmp_path):
    ((_, _, figure),) = learning.figures(curves.load([make_run(tmp_path / "a")]), [plots.GEN])
    (axes,) = figure.axes
    assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx([0.2, 0.4, 0.9, 0.5])


def test_a_step_that_some_seeds_lack_is_not_summarized(tmp_path):
    (result,) = curves.load([make_run(tmp_path / "a", last=(0.9, 0.9), finished=False)])
    assert curves.summary([result])[["step", "seeds"]].to_numpy().tolist() == [[10, 3]]


def test_a_missing_value_is_not_dropped_from_the_mean(tmp_path):
    summary = curves.summary(curves.load([make_run(tmp_path / "a", last=(0.2, math.nan, 0.9))]))
    assert (summary.seeds[0], math.isnan(summary["mean"][0])) == (3, True)


def test_a_run_without_metrics_yet(hierjax_command, tmp_path):
    (make_run(tmp_path / "a", finished=False) / "metrics.jsonl").unlink()
    outcome = hierjax_command("report", tmp_path / "a")
    assert (outcome.status, "0 of 20" in outcome.out) == (0, True)


def test_runs_of_one_name_are_told_apart_unless_they_are_copies(tmp_path):
    ends = {"old": (0, 0, 0), "new": (1, 1, 1), "copy_of_new": (1, 1, 1)}
    paths = [make_run(tmp_path / parent / "form", last) for parent, last in ends.items()]
    assert [result.name for result in curves.load(paths * 2)] == ["old/form", "new/form"]


def test_the_page_stands_alone_and_names_stay_text(hierjax_command, tmp_path):
    name = "=<b>$\\x$"
    assert hierjax_command("report", make_run(tmp_path / name), "--out", tmp_path).status == 0
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    (source,) = re.findall(r'(?:src|href)="([^"]*)"', page)
    image = base64.b64decode(source.removeprefix("data:image/png;base64,"))
    assert image == (tmp_path / "gen_first_word.png").read_bytes()
    for table in ("summary", "seeds", "conditions", "onsets"):
        assert pd.read_csv(tmp_path / f"{table}.csv").run[0] == f"'{name}"
    assert r"=\ensuremath{<}b\ensuremath{>}\$\textbackslash{}x\$" in (
        (tmp_path / "conditions.tex").read_text()
    )


def test_the_panels_of_a_figure_share_their_scale_and_keep_their_text_apart(tmp_path):
    (run,) = curves.load([make_run(tmp_path / "a")])
    losses = run.metrics.assign(metric="loss")
    low = dataclasses.replace(run, name="a_long_name_" * 8, metrics=losses, diverged=(7,))
    high = dataclasses.replace(run, metrics=losses.assign(value=losses.value * 1000))
    ((_, _, figure),) = learning.figures([low, high] * 3, [learning.Plot("gen", "loss", "Loss")])
    ((bottom, top),) = {axes.get_ylim() for axes in figure.axes}
    assert bottom < 0.2 and top > 900
    figure.draw_without_rendering()
    boxes = [part.get_tightbbox() for part in (*figure.axes, *figure.legends)]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
