"""Runs the analyses on a run's seeds and steps, and gathers one tidy table."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import tqdm
from absl import logging

from hierjax.core.run import Run
from hierjax.errors import InputError, unknown
from hierjax.inside import gathering, probes, projections
from hierjax.inside.sentences import Material
from hierjax.sequences.model_study import model_of
from hierjax.sequences.run import SequenceRun

if TYPE_CHECKING:
    from hierjax.sequences.inspection import Inspector

ANALYSES = ("probe", "attention", "masking", "trees")
ON_REQUEST = ("subnetworks",)
"""It trains, and so takes longer than all the others."""
MAX_SIZE = 2_000
COLUMNS = ("step", "seed", "metric", "part", "layer", "head", "value")

_SEEDS_AT_ONCE = 16  # Bounds the memory that the vectors of spans take.


@dataclasses.dataclass(frozen=True)
class Options:
    """Empty `steps` or `only`, and `seeds` of `None`, mean all that there are."""

    size: int
    steps: Sequence[int]
    seeds: Sequence[Any] | None
    only: Sequence[str]
    threshold: int


class Column(NamedTuple):
    """One value for each seed."""

    values: np.ndarray
    metric: str
    part: str = ""
    layer: int | None = None
    head: int | None = None


class Analysis:
    """Of one run. All is checked on construction, before JAX starts, but a user's module."""

    def __init__(self, run: Run, options: Options) -> None:
        if not isinstance(run, SequenceRun) or not model_of(run.config).can_be_watched:
            raise InputError(
                f"{run.path} is not a run of a sequence model that records its states, which the "
                "analyses need. Use hierjax.load."
            )
        if run.config.data.view in ("brackets", "cloze", "classify"):
            raise InputError(
                f"{run.path} does not read plain sentences, as the analyses need. Use hierjax.load."
            )
        if not 1 <= options.size <= MAX_SIZE:
            raise InputError(f"the size {options.size} is out of range. Give 1 to {MAX_SIZE:,}.")
        self._only, self._threshold = options.only, options.threshold
        self._obstacles = _obstacles(run, options)
        run = run.at(seeds=options.seeds)
        if lost := run.diverged:
            logging.warning("%s: diverged, and left out: seeds %s.", run.path, lost)
        self._run, self._seeds = run, [seed for seed in run.seeds if seed not in lost]
        self._steps = sorted({0, *(options.steps or run.steps)})
        if options.steps and self._steps == [0]:
            raise InputError("step 0 is before training, and always included. Name a later one.")
        if not self._seeds or self._steps == [0]:
            raise InputError(f"{run.path} has no trained model to analyse. Train it for longer.")
        for step in self._steps:
            run.at(step)
        self._material = gathering.gather(run, options.size)
        if not self._material.held_out.bracketings:
            self._obstacles["trees"] = "the sentences' trees are not known"
        if not self._material.fitted.items:
            cause = "it needs other questions of both kinds, in gen and in test"
            self._obstacles |= dict.fromkeys(("probe", "subnetworks"), cause)
        self._names()

    def _names(self) -> list[str]:
        """The analyses to run. One that is asked for by name must be possible."""
        possible = [name for name in ANALYSES if name not in self._obstacles]
        for name in self._only:
            if name not in (*ANALYSES, *ON_REQUEST):
                raise unknown("analysis", name, (*ANALYSES, *ON_REQUEST))
            if name in self._obstacles:
                others = f" Choose from: {', '.join(possible)}." if possible else ""
                cause = self._obstacles[name]
                raise InputError(f"{self._run.path}: {name} does not apply: {cause}.{others}")
        if not possible:
            causes = "; ".join(
                f"{name}: {cause}" for name, cause in self._obstacles.items() if name in ANALYSES
            )
            raise InputError(f"{self._run.path}: no analysis applies. {causes}.")
        return list(self._only or possible)

    def _try_own_module(self) -> None:
        inspector = self._run.at(seeds=self._seeds[:1]).inspector()
        hidden, attention = inspector.parts(self._material.held_out.examples)
        if inspector.reader not in hidden:
            self._obstacles["probe"] = "the module records no states (see docs/own-model.md)"
        if inspector.attender not in attention:
            self._obstacles["attention"] = "the module records no attention"

    def method(self) -> str:
        """What a reader must know of how the values were made."""
        text = f"{len(self._material.held_out.items):,} sentences of {self._material.split}"
        if "trees" in self._names():
            text += f"; threshold {self._threshold}"
        if self._run.config.stop.patience and self._steps[-1] == self._run.steps[-1]:
            text += f"; step {self._steps[-1]:,} stands for each seed's best weights"
        left_out = {
            n: why for n, why in self._obstacles.items() if n in ANALYSES and not self._only
        }
        return text + "".join(f". No {name}: {cause}" for name, cause in left_out.items())

    def table(self) -> pd.DataFrame:
        """Rows of `COLUMNS`. Step 0, the untrained models, is always there."""
        if self._run.config.model.module:
            self._try_own_module()
        names = self._names()
        starts = range(0, len(self._seeds), _SEEDS_AT_ONCE)
        work = list(itertools.product(self._steps, starts))
        trees = self._material.held_out.bracketings
        baselines = projections.baselines(trees) if "trees" in names else {}
        rows = []
        for step, start in tqdm.tqdm(work, self._run.path.name, leave=False, disable=None):
            seeds = self._seeds[start : start + _SEEDS_AT_ONCE]
            inspector = self._run.at(step, seeds).inspector()
            columns = [
                *measure(inspector, self._material, seeds, names, self._threshold),
                *(Column(np.full(len(seeds), x), f"bracket_f1_{n}") for n, x in baselines.items()),
            ]
            rows += [
                (step, seed, *column[1:], float(column.values[row]))
                for row, seed in enumerate(seeds)
                for column in columns
            ]
        table = pd.DataFrame(rows, columns=list(COLUMNS))
        return table.astype({"layer": "Int64", "head": "Int64"})


def measure(
    inspector: "Inspector",
    material: Material,
    seeds: Sequence[int],
    names: Sequence[str] = ANALYSES,
    threshold: int = 0,
) -> Iterator[Column]:
    """The named analyses of one set of models, and their accuracy on the same sentences."""
    held_out = material.held_out
    examples, words_N2 = held_out.examples, held_out.ids(held_out.rivals)

    def outcome(said: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (said == words_N2[:, 0]).mean(-1), (logits[..., 0] - logits[..., 1]).mean(-1)

    accuracy_S, margin_S = outcome(*inspector.first_word(examples, words_N2))
    yield Column(accuracy_S, "first_word")
    yield Column(margin_S, "first_word_margin")
    if "probe" in names:
        states = [inspector.word_states(s.examples, s.auxiliaries.clip(0)) for s in material[:2]]
        for metric, values_SL in probes.measure(material, states[0], states[1]).items():
            for layer, values_S in enumerate(values_SL.T):
                yield Column(values_S, metric, inspector.reader, layer)
    if "attention" in names:
        weights_SLH2 = inspector.first_attention(examples, held_out.rivals).mean(axis=1)
        for layer, head, rival in np.ndindex(weights_SLH2.shape[1:]):
            metric = ("attention_main", "attention_first")[rival]
            values_S = weights_SLH2[:, layer, head, rival]
            yield Column(values_S, metric, inspector.attender, layer + 1, head + 1)
    if "masking" in names:
        accuracy_SH, margin_SH = outcome(*inspector.first_word_masked(examples, words_N2))
        for number, place in enumerate(inspector.heads()):
            yield Column(accuracy_SH[:, number] - accuracy_S, "masked_first_word", *place)
            yield Column(margin_SH[:, number] - margin_S, "masked_margin", *place)
    if "trees" in names:
        trees = held_out.bracketings
        vectors = inspector.span_vectors(examples, projections.spans(trees), threshold)
        for metric, values_S in projections.measure(trees, *vectors, seeds).items():
            yield Column(values_S, metric)
    if "subnetworks" in names:
        from hierjax.inside import subnetworks  # It imports JAX.

        yield from itertools.starmap(Column, subnetworks.measure(inspector, material))


def _obstacles(run: SequenceRun, options: Options) -> dict[str, str]:
    """The analyses that the model rules out, each with the reason."""
    model, kind = run.config.model, model_of(run.config)
    if kind.has_heads:
        if not 0 <= options.threshold < model.layers:
            raise InputError(
                f"the threshold {options.threshold} is out of range. Give 0 to {model.layers - 1}."
            )
        return {}
    name = "a module of your own" if model.module else "a recurrent model"
    found = dict.fromkeys(("masking", "subnetworks"), f"hierjax cannot mask heads in {name}")
    found["trees"] = f"hierjax cannot hide a span's context in {name}"
    if not model.module and model.attention == "none":
        found["attention"] = "the model has none"
    return found
