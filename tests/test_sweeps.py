import pytest

from hierjax import config
from hierjax.running import runner
from hierjax.studies.questions import paper
from hierjax.studies.questions.conditions import DATASETS
from tests import tiny


@pytest.mark.parametrize("preset", ["", ":small"])
def test_the_figures_are_parts_of_the_whole_paper(preset):
    whole = config.load(f"paper{preset}").points
    assert {f"{model}_{name}" for model in ("lm", "seq2seq") for name in DATASETS} < whole.keys()
    for number, figure in paper.FIGURES.items():
        points = config.load(f"figure{number}{preset}").points
        assert points == {name: whole[name] for name in points}
        assert set(map(paper.identify, points.values())) >= set(figure.points())
    for name, point in config.load(f"figure3{preset}").points.items():
        assert point == config.load(f"{name}{preset}").points[""]


@pytest.mark.parametrize("name", ["figure2", "figure2_high_rate"])
def test_experiment_1_has_the_papers_settings(name):
    made = config.load(name).points["exp1_form"]
    assert made in paper.identify(made).recipes()
    assert (made.model.layers, made.model.width, made.model.heads) == (3, 128, 4)
    assert (made.model.name, made.train.batch_size, made.stop.patience) == ("seq2seq", 128, 5)


def test_a_point_that_two_figures_share_is_trained_once(hierjax_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained, run = [], runner.train
    monkeypatch.setattr(runner, "train", lambda *call: trained.append(call[2].path) or run(*call))

    def train(figure, *more):
        command = ["train", f"--config={figure}", "--points=lm_form", *tiny.flags(), *more]
        assert hierjax_command(*command).status == 0

    train("figure3")
    train("figure6")
    assert len(trained) == 1
    folders = [tmp_path / "runs" / name / "lm_form" for name in ("figure3", "figure6")]
    assert tiny.metrics(folders[0]) == tiny.metrics(folders[1])

    # The copy stands alone, and other settings borrow nothing.
    before = tiny.snapshot(folders[0])
    train("figure6", "--config.train.steps=14")
    assert tiny.snapshot(folders[0]) == before
    train("figure7", "--config.seeds=1-2")
    train("figure10", "--config.checkpoint.snapshot_every=4")
    assert [path.parent.name for path in trained] == ["figure3", "figure6", "figure7", "figure10"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--config=figure3", "--points=lm_from"], "Did you mean 'lm_form'"),
        (["--config=lm_form", "--points=form"], "not a sweep"),
        (["--config=figure3", "--config.model.name=lm"], "set model.name themselves"),
    ],
)
def test_bad_points_are_named(hierjax_command, tmp_path, flags, cause):
    outcome = hierjax_command("train", *flags, f"--workdir={tmp_path}/run")
    assert (outcome.status, cause in outcome.err, list(tmp_path.iterdir())) == (2, True, [])
