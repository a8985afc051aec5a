"""The sections of a report that all studies of sentence pairs have."""

from collections.abc import Sequence

from hierjax.reporting import learning
from hierjax.reporting.curves import Result
from hierjax.reporting.learning import Plot
from hierjax.reporting.sections import Content
from hierjax.sequences import tables

GEN = Plot("gen", "first_word", "Hierarchical first word (gen)")
TEST = Plot("test", "exact_match", "Whole output correct (test)")
PLOTS = (
    GEN,
    Plot("gen", "diagnostic", "Hierarchical diagnostic (gen)"),
    TEST,
    Plot("dev", "exact_match", "Whole output correct (dev)"),
    Plot("train", "loss", "Training loss"),
)

_ABOUT = """<p>On <code>gen</code>, <code>first_word</code> is the share of questions
that begin with the main auxiliary (the hierarchical rule), and <code>first_word_linear</code> the
share that begin with the first auxiliary (the linear rule). Square brackets hold 95% bootstrap
intervals over seeds, which run narrow with fewer than about ten.</p>"""


def generalization(results: Sequence[Result]) -> Content:
    """Which rule each run and seed follows."""
    return Content(tables.build(results), about=_ABOUT)


def learning_curves(results: Sequence[Result]) -> Content:
    """A figure for each of the main metrics."""
    return Content(figures=learning.figures(results, PLOTS))
