"""What sets one study of sentence pairs apart from another, for the code that they share."""

from __future__ import annotations

import abc
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from ml_collections import ConfigDict

from hierjax.core.study import study_of
from hierjax.data.pairs import Pair
from hierjax.sequences.model_study import ModelStudy
from hierjax.sequences.splits import Source

if TYPE_CHECKING:
    from hierjax.data.corpus import Corpus
    from hierjax.grammar.trees import Tree


class Kinds(NamedTuple):
    """Kinds of sentence that are scored apart, and what gives a sentence's kind from its words."""

    names: Sequence[str] = ()
    of: Callable[[Sequence[str]], str] = lambda words: ""


NO_KINDS = Kinds()


class Published(NamedTuple):
    """A result in words, and its mean where the paper gives the numbers."""

    words: str = ""
    mean: float = float("nan")


class Traits(ModelStudy):
    """The members of a `SequenceStudy` that each study fills in."""

    kinds = NO_KINDS
    audits = False
    """Whether to warn of what is doubtful in the data, such as a leak into a held-out split."""
    has_lexicon = True
    """Whether all splits draw on one list of words. If not, a model has only those of `train`."""

    @abc.abstractmethod
    def source(self, data: ConfigDict) -> Source:
        """Checks the settings, and that any files can be read, without making the pairs."""

    def diagnostic(self, data: ConfigDict) -> str:
        """What `eval.diagnostic=auto` stands for, if the data's settings decide that."""
        return "auto"

    def linear_origin(self, data: ConfigDict, corpus: Corpus, split: str) -> str:
        """Where the linear outputs that come with a split are from, for a report to say."""
        return "the dataset's linear rule" if corpus.rivals else ""

    def doubts(self, data: ConfigDict, corpus: Corpus) -> list[str]:
        """Warnings that are particular to the study."""
        return []

    def bracket(self, pair: Pair, needs_rival: bool) -> Pair | None:
        """The pair with brackets, if its sentence is of a grammar that the study can parse."""
        return None

    def gen_trees(self, data: ConfigDict) -> Iterable[Tree]:
        """The trees of `gen`, for analyses, if a grammar of the user's has made them."""
        return ()

    def published(self, config: ConfigDict) -> Published:
        """What a paper found for a run like this."""
        return Published()


def sequence_study(dataset: str) -> Traits:
    """The study that has a dataset of sentence pairs."""
    return cast(Traits, study_of(dataset))
