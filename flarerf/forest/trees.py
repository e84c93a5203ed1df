"""A forest's trees as plain arrays, and sending rows through them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf._engine import core
from flarerf._util.checks import require_memory, thread_count
from flarerf._util.threads import thread_pool
from flarerf.forest.counters import COUNTERS
from flarerf.r.stream import RRandom

# The fields are explained in _core/tree.pxd.
NODE = np.dtype([("value", "<f8"), ("column", "<i4"), ("jump", "<i4")])

_TRAVERSALS_WORTH_A_THREAD = 100_000
_MOST_TRAVERSALS_PER_TASK = 8_000_000  # This keeps Ctrl-C quick.
_ROWS_PER_TASK = core.LIMITS["blocked_rows"] // 2
_MOST_VOTES_HELD = 1 << 22


@dataclass(frozen=True, eq=False)
class Trees:
    nodes: NDArray[Any]  # They are of the type NODE, tree after tree.
    starts: NDArray[np.int64]  # Where each tree begins, and where the last ends.
    means: NDArray[np.float64] | None  # In regression, the mean of every node.
    levels: NDArray[np.int32] | None  # The same as `Schema.level_counts`.

    def __len__(self) -> int:
        return len(self.starts) - 1

    def totals(self, cells: NDArray[np.float64], classes: int, threads: int | None) -> NDArray[np.float64]:
        """Each row's votes by class or, with no classes, the sum of its answers."""
        totals = np.zeros((len(cells), classes) if classes else len(cells))
        self._traverse(cells, totals, None, threads)
        return totals

    def winners(
        self,
        cells: NDArray[np.float64],
        cutoff: NDArray[np.float64],
        stream: RRandom | None,
        threads: int | None,
        *,
        old_version: bool = False,
    ) -> NDArray[np.int32]:
        """Each row's class. Ties draw from a copy of `stream` or, without one, go to the first class."""
        winners = np.empty(len(cells), np.int32)
        state = None if stream is None else stream.words.copy()
        block = max(1, _MOST_VOTES_HELD // len(cutoff))
        for start in range(0, len(cells), block):
            votes = self.totals(cells[start : start + block], len(cutoff), threads)
            core.choose_winners(votes, len(self), cutoff, state, old_version, winners[start : start + block])
        return winners

    def leaves(self, cells: NDArray[np.float64], threads: int | None) -> NDArray[np.int32]:
        """Rows by trees: the place of each row's leaf in its tree, from 0."""
        require_memory(
            f"the leaves of {len(cells):,} rows in {len(self):,} trees", 4 * len(cells) * len(self)
        )
        leaves = np.empty((len(cells), len(self)), np.int32)
        self._traverse(cells, None, leaves, threads)
        return leaves

    def answers(self, leaves: NDArray[np.int32]) -> NDArray[np.float64]:
        """What those leaves predict: class codes, or numbers."""
        return self.nodes["value"][leaves + self.starts[:-1]]

    def _traverse(
        self,
        cells: NDArray[np.float64],
        totals: NDArray[np.float64] | None,
        leaves: NDArray[np.int32] | None,
        threads: int | None,
    ) -> None:
        def traverse(rows: slice) -> None:
            outputs = (None if totals is None else totals[rows], None if leaves is None else leaves[rows])
            core.traverse_trees(self.nodes, self.starts, self.levels, cells[rows], *outputs, COUNTERS.get())

        traversals = len(cells) * len(self)
        workers = max(1, min(thread_count(threads), traversals // _TRAVERSALS_WORTH_A_THREAD))
        # Each task reads every tree, so large trees need more rows to repay that.
        task_rows = max(_ROWS_PER_TASK, 4 * len(self.nodes) // len(self))
        task_rows = min(task_rows, max(1, _MOST_TRAVERSALS_PER_TASK // len(self)))
        tasks = workers * max(1, math.ceil(len(cells) / task_rows / workers))
        parts = [slice(len(cells) * i // tasks, len(cells) * (i + 1) // tasks) for i in range(tasks)]
        if workers == 1:
            for part in parts:
                traverse(part)
        else:
            with thread_pool(workers) as pool:
                list(pool.map(traverse, parts))
