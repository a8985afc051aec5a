"""The trees of pairs from any of the built-in grammars."""

from hierjax.data.pairs import Pair
from hierjax.grammar import skeletons
from hierjax.studies.questions import annotations
from hierjax.studies.transformations import syntax


def bracket(pair: Pair, needs_rival: bool) -> Pair | None:
    """An output with as many words as its sentence has the same tree, and any other has none."""
    words = pair.sentence.split()
    tree = skeletons.recognize(syntax.TENSE, words) or skeletons.recognize(syntax.PASSIVE, words)
    if not tree:
        return annotations.bracket(pair, needs_rival)
    shape = annotations.parse(tree)

    def with_shape(text: str) -> str:
        others = iter(text.split())
        if len(text.split()) != len(words):
            return text
        return " ".join(word if word in "[]" else next(others) for word in shape)

    source, target, rival = map(with_shape, (pair.sentence, pair.target, pair.rival))
    return pair._replace(source=f"{source} {pair.marker}", target=target, rival=rival)
