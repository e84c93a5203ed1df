"""A forest's trees as plain arrays, and routing rows through them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf._engine import core
from flarerf._util.checks import require_memory, thread_count
from flarerf._util.threads import thread_pool

# The fields are explained in _core/tree.pxd.
NODE = np.dtype([("value", "<f8"), ("column", "<i4"), ("jump", "<i4")])

_WALKS_WORTH_A_THREAD = 100_000
_MOST_WALKS_PER_TASK = 8_000_000  # keeps Ctrl-C quick
_MOST_ROWS_PER_TASK = 16_000  # within what the core can sweep


@dataclass(frozen=True, eq=False)
class Trees:
    nodes: NDArray[Any]  # of NODE, tree after tree
    starts: NDArray[np.int64]  # where each tree begins, and where the last ends
    means: NDArray[np.float64] | None  # regression: the mean of every node
    levels: NDArray[np.int32] | None  # Schema.level_counts

    def __len__(self) -> int:
        return len(self.starts) - 1

    def totals(self, cells: NDArray[np.float64], classes: int, threads: int | None) -> NDArray[np.float64]:
        """Each row's votes by class or, with no classes, the sum of its answers."""
        totals = np.zeros((len(cells), classes) if classes else len(cells))
        self._walk(cells, totals, None, threads)
        return totals

    def leaves(self, cells: NDArray[np.float64], threads: int | None) -> NDArray[np.int32]:
        """Rows by trees: the place of each row's leaf in its tree, from 0."""
        require_memory(
            f"the leaves of {len(cells):,} rows in {len(self):,} trees", 4 * len(cells) * len(self)
        )
        leaves = np.empty((len(cells), len(self)), np.int32)
        self._walk(cells, None, leaves, threads)
        return leaves

    def answers(self, leaves: NDArray[np.int32]) -> NDArray[np.float64]:
        """What those leaves predict: class codes, or numbers."""
        return self.nodes["value"][leaves + self.starts[:-1]]

    def _walk(
        self,
        cells: NDArray[np.float64],
        totals: NDArray[np.float64] | None,
        leaves: NDArray[np.int32] | None,
        threads: int | None,
    ) -> None:
        def walk(rows: slice) -> None:
            outputs = (None if totals is None else totals[rows], None if leaves is None else leaves[rows])
            core.walk_trees(self.nodes, self.starts, self.levels, cells[rows], *outputs)

        walks = len(cells) * len(self)
        workers = max(1, min(thread_count(threads), walks // _WALKS_WORTH_A_THREAD))
        task_rows = min(_MOST_ROWS_PER_TASK, _MOST_WALKS_PER_TASK / len(self))
        tasks = workers * max(1, math.ceil(len(cells) / task_rows / workers))
        parts = [slice(len(cells) * i // tasks, len(cells) * (i + 1) // tasks) for i in range(tasks)]
        if workers == 1:
            for part in parts:
                walk(part)
        else:
            with thread_pool(workers) as pool:
                list(pool.map(walk, parts))
