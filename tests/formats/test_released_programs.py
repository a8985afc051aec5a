"""The commands, configs, examples and imports of the first release, on the folders it wrote."""

import importlib
import json

import pytest

import hierjax
from hierjax import config, moved
from hierjax.config import settings
from hierjax.core.study import build_experiment, load_data
from tests import tiny
from tests.formats import archives


@pytest.fixture
def released(tmp_path, monkeypatch):
    archives.unpack("version1-programs", tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "expected.json").read_text())


@pytest.mark.parametrize(("name", "step"), [("half", 2), ("sweep", 4), ("own", 4)])
def test_its_folders_open_report_and_resume(
    released, tmp_path, hierjax_command, monkeypatch, name, step
):
    """`half` was interrupted, and reads files that `hierjax data` wrote. `own` has a model.py."""
    monkeypatch.setattr("hierjax.training.precision._cpu_has_bfloat16", lambda: True)
    monkeypatch.setattr("hierjax.sequences.model_study._LEAST_WIDTH_FOR_CPU_BFLOAT16", 1)
    losses = {run: v for run, v in released["losses_of_six_steps"].items() if run.startswith(name)}
    assert len(hierjax.load(min(losses)).predict(["the newt does sleep . QUEST"])) == 2
    assert hierjax_command("report", name).status == 0

    longer = [] if name == "half" else ["--config.train.steps=6"]
    status, _, err = hierjax_command(*released["commands"][name], *longer)
    assert (status, f"Resuming from step {step}" in err) == (0, True), err
    for run, expected in losses.items():
        found = [row["value"] for row in tiny.metrics(tmp_path / run) if row["metric"] == "loss"]
        assert found == pytest.approx(expected, rel=1e-4)
        assert hierjax.load(run).config.precision == "float32"


def test_its_configs_give_the_same_settings(released):
    assert len(released["plans"]) == 20
    for name, points in released["plans"].items():
        plan = config.load(f"configs/{name}")
        assert list(plan.points) == list(points)
        for point, expected in points.items():
            found = dict(settings.flatten(plan.points[point]))
            assert found.items() >= (expected | {"precision": "auto"}).items()


def test_its_examples_still_load(released):
    grammar = {"file": "examples/grammar/german.pcfg", "lexicon": "examples/grammar/german.lex"}
    files = {"train": "train.tsv", "test": "test.jsonl", "gen": "gen.csv"}
    for changes in (
        {"data.name": "grammar", **{f"data.grammar.{k}": v for k, v in grammar.items()}},
        {
            "data.name": "files",
            **{f"data.files.{k}": f"examples/data/{v}" for k, v in files.items()},
        },
        {"model.module": "examples/model/convolution.py:Convolutions"},
    ):
        point = config.load("lm_form", tiny.SETTINGS | changes).points[""]
        assert build_experiment(point, load_data(point.data)).learner.parameter_count > 0


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("config", "defaults small load is_ordinals parse_seeds"),
        ("config.paper", "FIGURES sweep"),
        ("config.ordinals", "defaults sweep FIGURES UNPRINTED"),
        ("grammar.parser", "parse"),
        ("studies.questions.conditions", "DATASETS TRANSLATIONS"),
        ("studies.questions.examples", "generate Sizes"),
        ("studies.questions.syntax", "ANY_DATASET hierarchical_question"),
        ("studies.ordinals.semantics", ""),
        ("trained", "load Run QuestionRun OrdinalRun"),
        ("datasets", "load recipe"),
        ("models.layers", "layer_norm look_up Dense"),
        ("paths.writing", "write_atomically"),
        ("human.trials", "generate"),
    ],
)
def test_its_imports_work(module, names):
    assert set(names.split()) <= set(dir(importlib.import_module(f"hierjax.{module}")))


def test_every_old_path_leads_somewhere_and_no_other_is_made_up():
    for old in moved._MODULES:
        importlib.import_module(f"hierjax.{old}")
    for absent in ("hierjax.nothing", "hierjax.paths.nothing"):
        with pytest.raises(ModuleNotFoundError):
            importlib.import_module(absent)


def test_sgd_has_two_spellings_that_name_one_experiment():
    old, new, adam = (
        settings.build(keys) for keys in ({"train.adam": "none"}, {"train.optimizer": "sgd"}, {})
    )
    assert settings.update_rule(old.train) == settings.update_rule(new.train) == "sgd"
    assert not settings.differences(old, new)
    assert settings.differences(old, adam) and settings.differences(new, adam)
    with pytest.raises(hierjax.InputError, match="means SGD"):
        config.load("lm_form", {"train.adam": "none"}, {"train.optimizer": ["adam", "sgd"]})
