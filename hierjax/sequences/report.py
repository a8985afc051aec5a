"""The sections of a report that all studies of sentence pairs have."""

from collections.abc import Iterator, Sequence

from hierjax.errors import first_few
from hierjax.reporting import curves, learning
from hierjax.reporting.curves import Result
from hierjax.reporting.learning import Plot
from hierjax.reporting.sections import Content
from hierjax.sequences import labels, tables, verdicts
from hierjax.sequences.evidence import Evidence
from hierjax.sequences.traits import sequence_study

GEN = Plot("gen", "first_word", "First word correct (gen)")
TEST = Plot("test", "exact_match", "Whole output correct (test)")
PLOTS = (
    GEN,
    Plot("gen", "diagnostic", "Diagnostic correct (gen)"),
    TEST,
    Plot("dev", "exact_match", "Whole output correct (dev)"),
    Plot("train", "loss", "Training loss"),
)

_MOST_NAMES = 4
_ABOUT = """<p><code>exact_match</code> is the share of outputs that are wholly correct.
<code>first_word</code> is the share of questions that begin with the main auxiliary, as the
hierarchical rule has it, and <code>first_word_linear</code> the share that begin with the first
auxiliary. <code>diagnostic</code> and <code>diagnostic_linear</code> are the same for the word at
which the two rules' outputs differ; without a linear rule, <code>diagnostic</code> is about the
whole output. Square brackets hold 95% intervals over seeds, which cover both the bootstrap and
the t interval, and so can pass 0 or 1.</p>"""


def generalization(results: Sequence[Result]) -> Content:
    """Which rule each run and seed follows, and on what evidence."""
    runs_of: dict[str, list[str]] = {}
    for result in results:
        for note in _notes(result):
            runs_of.setdefault(note, []).append(result.name)
    notes = [f"{first_few(names, _MOST_NAMES)}: {note}" for note, names in runs_of.items()]
    return Content([*tables.build(results), *labels.tables(results)], about=_ABOUT, notes=notes)


def learning_curves(results: Sequence[Result]) -> Content:
    """A figure for each of the main metrics, and for any other headline."""
    known = {plot[:2] for plot in PLOTS}
    others = dict.fromkeys(result.headline for result in results if result.headline not in known)
    plots = [Plot(split, metric, f"{metric} ({split})") for split, metric in others]
    plots += PLOTS
    if len(curves.groups(results)) > 1:  # Every metric of a whole ledger is hundreds of panels.
        headlines = {result.headline for result in results}
        plots = [plot for plot in plots if plot[:2] in headlines]
    return Content(figures=learning.figures(results, plots))


def _notes(result: Result) -> Iterator[str]:
    if len(result.on_gen):
        found = {result.headline[0]: verdicts.on_headline(result)}
        if sequence_study(result.config.data.name).reads_files:
            found |= verdicts.of(result)
        for split, one in found.items():
            if one.evidence.counted:
                yield _basis(split, one.evidence)
            if one.obstacle:
                yield f"no verdict on {split}, because {one.obstacle}."
            elif lagging := one.seeds.index[one.seeds == verdicts.NOT_LEARNT].tolist():
                yield (
                    f"no verdict on {split} for seeds {lagging}, which have not learnt the task "
                    f"({verdicts.describe_bars(one.evidence)})."
                )
    elif result.step:
        yield "no verdict, because only a split other than train, dev and test can give one."
    for split, unknown in result.data_facts.get("unknown_words", {}).items():
        yield (
            f"{unknown['items']:,} of the {result.data_facts['examples'][split]:,} items of "
            f"{split} have unknown words, which train lacks ({unknown['words']:,} in all). A model "
            "reads each as one unknown token, and cannot say it."
        )


def _basis(split: str, found: Evidence) -> str:
    leak = f" {found.in_train:,} of them are also in train." if found.in_train else ""
    return (
        f"on {split}, {found.counted:,} of {found.items:,} items count, and chance is "
        f"{found.chance:.2f}.{leak} The linear outputs come from {found.origin}."
    )
