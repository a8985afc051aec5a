"""Which reading a click follows."""

import functools
from typing import NamedTuple

from hierjax.errors import InputError
from hierjax.studies.ordinals.human.trials import Trial

READINGS = {1: ("hierarchical", "linear"), 2: ("right-branching", "left-branching")}
"""The paper's names for each experiment's hierarchical reading and its rival."""
ERROR = "error"


class Key(NamedTuple):
    """A trial's condition, and the answer that a click on each target counts as."""

    condition: str
    answers: dict[int, str]

    def code(self, position: int) -> str:
        """The answer that a click on `position` counts as."""
        return self.answers.get(position, ERROR)


def answers(experiment: int) -> dict[str, tuple[str, ...]]:
    """The experiment's conditions, each with its answers in the order of the paper's figures."""
    main, rival = READINGS[experiment]
    convergent = {"convergent": (ERROR, f"{main}/{rival}")} if experiment == 1 else {}
    return {**convergent, "divergent": (ERROR, main, rival), "first": (ERROR, "correct")}


@functools.lru_cache(maxsize=4096)
def key(trial: Trial) -> Key:
    """Works the key out from the phrase and the picture alone."""
    target, other = trial.targets()
    main, rival = READINGS[trial.experiment]
    if target is None:
        raise InputError("nothing in the picture fits the phrase.")
    if trial.experiment == 1 and target == other:
        return Key("convergent", {target: f"{main}/{rival}"})
    if trial.phrase.ordinal == 1:  # It cannot tell the readings apart (the paper's notes 3 and 4).
        return Key("first", {target: "correct"})
    if other is None or other == target:
        raise InputError(f"the picture has no separate {rival} target.")
    return Key("divergent", {target: main, other: rival})
