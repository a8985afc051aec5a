"""A loaded run is a guest in the user's process."""

import subprocess
import sys

import jax
import pytest

import hierjax


def test_it_leaves_jaxs_configuration_alone(tiny_run):
    script = f"""
import jax, hierjax
before = dict(jax.config.values)
hierjax.load({str(tiny_run)!r}).predict(["the newt does sleep . QUEST"])
print([key for key, value in before.items() if jax.config.values[key] != value])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("study", ["questions", "ordinals"])
def test_predict_compiles_once_for_sources_of_other_lengths_and_numbers(study, tiny_run, tmp_path):
    sources = ["the newt does sleep . QUEST", "the newts who do swim don't sleep . DECL"]
    if study == "ordinals":
        tiny_run = hierjax.train("lstm_ordinals", tmp_path, {"seeds": "0", "train.steps": 1})
        sources = [record["source"] for record in hierjax.load(tiny_run).folder.predictions("test")]
    run = hierjax.load(tiny_run)
    first = run.predict(sources[:1])
    with jax.no_tracing():
        both = run.predict(sources[:2])
    assert [outputs[:1] for outputs in both] == first
