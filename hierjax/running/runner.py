"""Trains one config in its folder, on some hosts: afresh, from a checkpoint, or with more seeds."""

import contextlib
import time
import zlib
from collections.abc import Mapping
from typing import Any

from absl import logging
from ml_collections import ConfigDict

from hierjax.config import parse_seeds, settings
from hierjax.core.experiment import Experiment, Share
from hierjax.core.origin import Origin
from hierjax.core.study import Data, build_experiment, study_of
from hierjax.errors import InputError
from hierjax.running import provenance
from hierjax.storage import damage, locks, paths
from hierjax.storage.runs import RunFolder
from hierjax.training import precision, stopping
from hierjax.training.checkpoints import Reader, Writer
from hierjax.training.hosts import Hosts
from hierjax.training.loop import Loop
from hierjax.training.schedule import Schedule
from hierjax.training.trainer import Trainer
from hierjax.training.types import Evaluator

_VISIBLE_WITHIN = 90  # Seconds. NFS may remember for a minute that a file was absent.


def train(
    config: ConfigDict,
    data: Data,
    folder: RunFolder,
    available: Hosts,
    profile: bool = False,
    origin: Origin | None = None,
) -> None:
    """Brings the run to its end. Hosts for which there are no seeds return at once.

    `origin` is given for seeds that join a run, whose `data` already has that run's vocabulary.
    """
    seeds = parse_seeds(config.seeds)
    shares = available.shares(seeds)
    if available.rank >= len(shares):
        return
    hosts = available.subset("run", len(shares))
    with contextlib.ExitStack() as stack, hosts.together():
        (chosen,) = hosts.lead(lambda: precision.settle([(config, folder)]))
        config = settings.build(config, {"precision": chosen})
        if len(set(hosts.gather(data.fingerprint))) > 1:
            raise InputError("the hosts have different data. Give each the same files.")
        guard = stack.enter_context(locks.hold(folder.path)).check if hosts.leads else lambda: None
        step, lacking = hosts.lead(lambda: _open(folder, config, data))
        study = study_of(config.data.name)
        if vocabulary := hosts.lead(lambda: folder.exists() and folder.vocabulary()):
            data = study.data_for(data, vocabulary)
        if not origin and (lacking or not step):
            origin = study.origin(config, folder)
            if origin and not vocabulary:
                data = study.data_after(data, origin.vocabulary, config)
        newcomers = None
        if lacking:
            newcomers = _catch_up(config, data, folder, hosts, step, lacking, origin)

        experiment = build_experiment(config, data, Share(shares[hosts.rank], hosts.devices))
        facts = {"data": {"fingerprint": data.fingerprint, **experiment.data_facts()}}
        facts |= {"origin": dict(origin.identity)} if origin else {}
        hosts.lead(lambda: _begin(experiment, facts, folder, hosts, step, newcomers))
        _await_sight_of(folder)
        trainer, evaluator, stopper = _restore(experiment, folder, step, origin)
        schedule = Schedule(
            config.train.steps,
            config.eval.every,
            config.checkpoint.every,
            config.stop.every if stopper else 0,
            config.checkpoint.snapshot_every,
        )
        with Writer(folder, shares, hosts.rank) as writer:
            Loop(trainer, evaluator, stopper, schedule, folder, writer, hosts, guard).run(profile)


def _open(folder: RunFolder, config: ConfigDict, data: Data) -> tuple[int, list[int]]:
    """The step to go on from, and the seeds that its checkpoint lacks."""
    fingerprint = study_of(config.data.name).fingerprint_for(data, folder)
    folder.check(config, fingerprint)  # Again, now that nobody else can write.
    folder.tidy()
    damage.reopen(folder)
    step = folder.saves.recover()
    folder.snapshots.remove_after(step)
    lacking = set(parse_seeds(config.seeds)) - folder.saves.seeds(step) if step else ()
    return step, sorted(lacking)


def _catch_up(
    config: ConfigDict,
    data: Data,
    folder: RunFolder,
    hosts: Hosts,
    step: int,
    seeds: list[int],
    origin: Origin | None,
) -> RunFolder:
    """Trains new seeds up to the others' step, as a run of their own that can itself resume."""
    name = f"seeds_{seeds[0]}-{seeds[-1]}_{zlib.crc32(repr((seeds, step)).encode()):08x}"
    logging.info("%s: bringing %d more seeds up to step %d.", folder.path, len(seeds), step)
    # Its last evaluation is made again with all the seeds, so it can be the short one.
    changes = {"seeds": seeds, "train.steps": step, "eval.final_size": config.eval.size}
    side = RunFolder(folder.adding / name)
    train(settings.build(config, changes), data, side, hosts, origin=origin)
    return side


def _begin(
    experiment: Experiment,
    facts: Mapping[str, Any],
    folder: RunFolder,
    hosts: Hosts,
    step: int,
    newcomers: RunFolder | None,
) -> None:
    config, layout = experiment.config, experiment.layout
    logging.info(
        "%s: %s on %s, %s parameters, %s, seeds %s (%s%s).",
        folder.path,
        config.model.name,
        config.data.name,
        f"{experiment.learner.parameter_count:,}",
        config.precision,
        config.seeds,
        f"{len(hosts.counts)} hosts; on this one " if len(hosts.counts) > 1 else "",
        layout.describe(len(experiment.seeds)),
    )
    facts = {"parameters": experiment.learner.parameter_count, **facts}
    launch = provenance.launch(step, layout, len(hosts.counts))
    folder.begin(
        config, experiment.vocabulary(), facts, launch, study_of(config.data.name).own_code(config)
    )
    if newcomers:
        folder.adopt(newcomers, step)
        paths.remove_tree(newcomers.path)
    if step:
        logging.info("Resuming from step %d.", step)


def _await_sight_of(folder: RunFolder) -> None:
    for _ in range(_VISIBLE_WITHIN):
        if folder.exists():
            return
        time.sleep(1)
    raise InputError(
        f"{folder.path} is not the same folder on every host. Give a --workdir on gs:// or on a "
        "shared disk."
    )


def _restore(
    experiment: Experiment, folder: RunFolder, step: int, origin: Origin | None
) -> tuple[Trainer, Evaluator, stopping.Stopper | None]:
    learner, stop = experiment.learner, experiment.config.stop
    saved, shapes = Reader(folder.saves, step, experiment.seeds), learner.state_shapes
    saved_S = saved.state(shapes) if step else None
    trainer = Trainer(learner, experiment.seeds, experiment.layout, saved_S, step)
    if origin and not step:
        trainer.replace_params(experiment.inheritance(origin))
    evaluator = experiment.evaluator()
    if not stop.patience:
        return trainer, evaluator, None
    rule = stopping.Rule(
        stop.patience,
        needs_accuracy=stop.criterion == "loss_and_accuracy",
        validate=evaluator.validate,
        min_steps=stop.min_steps + -stop.min_steps % stop.every,
        takes_ties=stop.criterion == "exact_match",
    )
    best = saved.best(shapes.params) if step else None
    return trainer, evaluator, stopping.Stopper(rule, trainer, best)
