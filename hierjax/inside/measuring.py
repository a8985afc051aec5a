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
from hierjax.inside import probes, projections, sentences
from hierjax.inside.sentences import Material
from hierjax.sequences.run import SequenceRun
from hierjax.sequences.traits import model_of

if TYPE_CHECKING:
    from hierjax.sequences.inspection import Inspector

ANALYSES = ("probe", "attention", "masking", "trees")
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
    """Of one run. All that can be refused is refused on construction, before JAX starts."""

    def __init__(self, run: Run, options: Options) -> None:
        if not isinstance(run, SequenceRun) or not model_of(run.config).can_be_watched:
            raise InputError(
                f"{run.path} is not a run of a built-in sequence model, which the analyses need. "
                "Use hierjax.load."
            )
        if not 1 <= options.size <= MAX_SIZE:
            raise InputError(f"the size {options.size} is out of range. Give 1 to {MAX_SIZE:,}.")
        self._names = _analyses(run, options)
        self._threshold = options.threshold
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
        self._material = sentences.gather(run, options.size)

    def method(self) -> str:
        """What a reader must know of how the values were made."""
        text = f"{len(self._material.held_out.trees):,} sentences of gen"
        if "trees" in self._names:
            text += f"; threshold {self._threshold}"
        if self._run.config.stop.patience and self._steps[-1] == self._run.steps[-1]:
            text += f"; step {self._steps[-1]:,} stands for each seed's best weights"
        return text

    def table(self) -> pd.DataFrame:
        """Rows of `COLUMNS`. Step 0, the untrained models, is always there."""
        starts = range(0, len(self._seeds), _SEEDS_AT_ONCE)
        work = list(itertools.product(self._steps, starts))
        trees = self._material.held_out.trees
        baselines = projections.baselines(trees) if "trees" in self._names else {}
        rows = []
        for step, start in tqdm.tqdm(work, self._run.path.name, leave=False, disable=None):
            seeds = self._seeds[start : start + _SEEDS_AT_ONCE]
            inspector = self._run.at(step, seeds).inspector()
            columns = [
                *measure(inspector, self._material, seeds, self._names, self._threshold),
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
        states = [inspector.word_states(s.examples, s.auxiliaries.clip(0)) for s in material]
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
        vectors = inspector.span_vectors(examples, projections.spans(held_out.trees), threshold)
        for metric, values_S in projections.measure(held_out.trees, *vectors, seeds).items():
            yield Column(values_S, metric)


def _analyses(run: SequenceRun, options: Options) -> Sequence[str]:
    model = run.config.model
    possible: Sequence[str] = ANALYSES
    if not model_of(run.config).has_heads:  # So nothing to mask, and no way to hide context.
        possible = ["probe"] if model.attention == "none" else ["probe", "attention"]
    for name in options.only:
        if name not in ANALYSES:
            raise unknown("analysis", name, ANALYSES)
        if name not in possible:
            raise InputError(
                f"{run.path} is a recurrent model, to which {name} does not apply. "
                f"Choose from: {', '.join(possible)}."
            )
    if "trees" in possible and not 0 <= options.threshold < model.layers:
        raise InputError(
            f"the threshold {options.threshold} is out of range. Give 0 to {model.layers - 1}."
        )
    return options.only or possible
