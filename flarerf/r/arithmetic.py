"""Sums and means rounded as R rounds them: in order, in x87 extended precision."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def _extended_sum(values: ArrayLike) -> np.longdouble:
    # np.sum adds pairwise; a running sum keeps the order.
    running = np.cumsum(values, dtype=np.longdouble)
    return running[-1] if len(running) else np.longdouble(0)


def r_sum(values: ArrayLike) -> float:
    return float(_extended_sum(values))


def r_mean(values: ArrayLike) -> float:
    extended = np.asarray(values, dtype=np.longdouble)
    rough = _extended_sum(extended) / len(extended)
    return float(rough + _extended_sum(extended - rough) / len(extended))


def r_variance(values: ArrayLike) -> float:
    deviations = np.asarray(values, dtype=np.longdouble) - r_mean(values)
    return float(_extended_sum(deviations * deviations) / (len(deviations) - 1))


def r_row_sums(table: NDArray[Any]) -> NDArray[np.longdouble]:
    """Not yet rounded: R's `rowSums` rounds these, and `rowMeans` divides first."""
    # numpy has no BLAS for long doubles, and its own product adds in order.
    return np.dot(table.astype(np.longdouble), np.ones(table.shape[1], np.longdouble))


def r_median(values: NDArray[Any]) -> float:
    if not len(values):
        return np.nan
    middle = sorted({(len(values) - 1) // 2, len(values) // 2})
    return r_mean(np.partition(values, middle)[middle])
