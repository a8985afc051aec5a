"""`data.view`: the same pairs with their trees, or as blanks for an encoder to fill."""

from collections.abc import Callable, Collection, Iterable
from typing import TypeAlias

from absl import logging

from hierjax.data.pairs import Pair, Splits
from hierjax.data.readers import text
from hierjax.errors import InputError

BLANK, EMPTY = "<blank>", "<empty>"
OF_TREES, OF_BLANKS = ("brackets", "trees"), ("cloze", "classify")

Bracket: TypeAlias = Callable[[Pair, bool], Pair | None]
"""Adds brackets to a pair whose sentence it knows and, if asked, the linear rule's output."""

_STOPS = (".", "?")


def apply(splits: Splits, view: str, bracket: Bracket) -> Splits:
    """Classification has no answer for a declarative, and leaves those out."""
    if view == "plain":
        return splits
    auxiliaries = {pair.target.split()[0] for pair in splits["train"] if _is_question(pair)}
    seen = {name: of_pairs(pairs, view, bracket, auxiliaries) for name, pairs in splits.items()}
    if view in OF_TREES and (flat := sum("[" not in pair.target for pair in seen["train"])):
        logging.warning(
            "%d targets have no tree. A tree decoder has them branch to the right.", flat
        )
    if empty := [name for name, pairs in seen.items() if not pairs]:
        raise InputError(f"{empty[0]} has no question to classify. Use another model.objective.")
    return seen


def of_pairs(
    pairs: Iterable[Pair], view: str, bracket: Bracket, auxiliaries: Collection[str]
) -> list[Pair]:
    """A pair may lack its target."""
    if view in OF_TREES:
        return [_with_brackets(pair, bracket, view == "brackets") for pair in pairs]
    if view == "cloze":
        return [_cloze(pair, auxiliaries) for pair in pairs]
    if view == "classify":
        return [_classify(p, auxiliaries) for p in pairs if _is_question(p) or not p.target]
    return list(pairs)


def _with_brackets(pair: Pair, bracket: Bracket, needs_rival: bool) -> Pair:
    if "[" in pair.source.split():
        return pair
    if found := bracket(pair, needs_rival):
        return found
    raise InputError(
        f"the tree of {text.excerpt(pair.source)} is not known. Write sources and targets with "
        "brackets, as in '[ [ the newt ] [ does sleep ] ] . QUEST'."
    )


def _is_question(pair: Pair) -> bool:
    is_asked = pair.marker.upper() == "QUEST" or pair.target.endswith(" ?")
    return is_asked and pair.target.split()[:1] not in ([], pair.source.split()[:1])


def _classify(pair: Pair, auxiliaries: Collection[str]) -> Pair:
    """One blank before the sentence, for the auxiliary that is fronted."""
    answer = pair.target.partition(" ")[0]
    first = next((word for word in pair.sentence.split() if word in auxiliaries), answer)
    rival = pair.rival.partition(" ")[0] or first
    return pair._replace(
        source=f"{BLANK} {pair.source}", target=answer, rival="" if rival == answer else rival
    )


def _cloze(pair: Pair, auxiliaries: Collection[str]) -> Pair:
    """The sentence again, with a blank at its front and for each auxiliary."""
    words = _without_stop(pair.sentence.split())
    places = [place for place, word in enumerate(words) if word in auxiliaries]
    frame = [BLANK, *(BLANK if word in auxiliaries else word for word in words)]
    source = f"{pair.sentence} {' '.join(frame)} {pair.marker}"

    def fillers(moved: int | None) -> str:
        front = EMPTY if moved is None else words[moved]
        return " ".join([front, *(EMPTY if place == moved else words[place] for place in places)])

    outputs = {" ".join(words): fillers(None)}
    for place in places:
        outputs[" ".join([words[place], *words[:place], *words[place + 1 :]])] = fillers(place)
    target, rival = (outputs.get(" ".join(_without_stop(t.split())), "") for t in pair[1:3])
    if pair.target and not target:
        raise InputError(
            f"the target of {text.excerpt(pair.source)} neither copies it nor fronts an auxiliary, "
            "so it makes no cloze task. Use another model.objective, or other data."
        )
    rival = rival or (fillers(places[0]) if _is_question(pair) else "")
    return pair._replace(source=source, target=target, rival="" if rival == target else rival)


def _without_stop(words: list[str]) -> list[str]:
    return words[:-1] if words and words[-1] in _STOPS else words
