"""R's `corr.bias`: after each tree, a straight line from the out-of-bag predictions to `y`."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.forest.buffers import OutputBuffers
from flarerf.forest.growth import Progress, grow
from flarerf.forest.options import Options
from flarerf.forest.plan import Plan
from flarerf.forest.trees import Trees
from flarerf.r.stream import RRandom

_BLOCK_CELLS = 1 << 17


def grow_corrected(
    plan: Plan, options: Options, stream: RRandom, threads: int, progress: Progress
) -> tuple[OutputBuffers, tuple[float, float]]:
    """The buffers with corrected errors and predictions, and the last line's intercept and slope."""
    # The lines are fitted to centred means, whose last bits would be lost if the core added the centre.
    keeping = replace(options, keep_forest=True, keep_inbag=True)
    buffers = grow(replace(plan, centre=0.0), keeping, stream, threads, progress)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        line = _correct(buffers, plan, threads)
    assert buffers.node_means is not None
    buffers.node_means += plan.centre
    buffers.nodes["value"][buffers.nodes["jump"] == 0] += plan.centre
    return buffers, line


def _correct(buffers: OutputBuffers, plan: Plan, threads: int) -> tuple[float, float]:
    assert buffers.tree_starts is not None and buffers.bag_counts is not None
    out_of_bag, test = _RunningMeans(plan.x), None if plan.xtest is None else _RunningMeans(plan.xtest)
    block = max(8, _BLOCK_CELLS // len(plan.x))
    for start in range(0, buffers.ntree, block):
        span = slice(start, start + block)
        trees = Trees(buffers.nodes, buffers.tree_starts[start : start + block + 1], None, plan.levels)
        means, known = out_of_bag.follow(trees, buffers.bag_counts[span] == 0, threads)
        count = known.sum(axis=1, keepdims=True)
        x_mean, y_mean = _sums(means) / count, _sums(plan.y * known) / count
        spread = (means - x_mean) * known
        slope = _sums(spread * (plan.y - y_mean)) / _sums(spread * spread)
        intercept = y_mean - slope * x_mean
        misses = np.where(known, plan.y - (intercept + slope * means), 0)
        buffers.out_of_bag.errors[span] = _sums(misses**2) / count
        if test and buffers.test and plan.ytest is not None:
            means, _ = test.follow(trees, np.ones((len(trees), len(plan.ytest)), bool), threads)
            buffers.test.errors[span] = _sums((plan.ytest - (intercept + slope * means)) ** 2) / len(
                plan.ytest
            )
    line = float(intercept[-1, 0]), float(slope[-1, 0])
    for tally in filter(None, [buffers.out_of_bag, buffers.test]):
        tally.predicted = line[0] + line[1] * tally.predicted
    return line


class _RunningMeans:
    def __init__(self, cells: NDArray[np.float64]) -> None:
        self.cells, self.means, self.counts = cells, np.zeros(len(cells)), np.zeros(len(cells))

    def follow(
        self, trees: Trees, answering: NDArray[np.bool_], threads: int
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Trees by rows: each row's mean answer after that tree, and whether it has had one."""
        history = np.ascontiguousarray(trees.answers(trees.leaves(self.cells, threads)).T)
        known = np.empty_like(answering)
        for tree, answered in enumerate(answering):
            updated = (self.counts * self.means + history[tree]) / (self.counts + 1)
            history[tree] = self.means = np.where(answered, updated, self.means)
            self.counts += answered
            known[tree] = self.counts > 0
        return history, known


def _sums(values: NDArray[Any]) -> NDArray[np.float64]:
    """Each row's sum, added in order."""
    return np.cumsum(values, axis=1)[:, -1:]
