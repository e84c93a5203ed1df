"""Running the core: on one stream as R does, or on a stream per tree across threads."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError

import numpy as np
from numpy.typing import NDArray

from flarerf._engine import core
from flarerf._util.checks import MAX_INTEGER
from flarerf._util.threads import thread_pool
from flarerf.forest.buffers import OutputBuffers
from flarerf.forest.counters import COUNTERS
from flarerf.forest.options import Options
from flarerf.forest.plan import Plan
from flarerf.r.stream import RRandom

Progress = Callable[[int], object]

# A thread grows about this many rows' worth of trees between visits to Python.
_BATCH_ROWS = 1 << 14


def grow(plan: Plan, options: Options, stream: RRandom, threads: int, progress: Progress) -> OutputBuffers:
    """Grow the forest. `stream` is advanced only if that succeeds."""
    buffers = OutputBuffers(plan, options)
    own = stream.copy()
    seeds = (
        own.sample(MAX_INTEGER, options.ntree, replace=True) + 1 if options.streams == "per-tree" else None
    )
    accumulator = core.Accumulator(plan, buffers, own.words)
    if seeds is None:
        counters = COUNTERS.get()
        grower = core.Grower(plan, core.RankedTable(plan), 1, lambda: progress(accumulator.trees), counters)
        if not plan.synthetic:
            grower.rank_columns(0, plan.x.shape[1])
        grower.grow_forest(accumulator, options.ntree)
        if counters:
            counters.draws += grower.draws
    else:
        _Workers(plan, accumulator, seeds, threads, progress).run()
    progress(options.ntree)
    accumulator.save_state(stream.words)
    if buffers.tree_starts is not None:
        buffers.resize(buffers.tree_starts[-1])
    return buffers


class _Workers:
    """Threads grow batches side by side but add them in order, so their number never changes a sum."""

    def __init__(
        self,
        plan: Plan,
        accumulator: "core.Accumulator",
        seeds: NDArray[np.int64],
        threads: int,
        progress: Progress,
    ) -> None:
        self.plan, self.accumulator, self.seeds, self.progress = plan, accumulator, seeds, progress
        self.batch = max(1, min(_BATCH_ROWS // len(plan.x), len(seeds) // (4 * threads)))
        self.threads = min(threads, len(seeds))
        self.shared_table = None if plan.synthetic else core.RankedTable(plan)
        self.condition = threading.Condition()
        self.ranked = 0
        self.stopped = False

    def run(self) -> None:
        with thread_pool(self.threads) as pool:
            try:
                futures = [pool.submit(self._work, number) for number in range(self.threads)]
                errors = [future.exception() for future in futures]
            finally:
                self._stop()
        for error in errors:
            if error and not isinstance(error, CancelledError):
                raise error

    def _work(self, number: int) -> None:
        try:
            table = self.shared_table or core.RankedTable(self.plan)
            grower = core.Grower(self.plan, table, self.batch, self._check, None)
            if self.shared_table:
                columns = self.plan.x.shape[1]
                grower.rank_columns(columns * number // self.threads, columns * (number + 1) // self.threads)
                with self.condition:
                    self.ranked += 1
                    self._wait(lambda: self.ranked == self.threads)
            for start in range(number * self.batch, len(self.seeds), self.threads * self.batch):
                grower.grow_batch(self.seeds[start : start + self.batch])
                self._add(grower, start)
        except BaseException:
            self._stop()
            raise

    def _add(self, grower: "core.Grower", start: int) -> None:
        with self.condition:
            self._wait(lambda: self.accumulator.trees == start)
            grower.add_batch(self.accumulator)
            self.progress(self.accumulator.trees)
            self.condition.notify_all()

    def _wait(self, ready: Callable[[], bool]) -> None:
        self.condition.notify_all()
        self.condition.wait_for(lambda: self.stopped or ready())
        self._check()

    def _check(self) -> None:
        if self.stopped:
            raise CancelledError

    def _stop(self) -> None:
        self.stopped = True
        with self.condition:
            self.condition.notify_all()
