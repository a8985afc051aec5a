"""When to evaluate and save, and how many updates to make in one call."""

import dataclasses
import math

from hierjax.training.trainer import MAX_CHUNK

# Long enough to hide the cost of a call, short enough for the bar and Ctrl-C to answer.
_CPU_CHUNK_SECONDS = 3.0
_CPU_MIN_CHUNK = 4
_ODD_CHUNKS = (100, 10, 1)


@dataclasses.dataclass(frozen=True)
class Schedule:
    """In steps. The last step is always saved and evaluated."""

    steps: int
    eval_every: int
    checkpoint_every: int
    check_every: int = 0
    """Steps between the checks of early stopping, or 0 without it."""
    snapshot_every: int = 0

    def evaluates(self, step: int) -> bool:
        return step == self.steps or (step > 0 and step % self.eval_every == 0)

    def ends(self, step: int, is_alive: bool) -> bool:
        """Whether the run is over. With no seed left it ends at an event, which no timing moves."""
        is_event = step > 0 and (self.evaluates(step) or self.checks(step))
        return step == self.steps or (is_event and not is_alive)

    def saves(self, step: int) -> bool:
        return step == self.steps or step % self.checkpoint_every == 0

    def checks(self, step: int) -> bool:
        """Whether early stopping looks at `step`."""
        return bool(self.check_every) and step % self.check_every == 0

    def snapshots(self, step: int) -> bool:
        """Whether the weights of `step` are kept."""
        return bool(self.snapshot_every) and step % self.snapshot_every == 0

    def chunk(self, step: int, on_cpu: bool, pace: float | None) -> int:
        """Updates to make from `step`, if one takes `pace` seconds. It never passes an event.

        An accelerator compiles each length anew, so there one length divides every interval or,
        if that would be short, a few lengths add up to them.
        """
        events = self.eval_every, self.checkpoint_every, self.check_every, self.snapshot_every
        intervals = [every for every in events if every]
        wait = min(MAX_CHUNK, self.steps - step, *(every - step % every for every in intervals))
        if on_cpu and pace:
            size = max(_CPU_MIN_CHUNK, int(_CPU_CHUNK_SECONDS / pace))
        elif on_cpu:
            size = _CPU_MIN_CHUNK
        else:
            common = math.gcd(*intervals)
            size = max(n for n in range(1, MAX_CHUNK + 1) if common % n == 0)
            if size < _ODD_CHUNKS[1]:
                size = next(n for n in _ODD_CHUNKS if n <= wait)
        return min(size, wait)
