"""The manual's results are the ledger's. With HIERJAX_REWRITE=1, this brings them up to date.

A page marks a table as `<!-- results/FOLDER TABLE: column; column -->`, and a figure as
`<!-- results/FOLDER FIGURE -->` above its image.
"""

import dataclasses
import functools
import hashlib
import json
import os
import re
from pathlib import Path

import pytest
from PIL import Image
from tabulate import tabulate

from hierjax.reporting import curves, factors
from hierjax.running import report
from hierjax.sequences.report import learning_curves
from hierjax.storage import ledger
from hierjax.studies.questions.report import replication

ROOT = Path(__file__).parent.parent
PAGES = [page for page in ROOT.glob("docs/*.md") if "<!-- results/" in page.read_text("utf-8")]
TABLE = re.compile(r"(<!-- (results/\S+) (\w+): (.*) -->\n\n)((?:\|.*\n)*)")
FIGURE = re.compile(r"<!-- (results/\S+) (\w+) -->\n\n!\[.*\]\((.*)\)")


@functools.cache
def contents(folder):
    return report.contents_of(curves.load([ROOT / folder]))


@functools.cache
def source(folder):
    """What a figure notes of the values that it was drawn from."""
    facts = [path / "condition.json" for path in ledger.find(ROOT / folder)]
    checksums = [json.loads(path.read_bytes())["checksum"] for path in facts]
    return hashlib.sha256("".join(checksums).encode()).hexdigest()


def find(folder, name):
    (found,) = (one for part in contents(folder) for one in part.tables if one.name == name)
    return found


def table(match):
    opening, folder, name, columns = match.groups()[:4]
    rows = find(folder, name).text[columns.split("; ")]
    text = tabulate(rows, "keys", "github", showindex=False, disable_numparse=True)
    return opening + re.sub(r"-{4,}", "---", re.sub(" +", " ", text)) + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_tables_are_the_ledgers(page):
    text = page.read_text("utf-8")
    assert len(TABLE.findall(text) + FIGURE.findall(text)) == text.count("<!-- results/")
    if os.environ.get("HIERJAX_REWRITE"):
        page.write_text(text := TABLE.sub(table, text), "utf-8")
        for folder, name, path in FIGURE.findall(text):
            parts = report.contents_of(curves.load([ROOT / folder]))
            drawings = (one for part in parts for own, _, one in part.figures if own == name)
            next(drawings).savefig(page.parent / path, dpi=110, metadata={"Source": source(folder)})
    assert text == TABLE.sub(table, text)
    for folder, _, path in FIGURE.findall(text):
        with Image.open(page.parent / path) as image:
            assert image.info.get("Source") == source(folder), f"{path} shows other results"


def by_run(group, name):
    return find(f"results/{group}", name).numbers.set_index("run")


def headline_of_experiment_1():
    means, tests = by_run("exp1", "conditions")["mean"], by_run("exp1", "comparisons")
    yield f"{means.exp1_form:.0%} of questions begin hierarchically after training on form"
    yield f"{means.exp1_meaning:.0%} with meanings"
    yield f"p = {tests.p.exp1_meaning:.3f}, with a learning rate"


def headline_of_the_language_model():
    last = by_run("first_12000_steps", "murty").query("step == 12_000")
    tests = by_run("first_12000_steps", "verdicts").query("claim == 'above form'")
    yield f"chooses the main auxiliary {last['mean'].lm_form:.0%} of the time on form"
    yield f"{last['mean'].lm_meaning:.0%} with meanings"
    yield f"five seeds of each, p = {tests.p.lm_meaning:.2g})"
    yield f"the {last.murty_mean.lm_form:.0%} of Murty"


def headline_of_the_small_models():
    means = by_run("small", "conditions")["mean"]
    tests = by_run("small", "verdicts").query("claim == 'above form'")
    for model, name in [("seq2seq", "an encoder-decoder"), ("lm", "a language model")]:
        form, meaning = f"{model}_form", f"{model}_meaning"
        yield f"{means[form]:.0%} to {means[meaning]:.0%} in {name} (p = {tests.p[meaning]:.1g})"


def headline_of_the_ordinals():
    figures = [find(f"results/ordinals_figure{n}", "agreement").text for n in (10, 11, 12)]
    runs, within = (
        sum(int(figure[column].item()) for figure in figures)
        for column in ("runs", "none beyond error")
    )
    yield f"{within} of the paper's {runs} conditions lie within sampling error"


@pytest.mark.parametrize(
    "headline",
    [
        headline_of_experiment_1,
        headline_of_the_language_model,
        headline_of_the_small_models,
        headline_of_the_ordinals,
    ],
)
def test_the_readmes_headline_figures_are_the_ledgers(headline):
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    for phrase in headline():
        assert re.search(rf"\b{re.escape(phrase)}", readme), f"README.md should say: {phrase}"


def test_every_condition_is_whole_and_names_a_clean_commit():
    for path in ledger.find(ROOT / "results"):
        commits = [origin["commit"].split(", then ") for origin in ledger.read(path).origins]
        is_clean = all(re.fullmatch("[0-9a-f]{40}", commit) for own in commits for commit in own)
        assert is_clean, f"{path} has seeds that no commit describes. Train from a clean checkout."


@pytest.mark.parametrize(
    "conditions",
    [
        ("exp1/exp1_form", "exp1/exp1_meaning"),
        ("ordinals_figure12/extrapolation_onehot", "ordinals_figure12/extrapolation_random"),
    ],
)
def test_another_group_changes_no_row_of_this_ones(conditions):
    def rows(results):
        tables = [one for part in report.contents_of(results) for one in part.tables]
        return {
            (one.name, *map(str, row))
            for one in [*tables, *factors.tables(results)]
            if one.name != "agreement"  # It counts the runs of the whole report.
            for row in one.numbers.drop(columns="group", errors="ignore").to_numpy()
        }

    loaded = curves.load([ROOT / "results" / name for name in conditions])
    ours = [dataclasses.replace(result, group=Path("ours")) for result in loaded]
    # The same settings and seeds, with the two conditions' scores exchanged.
    theirs = [
        dataclasses.replace(one, name=f"{one.name}2", group=Path("theirs"), metrics=other.metrics)
        for one, other in zip(loaded, loaded[::-1], strict=True)
    ]
    assert rows(theirs + ours) == rows(ours) | rows(theirs)


def test_each_group_of_a_ledger_gets_its_own_figures():
    def names(*groups):
        results = curves.load([ROOT / "results" / group for group in groups])
        return [name for name, _, _ in replication(results).figures]

    groups = "objectives", "objectives_one_rate"
    assert names(*groups) == [f"{name}_{group}" for group in groups for name in names(group)] != []


def test_several_groups_get_the_curves_of_their_main_measure_alone():
    def names(*folders):
        results = curves.load([ROOT / "results" / folder for folder in folders])
        return [name for name, _, _ in learning_curves(results).figures]

    assert names("objectives", "objectives_one_rate") == ["gen_first_word"]
    assert {"gen_first_word", "test_exact_match", "train_loss"} <= set(names("objectives"))
