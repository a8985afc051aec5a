"""Made-up participants, for trying out the analysis. They are no model of people."""

import math
import random

from hierjax.errors import InputError
from hierjax.studies.ordinals.human import trials
from hierjax.studies.ordinals.human.responses import SIMULATED, Response

MAX_PARTICIPANTS = 1_000


def simulate(
    experiment: int, seed: int, participants: int, rival_rate: float, error_rate: float
) -> list[list[Response]]:
    """Each participant's responses.

    A click misses every target at `error_rate`. Of the other clicks, `rival_rate` follow the rival
    reading, where it has a target. Times are log-normal around two seconds.
    """
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise InputError(f"--participants is {participants}. Give 1 to {MAX_PARTICIPANTS:,}.")
    for name, rate in (("rival", rival_rate), ("error", error_rate)):
        if not 0 <= rate <= 1:
            raise InputError(f"--{name}-rate is {rate}. Give a share from 0 to 1.")
    items = [(trial, trial.targets()) for trial in trials.generate(experiment, seed)]

    def respond(code: str) -> list[Response]:
        rng, found = random.Random(f"{experiment}/{code}"), []
        for number, item in enumerate(trials.order(experiment, seed, code), 1):
            trial, (target, rival) = items[item - 1]
            assert target is not None
            position = rival if rival and rng.random() < rival_rate else target
            if rng.random() < error_rate:
                position = rng.choice(sorted(set(range(1, trials.SLOTS + 1)) - {target, rival}))
            time = round(rng.lognormvariate(math.log(2000), 0.3))
            found.append(
                Response(code, SIMULATED, "en", seed, number, item, trial, position, time, 1)
            )
        return found

    return [respond(f"SIMULATED-{seed}-{n:02}") for n in range(1, participants + 1)]
