"""Proximity: the share of trees in which two rows reach the same leaf."""

import numpy as np
from numpy.typing import NDArray

from flarerf._engine import core
from flarerf._util.checks import require_memory


def require_room_for_proximity(rows: int, others: int) -> None:
    require_memory(f"proximity between {rows:,} and {others:,} rows", 8 * rows * others)


def proximity(
    leaves: NDArray[np.int32],
    others: NDArray[np.int32] | None = None,
    counted: NDArray[np.bool_] | None = None,
) -> NDArray[np.float64]:
    """Between the rows of `leaves` (rows by trees) and of `others`, or else among themselves.

    Among themselves, a pair is judged only on the trees in which both are `counted`.
    """
    rows, trees = leaves.shape
    if counted is not None:
        leaves = np.where(counted, leaves, np.int32(-1))
    partners = leaves if others is None else others
    require_room_for_proximity(rows, len(partners))
    shared = np.zeros((rows, len(partners)))
    core.count_shared_leaves(np.ascontiguousarray(leaves), np.ascontiguousarray(partners.T), shared)
    if counted is None:
        shared /= trees
        return shared
    # Counts of trees are exact in single precision. Blocks keep the divisor small beside the result.
    present = counted.astype(np.float32)
    for start in range(0, rows, 1024):
        shared[start : start + 1024] /= np.maximum(present[start : start + 1024] @ present.T, 1)
    np.fill_diagonal(shared, 1)
    return shared
