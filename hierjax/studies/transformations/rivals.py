"""Adds the linear rule's output to pairs from the user's files."""

import collections

from hierjax.data.pairs import Pair
from hierjax.errors import unknown
from hierjax.grammar import skeletons
from hierjax.studies.transformations.conditions import TRANSFORMATIONS


def linear_output(rule: str, sentence: str) -> str:
    """What the linear rule makes of a sentence, or nothing if that is outside its grammar."""
    task = TRANSFORMATIONS[rule]
    tree = skeletons.recognize(task.grammar, sentence.split())
    return " ".join(task.linear(tree)) if tree else ""


def with_rivals(rule: str, pairs: list[Pair]) -> list[Pair]:
    """The pairs, with a rival where the target is the hierarchical rule's and not the linear one's.

    Pairs of a copying task, pairs outside the grammar and pairs that have a rival stay as they are.
    """
    if rule not in TRANSFORMATIONS:
        raise unknown("rule", rule, TRANSFORMATIONS)
    task = TRANSFORMATIONS[rule]
    result = list(pairs)
    # "The yaks near my newt read ." is its own present tense, so the pair cannot show its task.
    # The marker's other pairs vote on it: +1 for each one transformed, -1 for each one copied.
    votes: collections.Counter[str] = collections.Counter()
    undecided = []
    for index, pair in enumerate(pairs):
        sentence, marker = pair.sentence, pair.marker
        if not (tree := skeletons.recognize(task.grammar, sentence.split())):
            continue
        transformed = pair.target.split() == task.hierarchical(tree)
        copied = pair.target == sentence
        if transformed != copied:
            votes[marker] += 1 if transformed else -1
        if transformed and not pair.rival and (rival := " ".join(task.linear(tree))) != pair.target:
            if copied:
                undecided.append((index, marker, rival))
            else:
                result[index] = pair._replace(rival=rival)
    for index, marker, rival in undecided:
        if votes[marker] > 0 or (votes[marker] == 0 and marker.upper() == task.marker):
            result[index] = pairs[index]._replace(rival=rival)
    return result
