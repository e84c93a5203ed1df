"""Running the core: on one stream as R does, or on a stream per tree across threads."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from flarerf._engine import core
from flarerf._util.checks import MAX_INTEGER
from flarerf._util.threads import thread_pool
from flarerf.forest.buffers import OutputBuffers
from flarerf.forest.options import Options
from flarerf.forest.plan import Plan
from flarerf.r.stream import RRandom

Progress = Callable[[int], object]

# A thread grows about this many rows' worth of trees between visits to Python.
_BATCH_ROWS = 1 << 14


@dataclass
class Meter:
    """What fits spend: per band of node sizes, the measures listed in `_core/watch.pxd`."""

    bands: NDArray[np.int64] = field(default_factory=lambda: np.zeros((32, 8), np.int64))
    draws: int = 0


# While this is set, the single-stream fits of its thread add to it.
METER: ContextVar[Meter | None] = ContextVar("meter", default=None)


def grow(plan: Plan, options: Options, stream: RRandom, threads: int, progress: Progress) -> OutputBuffers:
    """Grow the forest. `stream` is advanced only if that succeeds."""
    record = OutputBuffers(plan, options)
    own = stream.copy()
    seeds = (
        own.sample(MAX_INTEGER, options.ntree, replace=True) + 1 if options.streams == "per-tree" else None
    )
    book = core.Book(plan, record, own.words)
    if seeds is None:
        meter = METER.get()
        grower = core.Grower(
            plan, core.Index(plan), 1, lambda: progress(book.trees), meter.bands if meter else None
        )
        if not plan.synthetic:
            grower.index_columns(0, plan.x.shape[1])
        grower.grow_forest(book, options.ntree)
        if meter:
            meter.draws += grower.draws
    else:
        _Crew(plan, book, seeds, threads, progress).run()
    progress(options.ntree)
    book.save_state(stream.words)
    if record.tree_starts is not None:
        record.resize(record.tree_starts[-1])
    return record


class _Crew:
    """Threads grow batches side by side but enter them in order, so their number never changes a sum."""

    def __init__(
        self, plan: Plan, book: "core.Book", seeds: NDArray[np.int64], threads: int, progress: Progress
    ) -> None:
        self.plan, self.book, self.seeds, self.progress = plan, book, seeds, progress
        self.batch = max(1, min(_BATCH_ROWS // len(plan.x), len(seeds) // (4 * threads)))
        self.threads = min(threads, len(seeds))
        self.shared_index = None if plan.synthetic else core.Index(plan)
        self.turn = threading.Condition()
        self.indexed = 0
        self.stopped = False

    def run(self) -> None:
        with thread_pool(self.threads) as pool:
            try:
                shifts = [pool.submit(self._work, number) for number in range(self.threads)]
                errors = [shift.exception() for shift in shifts]
            finally:
                self._stop()
        for error in errors:
            if error and not isinstance(error, CancelledError):
                raise error

    def _work(self, number: int) -> None:
        try:
            index = self.shared_index or core.Index(self.plan)
            grower = core.Grower(self.plan, index, self.batch, self._check, None)
            if self.shared_index:
                columns = self.plan.x.shape[1]
                grower.index_columns(columns * number // self.threads, columns * (number + 1) // self.threads)
                with self.turn:
                    self.indexed += 1
                    self._wait(lambda: self.indexed == self.threads)
            for start in range(number * self.batch, len(self.seeds), self.threads * self.batch):
                grower.grow_batch(self.seeds[start : start + self.batch])
                self._enter(grower, start)
        except BaseException:
            self._stop()
            raise

    def _enter(self, grower: "core.Grower", start: int) -> None:
        with self.turn:
            self._wait(lambda: self.book.trees == start)
            grower.enter_batch(self.book)
            self.progress(self.book.trees)
            self.turn.notify_all()

    def _wait(self, ready: Callable[[], bool]) -> None:
        self.turn.notify_all()
        self.turn.wait_for(lambda: self.stopped or ready())
        self._check()

    def _check(self) -> None:
        if self.stopped:
            raise CancelledError

    def _stop(self) -> None:
        self.stopped = True
        with self.turn:
            self.turn.notify_all()
