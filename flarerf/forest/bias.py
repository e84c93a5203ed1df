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
    """The record with corrected errors and predictions, and the last line's intercept and slope."""
    # The lines are fitted to centred means, whose last bits would be lost if the core added the centre.
    keeping = replace(options, keep_forest=True, keep_inbag=True)
    record = grow(replace(plan, centre=0.0), keeping, stream, threads, progress)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        line = _correct(record, plan, threads)
    assert record.node_means is not None
    record.node_means += plan.centre
    record.nodes["value"][record.nodes["jump"] == 0] += plan.centre
    return record, line


def _correct(record: OutputBuffers, plan: Plan, threads: int) -> tuple[float, float]:
    assert record.tree_starts is not None and record.bag_counts is not None
    out_of_bag, test = _RunningMeans(plan.x), None if plan.xtest is None else _RunningMeans(plan.xtest)
    block = max(8, _BLOCK_CELLS // len(plan.x))
    for start in range(0, record.ntree, block):
        span = slice(start, start + block)
        trees = Trees(record.nodes, record.tree_starts[start : start + block + 1], None, plan.levels)
        means, known = out_of_bag.follow(trees, record.bag_counts[span] == 0, threads)
        count = known.sum(axis=1, keepdims=True)
        x_mean, y_mean = _sums(means) / count, _sums(plan.y * known) / count
        spread = (means - x_mean) * known
        slope = _sums(spread * (plan.y - y_mean)) / _sums(spread * spread)
        intercept = y_mean - slope * x_mean
        misses = np.where(known, plan.y - (intercept + slope * means), 0)
        record.out_of_bag.errors[span] = _sums(misses**2) / count
        if test and record.test and plan.ytest is not None:
            means, _ = test.follow(trees, np.ones((len(trees), len(plan.ytest)), bool), threads)
            record.test.errors[span] = _sums((plan.ytest - (intercept + slope * means)) ** 2) / len(
                plan.ytest
            )
    line = float(intercept[-1, 0]), float(slope[-1, 0])
    for sheet in filter(None, [record.out_of_bag, record.test]):
        sheet.predicted = line[0] + line[1] * sheet.predicted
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
