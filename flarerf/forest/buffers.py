"""The arrays that the core fills as it enters tree after tree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf._util.checks import require_memory
from flarerf.forest.options import Options
from flarerf.forest.plan import Plan
from flarerf.forest.trees import NODE


class TallyBuffers:
    """The running tally of the out-of-bag rows or the test set."""

    def __init__(self, rows: int, truth: NDArray[Any] | None, classes: int, ntree: int) -> None:
        require_memory(
            f"the votes of {rows:,} rows and the errors of {ntree:,} trees", 8 * (rows + ntree) * classes
        )
        self.truth = truth
        self.answers = np.zeros(rows, np.int32)
        self.errors = np.zeros((ntree, classes + 1))
        self.votes = np.zeros((rows, classes))
        self.predicted: NDArray[Any] = np.full(rows, -1, np.int32) if classes else np.zeros(rows)


class OutputBuffers:
    def __init__(self, plan: Plan, options: Options) -> None:
        rows, columns = plan.x.shape
        self.ntree = ntree = options.ntree
        if options.keep_inbag:
            require_memory(f"keep_inbag for {rows:,} rows and {ntree:,} trees", 4 * rows * ntree)
        self.out_of_bag = TallyBuffers(rows, plan.y, plan.class_count, ntree)
        self.test = (
            None if plan.xtest is None else TallyBuffers(len(plan.xtest), plan.ytest, plan.class_count, ntree)
        )
        self.impurity = np.zeros(columns)
        self.drop_sums = np.zeros((columns * options.importance, plan.class_count + 1))
        self.drop_squares = np.zeros_like(self.drop_sums)
        self.row_drops = np.zeros((columns, rows)) if options.local_imp else None
        # Proximity is worked out afterwards, from the trees and their bags.
        keep_bags = options.keep_inbag or (options.proximity and options.oob_prox)
        self.bag_counts = np.zeros((ntree, rows), np.int32) if keep_bags else None
        self.tree_starts = np.zeros(ntree + 1, np.int64) if options.keep_forest or options.proximity else None
        self.nodes = np.zeros(0, NODE)
        self.node_means = None if plan.class_count else np.zeros(0)

    def reserve(self, nodes: int, trees: int) -> None:
        """The first `trees` trees hold `nodes` nodes. Make room for them and a share of those to come."""
        likely_total = int(1.02 * nodes * self.ntree / trees)
        self.resize(max(nodes, min(likely_total, max(8 * nodes, 1 << 20))))

    def resize(self, nodes: int) -> None:
        for array in (self.nodes, self.node_means):
            if array is not None:
                array.resize(nodes, refcheck=False)
