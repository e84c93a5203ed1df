"""What a forest's trees and votes show: `tree_size`, `var_used` and `margin`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import flag, require_memory
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.forest.response import Response


def tree_size(forest: Forest, *, terminal: bool = True) -> NDArray[np.int64]:
    """The number of leaves in each tree, or with `terminal=False` of all its nodes."""
    sizes = np.diff(forest.kept_trees().starts)
    return (sizes + 1) // 2 if flag("terminal", terminal) else sizes


def var_used(forest: Forest, *, by_tree: bool = False, count: bool = True) -> Any:
    """How often each column splits a node: a Series, or with `by_tree` a DataFrame of columns by trees.

    With `count=False`, the positions of the columns that are used: an array, or a list of one per tree.
    """
    trees, names, count = forest.kept_trees(), forest.schema.names.copy(), flag("count", count)
    columns = trees.nodes["column"][trees.nodes["jump"] > 0]
    if not flag("by_tree", by_tree):
        totals = np.bincount(columns, minlength=len(names))
        return pd.Series(totals, names) if count else np.flatnonzero(totals)
    require_memory(f"counts of {len(names):,} columns in {len(trees):,} trees", 8 * len(names) * len(trees))
    offsets = np.repeat(np.arange(len(trees)) * len(names), np.diff(trees.starts) // 2)
    counts = np.bincount(offsets + columns, minlength=len(trees) * len(names)).reshape(len(trees), -1)
    return pd.DataFrame(counts.T, names) if count else [np.flatnonzero(tree) for tree in counts]


def margin(x: Forest | pd.DataFrame, observed: Any = None) -> pd.Series:
    """Each row's share of votes for its true class less the largest other share, indexed by that class.

    `x` is a classification forest, for its out-of-bag votes, or a table of votes with a column per class.
    """
    if isinstance(x, Forest):
        if x.task != "classification" or x.out_of_bag.truth is None:
            raise InputError("margins need a classification forest with out-of-bag votes")
        x, observed = x.votes, x.out_of_bag.truth if observed is None else observed
    if not isinstance(x, pd.DataFrame) or x.shape[1] < 2 or observed is None:
        raise InputError("margin takes a forest, or a DataFrame of votes by class and the observed classes")
    truth = Response(np.zeros(0, np.int32), x.columns).encode_alike(observed, "observed")
    if len(truth) != len(x):
        raise InputError(f"observed has {len(truth)} values, but there are {len(x)} rows of votes")
    shares = x.to_numpy(np.float64, copy=True)
    if (shares > 1).any():
        with np.errstate(invalid="ignore"):
            shares /= shares.sum(axis=1, keepdims=True)
    own = np.arange(len(shares)), truth.values
    right = shares[own]
    shares[own] = -np.inf
    return pd.Series(right - shares.max(axis=1), pd.CategoricalIndex(truth.decoded()), name="margin")
