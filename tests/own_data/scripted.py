"""Datasets with two known rules, and predictors that stand in for trained models."""

import itertools
import random
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd

from hierjax import config
from hierjax.core.study import load_data
from hierjax.data.vocab import END
from hierjax.reporting.curves import Result
from hierjax.sequences import evaluation, evidence, inference
from hierjax.sequences.tasks import Scores

NOUNS = ["kea", "vole", "ibis", "newt"]
VERBS = ["sing", "hide", "swim"]
AUXILIARIES = ["may", "must", "shall", "could"]


class Item(NamedTuple):
    source: str
    hierarchical: str
    linear: str


def questions(auxiliaries):
    """Those without a relative clause, and those with one on the subject."""
    simple, complex_ = [], []
    for noun, main, verb in itertools.product(NOUNS, auxiliaries, VERBS):
        question = f"{main} the {noun} {verb} ?"
        simple.append(Item(f"the {noun} {main} {verb} . ask", question, question))
        question = f"{main} the {noun} {verb} the {noun} that {main} hide ?"
        source = f"the {noun} {main} {verb} the {noun} that {main} hide . ask"
        simple.append(Item(source, question, question))
        for first, other in itertools.product(auxiliaries, VERBS):
            source = f"the {noun} that {first} {other} {main} {verb} . ask"
            right = f"{main} the {noun} that {first} {other} {verb} ?"
            complex_.append(Item(source, right, f"{first} the {noun} that {other} {main} {verb} ?"))
    return simple, complex_


def bracketed(auxiliaries):
    """Every output begins alike, so its first word says nothing."""
    return [
        [Item(f"( {s}", f"( {right} )", f"( {linear} )") for s, right, linear in items]
        for items in questions(auxiliaries)
    ]


def agreement(_):
    """The verb agrees with the subject, or with the nearest noun."""
    agreeing, attracted = [], []
    for subject, near, verb in itertools.product(NOUNS, NOUNS, VERBS):
        for one, other in itertools.product(("", "s"), repeat=2):
            phrase = f"the {subject}{one} by the {near}{other}"
            right, linear = (f"{phrase} {verb}{'' if end else 's'} ." for end in (one, other))
            item = Item(f"{phrase} did {verb} . now", right, linear)
            (agreeing if one == other else attracted).append(item)
    return agreeing, attracted + agreeing[:20]


def write(path, items, with_linear):
    rows = [("source", "target", "linear"), *items]
    path.write_text("".join("\t".join(row[: 2 + with_linear]) + "\n" for row in rows))
    return str(path)


def judge(files, predictors, changes=None):
    """The run that training would leave, had seed n learnt `predictors[n]`, a function of text."""
    keys = {f"data.files.{split}": path for split, path in files.items()}
    keys |= {"data.name": "files", "seeds": f"0-{len(predictors) - 1}"} | (changes or {})
    settings = config.load("lm_form", keys).points[""]
    corpus = load_data(settings.data).for_model()
    design, vocab = evidence.design(settings, corpus), corpus.vocab

    def outputs(source):
        said = (vocab.encode(predict(vocab.decode(source))) for predict in predictors)
        return [[*(word for word in ids if word < vocab.known), END] for ids in said]

    def scorer(task, examples, selections):
        def score(models, selection):
            pairs = map(examples.pair, selections[selection])
            found = [[_scores(said, target) for said in outputs(s)] for s, target in pairs]
            return Scores(*np.array(found).transpose(2, 1, 0))

        return score

    def decoder(task, sources, limit, *options):
        said = [[(ids + [END] * limit)[:limit] for ids in outputs(source)] for source in sources]
        return lambda models, known=None: np.array(said).swapaxes(0, 1)

    seeds = range(len(predictors))
    with mock.patch.multiple(inference, Scorer=scorer, Decoder=decoder):
        options = evaluation.Options(0, 0, validates=False, batch_size=1)
        held_out = evaluation.HeldOut(
            SimpleNamespace(takes_shape=False), corpus, design.contrasts, options, seeds
        )
        metrics = held_out(SimpleNamespace(rows=np.array(seeds)), final=True).metrics
    rows = [(1, seed, *key, values[seed]) for key, values in metrics.items() for seed in seeds]
    table = pd.DataFrame(rows, columns=["step", "seed", "split", "metric", "value"])
    result = Result("scripted", settings, table, finished=True, folder=None)
    vars(result)["data_facts"] = {"evidence": design.facts(0, 0)}
    return result


def _scores(said, target):
    wrong = [
        n for n, pair in enumerate(zip(said, [*target, END], strict=False)) if len({*pair}) > 1
    ]
    place = min(wrong, default=0)
    return Scores(1, 1, -len(wrong), len(wrong), said[0], said[0], place, said[place])


def follower(items, rule):
    return {item.source: getattr(item, rule) for item in items}.__getitem__


def babbler(items):
    words = sorted({word for item in items for word in item.hierarchical.split()})
    return lambda source: " ".join(random.Random(source).choices(words, k=6))
