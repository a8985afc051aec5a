"""Spreads a plan's points over the devices of every host, and goes on past one that fails."""

import concurrent.futures
import contextlib
import dataclasses
import json
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

from absl import logging
from ml_collections import ConfigDict

from hierjax.config import Plan, inheriting, parse_seeds, settings
from hierjax.core.experiment import Share
from hierjax.core.study import Data
from hierjax.errors import InputError, RunError
from hierjax.running import further_splits, runner, sharing
from hierjax.storage import damage, runs, sweep_folders
from hierjax.storage.locks import LockLost
from hierjax.training import cluster, compiled, interrupts, layout, precision
from hierjax.training.hosts import Hosts

Failures: TypeAlias = dict[str, tuple[str, bool]]


class Job(NamedTuple):
    """One point."""

    config: ConfigDict
    data: Callable[[], Data]
    folder: runs.RunFolder


def run(
    plan: Plan, workdir: Path, jobs: Mapping[str, Job], profile: bool, distributed: bool
) -> tuple[Failures, bool]:
    """Trains the jobs. Returns the points that failed, and whether this process is the first."""
    layout.start_jax()
    world = cluster.join(distributed)
    if not world.leads:
        logging.get_absl_logger().setLevel("ERROR")
    with interrupts.deferred(), world.together():
        command = json.dumps({point: job.config.to_dict() for point, job in jobs.items()})
        if len(set(world.gather(command))) > 1:
            raise InputError("the hosts have different settings. Run the same command on each.")
        jobs = _with_precision(plan, workdir, jobs, world)
        due = world.lead(lambda: _unfinished(plan, workdir, jobs, profile))
        shares = []
        for number, stage in enumerate(inheriting.stages({p: jobs[p].config for p in due})):
            hosts = world.subset(f"stage{number}") if number else world
            queue = _Queue(world.name, {point: jobs[point] for point in stage}, plan, profile)
            partitions = cluster.partitions(hosts, queue.partitions(world))
            for partition in partitions:
                compiled.stop_cache_if_unsafe(partition.devices)
            shares += world.gather(queue.drain(partitions))
        interrupts.request(max(world.gather(interrupts.pending())))
    failed = {point: cause for share in shares for point, cause in share.items()}
    interrupts.check()
    return {point: failed[point] for point in due if point in failed}, world.leads


@contextlib.contextmanager
def others_waiting(distributed: bool) -> Iterator[None]:
    """Holds every host until the first has left the block, and fails on all if it fails there.

    A host that exits gives the others 300 s to follow, after which JAX aborts them all.
    """
    world = cluster.join(distributed)
    with contextlib.ExitStack() as stack:
        if not world.leads:
            stack.enter_context(interrupts.deferred())  # Or a signal would have it exit early.
        with world.together():
            yield
    interrupts.check()


def _with_precision(
    plan: Plan, workdir: Path, jobs: Mapping[str, Job], world: Hosts
) -> dict[str, Job]:
    """Settled for the whole plan, so that points which are trained later get the same."""
    points = [(config, runs.RunFolder(workdir / point)) for point, config in plan.points.items()]
    chosen = dict(zip(plan.points, world.lead(lambda: precision.settle(points)), strict=True))
    return {
        point: job._replace(config=settings.build(job.config, {"precision": chosen[point]}))
        for point, job in jobs.items()
    }


def _unfinished(plan: Plan, workdir: Path, jobs: Mapping[str, Job], profile: bool) -> list[str]:
    if plan.is_sweep:
        sweep_folders.begin(workdir, list(plan.points))
    due = []
    for point, job in jobs.items():
        if _is_trained(job) and not further_splits.added(job.config, job.folder):
            job.folder.forget_failure()
            no_trace = ", so there is nothing to profile" if profile else ""
            logging.info("%s has finished already%s.", job.folder.path, no_trace)
        else:
            due.append(point)
    return due


def _is_trained(job: Job) -> bool:
    return job.folder.has_finished(job.config) and not damage.find(job.folder, checksums=True)


@dataclasses.dataclass
class _Queue:
    """Points that each partition takes from, as it comes free."""

    name: str
    jobs: Mapping[str, Job]
    plan: Plan
    profile: bool

    def partitions(self, world: Hosts) -> int:
        configs = [job.config for job in self.jobs.values()]
        if self.profile or any(config.layout.devices for config in configs):
            return 1
        seeds = max((len(parse_seeds(config.seeds)) for config in configs), default=1)
        return cluster.partition_count(len(configs), seeds, sum(world.counts.values()))

    def drain(self, partitions: list[Hosts]) -> Failures:
        if len(partitions) == 1:
            return self._serve(partitions[0])
        with concurrent.futures.ThreadPoolExecutor(len(partitions)) as threads:
            shares = list(threads.map(self._serve, partitions))
        return {point: cause for share in shares for point, cause in share.items()}

    def _serve(self, partition: Hosts) -> Failures:
        def take() -> str | None:
            free = (
                point for point in self.jobs if partition.messages.claim(f"{self.name}/{point}")
            )
            return None if partition.messages.signal() else next(free, None)

        failures: Failures = {}
        with contextlib.suppress(interrupts.Interrupted), partition.together():
            while (point := partition.lead(take)) is not None:
                try:
                    self._train(self.jobs[point], partition.subset(point))
                except Exception as error:
                    if partition.leads and not isinstance(error, (InputError, LockLost)):
                        self.jobs[point].folder.note_failure(_cause(error))
                    if not self.plan.is_sweep:
                        raise
                    if not isinstance(error, (InputError, OSError, RunError)):
                        traceback.print_exception(error)
                    if partition.leads:
                        logging.error("%s failed: %s", point, _cause(error))
                        failures[point] = _cause(error), isinstance(error, InputError)
        return failures

    def _train(self, job: Job, hosts: Hosts) -> None:
        with hosts.together():
            data = interrupts.unless_interrupted(job.data)
            shares = self.plan.shares_points
            if hosts.lead(lambda: _is_trained(job)):
                share = Share(devices=hosts.devices)
                hosts.lead(lambda: further_splits.score(job.config, data, job.folder, share))
            elif not hosts.lead(
                lambda: shares and sharing.borrow(job.folder, job.config, data.fingerprint)
            ):
                runner.train(job.config, data, job.folder, hosts, self.profile)


def _cause(error: Exception) -> str:
    is_ours = isinstance(error, (InputError, OSError, RunError))
    return str(error) if is_ours else f"{type(error).__name__}: {error}"
