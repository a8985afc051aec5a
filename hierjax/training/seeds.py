"""Runs functions of one seed for many: vmapped on a device, sharded over devices, group by group.

A group is a pytree whose leading axis has `layout.group_size` seeds. The last is filled up with
copies of its last seed, which `join` drops. Seeds never exchange anything, so a compiled program
has no collectives and does not depend on how many groups there are.
"""

import copy
import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import jax
import numpy as np
import tqdm
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from hierjax.training import progress
from hierjax.training.layout import Layout

PyTree: TypeAlias = Any

_BY_SEED, _SHARED = PartitionSpec("seed"), PartitionSpec()
_KEPT_PROGRAMS = 8
_MARGIN = 0.9  # Some scratch memory does not shrink with the block.


def change_each(
    change: Callable[[int, PyTree], PyTree], seeds: Sequence[int], tree_S: PyTree
) -> PyTree:
    """`change(seed, row)` for each seed's row of host arrays."""
    rows = (jax.tree.map(operator.itemgetter(row), tree_S) for row in range(len(seeds)))
    return jax.tree.map(lambda *x: np.stack(x), *map(change, seeds, rows))


class SeedAxis:
    def __init__(self, count: int, layout: Layout) -> None:
        self.count = count
        self.layout = layout
        self._mesh = Mesh(np.array(layout.devices), ("seed",))
        self._programs: dict[Callable[..., PyTree], jax.stages.Wrapped] = {}

    def with_count(self, count: int) -> "SeedAxis":
        """The same layout and compiled programs, for another number of seeds."""
        axis = copy.copy(self)
        axis.count = count
        return axis

    def lift(
        self, function: Callable[..., PyTree], per_seed: int, in_turn: bool = False
    ) -> Callable[..., PyTree]:
        """`function` for a group. Its first `per_seed` arguments have a seed axis.

        `in_turn` has a device take its seeds one by one. That suits a loop whose length differs
        between seeds, all of whose state `vmap` would copy at every step.
        """

        def on_device(own: PyTree, shared: PyTree) -> PyTree:
            if self.layout.per_device > 1 and in_turn:
                return jax.lax.map(lambda own: function(*own, *shared), own)
            if self.layout.per_device > 1:
                return jax.vmap(lambda own: function(*own, *shared))(own)
            # Not a vmap of one: the CPU's fastest kernels are for products without a batch axis.
            result = function(*jax.tree.map(lambda x: x[0], own), *shared)
            return jax.tree.map(lambda x: x[None], result)

        sharded = jax.shard_map(
            on_device,
            mesh=self._mesh,
            in_specs=(_BY_SEED, _SHARED),
            out_specs=_BY_SEED,
            check_vma=False,
        )
        return lambda *arguments: sharded(arguments[:per_seed], arguments[per_seed:])

    def split(self, tree_S: PyTree) -> list[PyTree]:
        """Groups on the host, from host arrays with a row for each seed."""
        size = self.layout.group_size

        def group(start: int, x: np.ndarray) -> np.ndarray:
            if start + size <= self.count:
                return x[start : start + size]
            return x[np.minimum(np.arange(start, start + size), self.count - 1)]

        starts = range(0, self.count, size)
        return [jax.tree.map(functools.partial(group, start), tree_S) for start in starts]

    def join(self, groups: Sequence[PyTree]) -> PyTree:
        """Host arrays with a row for each seed. They are copies, so groups may be donated."""
        return jax.tree.map(lambda *parts: np.concatenate(parts)[: self.count], *groups)

    def place(self, group: PyTree) -> PyTree:
        """The group on its devices."""
        return jax.device_put(group, NamedSharding(self._mesh, _BY_SEED))

    def rest(self, group: PyTree) -> PyTree:
        """The group where it is kept between turns."""
        return self.place(group) if self.layout.resident else jax.device_get(group)

    def initialize(self, init: Callable[..., PyTree], seeds: Sequence[int]) -> list[PyTree]:
        """`init(seed)` in groups. Each is put to rest before the next is made."""
        program, groups = self.program(init), self.split(np.array(seeds, np.int32))
        return [self.rest(program(self.place(group))) for group in groups]

    def load(self, tree_S: PyTree) -> list[PyTree]:
        """Groups at rest, from host arrays with a row for each seed."""
        return [self.rest(group) for group in self.split(tree_S)]

    def share(self, tree: PyTree) -> PyTree:
        """A copy on every device."""
        return jax.device_put(tree, NamedSharding(self._mesh, _SHARED))

    def program(
        self, function: Callable[..., PyTree], per_seed: int = 1, in_turn: bool = False
    ) -> jax.stages.Wrapped:
        """`function`, lifted and compiled once."""
        if function not in self._programs:
            if len(self._programs) >= _KEPT_PROGRAMS:  # Inputs of new sizes bring new ones.
                del self._programs[next(iter(self._programs))]
            self._programs[function] = jax.jit(
                self.lift(function, per_seed, in_turn),
                compiler_options=self.layout.compiler_options,
            )
        return self._programs[function]


class Ensemble:
    """Every seed's parameters, wherever they are kept. Studies know it as `types.Models`."""

    def __init__(
        self, axis: SeedAxis, groups: Sequence[PyTree], rows: np.ndarray | None = None
    ) -> None:
        self.rows = np.arange(axis.count) if rows is None else rows
        """Which of the run's seeds these are, as places in its list."""
        self._axis = axis
        self._groups = groups
        self.poll: Callable[[], None] = lambda: None
        """Called between blocks. It may raise, to cut a long evaluation short."""
        self.title = ""
        """What a progress bar calls the work. Without a name there is none."""

    def map_own(self, function: Callable[..., PyTree], own_S: PyTree) -> PyTree:
        """`function(params, own)`, where `own_S` and the result have a row for each seed."""
        axis = self._axis
        program = axis.program(function, 2)
        pairs = zip(self._groups, axis.split(own_S), strict=True)
        return axis.join([jax.device_get(program(*map(axis.place, pair))) for pair in pairs])

    def map(self, function: Callable[..., PyTree], shared: PyTree, blocks: Sequence[Any]) -> PyTree:
        """`function(params, shared, block)`, as host arrays of seeds by blocks by the rest."""
        axis = self._axis
        program, shared, blocks = axis.program(function), axis.share(shared), axis.share(blocks)
        results = []
        with progress.stage(self.title, "scoring", len(self._groups) * len(blocks)) as bar:
            for group in self._groups:
                params = axis.place(group)
                parts = self._collect((program(params, shared, block) for block in blocks), bar)
                results.append(jax.tree.map(lambda *x: np.stack(x, axis=1), *parts))
        return axis.join(results)

    def map_queues(
        self, function: Callable[..., jax.Array], queues_S: Sequence[Sequence[Any]], idle: Any
    ) -> list[list[np.ndarray]]:
        """`function(params, block)` for each seed's own blocks. `idle` fills up a short queue."""
        axis, results = self._axis, []
        program = axis.program(function, 2, in_turn=True)
        queues_GS = [[queues_S[n] for n in rows] for rows in axis.split(np.arange(axis.count))]
        total = sum(max(map(len, queues)) for queues in queues_GS)
        with progress.stage(self.title, "decoding", total) as bar:
            for group, queues in zip(self._groups, queues_GS, strict=True):
                params = axis.place(group) if any(queues) else None
                turns = itertools.zip_longest(*queues, fillvalue=idle)
                parts = self._collect((program(params, self._stack(t)) for t in turns), bar)
                for row, queue in enumerate(queues):
                    results.append([part[row] for part in parts[: len(queue)]])
        return results[: axis.count]

    def fit_block(
        self,
        function: Callable[..., PyTree],
        shared: PyTree,
        block: Callable[[int], Any],
        rows: int,
    ) -> int:
        """The rows, up to `rows`, of a `block` for which `map` has the memory."""
        axis = self._axis
        return self._fit(axis.program(function), lambda n: axis.share((shared, block(n))), rows)

    def fit_queue(
        self, function: Callable[..., jax.Array], block: Callable[[int], Any], rows: int
    ) -> int:
        """The same for `map_queues`."""
        program, size = self._axis.program(function, 2, in_turn=True), self._axis.layout.group_size
        return self._fit(program, lambda n: [self._stack([block(n)] * size)], rows)

    def _fit(
        self, program: jax.stages.Wrapped, arguments: Callable[[int], Sequence[Any]], rows: int
    ) -> int:
        """It asks the compiler, which knows any model. The program that fits is the one to run."""
        room = self._axis.layout.room
        while rows > 1 and math.isfinite(room):
            built = program.lower(self._axis.place(self._groups[0]), *arguments(rows)).compile()
            memory = built.memory_analysis()
            if not memory or memory.temp_size_in_bytes <= room:
                break
            rows = max(1, int(_MARGIN * rows * room / memory.temp_size_in_bytes))
        return rows

    def _stack(self, blocks: Sequence[Any]) -> PyTree:
        return self._axis.place(jax.tree.map(lambda *parts: np.stack(parts), *blocks))

    def _collect(self, results: Iterable[PyTree], bar: tqdm.tqdm) -> list[PyTree]:
        parts: list[PyTree] = []
        for result in results:
            parts.append(result)
            jax.block_until_ready(parts[-2:-1])  # One is always queued, so no device idles.
            bar.update()
            self.poll()
        return jax.device_get(parts)
