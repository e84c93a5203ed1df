"""Checks of trees that come from a file. The core trusts node arrays, so none is walked before these pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.forest.columns import MAX_LEVELS
from flarerf.forest.trees import NODE, Trees


def check_trees(trees: Trees, columns: int, classes: int) -> Trees:
    """`trees`, if every walk stays inside its tree, its row and the classes (0 in regression)."""
    _check_layout(trees, columns, classes)
    nodes, starts = trees.nodes, trees.starts
    value, column, jump = nodes["value"], nodes["column"], nodes["jump"]
    splits = jump != 0
    left = np.arange(len(nodes)) + jump

    def require(holds: NDArray[np.bool_], fault: str) -> None:
        if not holds.all():
            node = int(holds.argmin())
            tree = int(np.searchsorted(starts, node, side="right")) - 1
            raise InputError(f"tree {tree}, node {node - starts[tree] + 1} {fault}")

    ends = np.repeat(starts[1:], np.diff(starts))
    require(~splits | ((jump > 0) & (left + 1 < ends)), "has daughters that are not later nodes of its tree")
    parents = np.bincount(np.concatenate([starts[:-1], left[splits], left[splits] + 1]), minlength=len(nodes))
    require(parents == 1, "does not have exactly one parent")
    require((column >= 0) & (column < columns), "splits on a column that the forest lacks")
    require(~np.isnan(value), "holds no number")
    whole = (value >= 0) & (value == np.floor(value))
    if classes:
        require(splits | (whole & (value < classes)), "predicts a class that the forest lacks")
    if trees.levels is not None:
        levels = trees.levels[column]
        require(~splits | (levels == 0) | (whole & (value < 2.0**levels)), "has levels that its factor lacks")
    return trees


def _check_layout(trees: Trees, columns: int, classes: int) -> None:
    nodes, starts, means, levels = trees.nodes, trees.starts, trees.means, trees.levels
    if not (_is_plain(nodes, NODE) and _is_plain(starts, np.int64)):
        raise InputError("the trees are not arrays of nodes")
    if len(starts) < 2 or starts[0] != 0 or starts[-1] != len(nodes) or (starts[1:] <= starts[:-1]).any():
        raise InputError("the sizes of the trees do not add up to their nodes")
    if levels is not None and not (
        _is_plain(levels, np.int32)
        and len(levels) == columns
        and ((levels >= 0) & (levels <= MAX_LEVELS)).all()
    ):
        raise InputError("the trees' counts of levels do not fit the columns")
    if classes and means is not None:
        raise InputError("classification trees cannot have node means")
    if not classes and (means is None or not _is_plain(means, np.float64) or len(means) != len(nodes)):
        raise InputError("regression trees need a mean for every node")


def _is_plain(array: Any, dtype: Any) -> bool:
    """Whether the core can read it without a copy."""
    return (
        isinstance(array, np.ndarray)
        and array.dtype == dtype
        and array.ndim == 1
        and array.flags.c_contiguous
        and array.flags.aligned
    )
