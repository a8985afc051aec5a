"""Evaluates the seeds of all hosts, and turns the scores into rows of metrics."""

from typing import NamedTuple

import numpy as np

from hierjax.storage.runs import DIVERGED, Row
from hierjax.training import interrupts
from hierjax.training.hosts import Hosts
from hierjax.training.stopping import Stopper
from hierjax.training.trainer import Trainer
from hierjax.training.types import Evaluation, Evaluator, Records


class Scores(NamedTuple):
    """Of all hosts, in the order of their seeds."""

    rows: list[Row]
    predictions: dict[str, Records]


def gather(
    hosts: Hosts, trainer: Trainer, evaluator: Evaluator, stopper: Stopper | None, final: bool
) -> Scores | None:
    """Every host's scores; or None, with the trainer as it was, if a signal cut any short."""
    try:
        own = _evaluate(trainer, evaluator, stopper, final, hosts.leads)
    except interrupts.Interrupted:
        own = None
    shares = hosts.gather(own)
    whole = [Scores(*share) for share in shares if share]
    if len(whole) < len(shares):
        return None
    trainer.reset_loss()
    parts = [share.predictions for share in whole if share.predictions]
    return Scores(
        [Row(*row) for share in whole for row in share.rows],
        {split: evaluator.join([part[split] for part in parts]) for split in (parts or [{}])[0]},
    )


def _evaluate(
    trainer: Trainer, evaluator: Evaluator, stopper: Stopper | None, final: bool, leads: bool
) -> Scores:
    """Scores the running seeds; or at the end all, with their best weights if they stop early."""
    steps_S, diverged_S = trainer.steps(), trainer.diverged()
    scored_S = (trainer.running | final) & ~diverged_S
    metrics = {("train", "loss"): trainer.mean_loss()[scored_S]}
    evaluation = Evaluation({}, {})
    if scored_S.any():
        models = trainer.models()
        if stopper and final:
            best = stopper.best()
            metrics["train", "last_step"] = steps_S[scored_S]
            metrics["train", "best_step"] = np.where(best.step > 0, best.step, steps_S)[scored_S]
            models = trainer.models_of(best.params, scored_S)
        models.poll = interrupts.check
        models.title = "last evaluation" if final and leads else ""
        evaluation = evaluator(models, final)
    metrics |= evaluation.metrics

    # The last update may have ruined weights on which no training loss has been computed yet.
    losses = [values for (_, metric), values in metrics.items() if metric == "loss"]
    diverged_S[scored_S] = ~np.isfinite(losses).all(axis=0)
    predictions = evaluation.predictions
    if predictions and diverged_S[scored_S].any():
        params_S = stopper.best().params if stopper else trainer.state().params
        sound_S = scored_S & ~diverged_S
        again = trainer.models_of(params_S, sound_S) if sound_S.any() else None
        predictions = evaluator(again, final).predictions if again else {}
    rows = []
    for place, index in enumerate(np.cumsum(scored_S) - 1):
        where = trainer.step, trainer.seeds[place]
        if diverged_S[place]:
            rows.append(Row(*where, *DIVERGED, float(steps_S[place])))
        elif scored_S[place]:
            rows += [Row(*where, *key, float(values[index])) for key, values in metrics.items()]
    return Scores(rows, predictions)
