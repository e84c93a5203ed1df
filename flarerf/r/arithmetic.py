"""Sums and means with R's rounding: added in order, in 80 bits, with the same result on any processor."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flarerf.r._sums import Statistic, correlation, reduce_rows


def r_sum(values: ArrayLike) -> float:
    return _of_vector(values, Statistic.SUM)


def r_mean(values: ArrayLike) -> float:
    return _of_vector(values, Statistic.MEAN)


def r_variance(values: ArrayLike) -> float:
    return _of_vector(values, Statistic.VARIANCE)


def r_correlation(x: ArrayLike, y: ArrayLike) -> float:
    """Pearson's, as R's `cor(x, y, use="pairwise.complete.obs")`."""
    pairs = np.array([x, y], np.float64)
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    return correlation(*pairs) if np.isfinite(pairs).all() else np.nan


def r_median(values: NDArray[Any]) -> float:
    if not len(values):
        return np.nan
    middle = sorted({(len(values) - 1) // 2, len(values) // 2})
    return r_mean(np.partition(values, middle)[middle])


def r_row_sums(table: ArrayLike) -> NDArray[np.float64]:
    """R's `rowSums(table)`."""
    return _of_rows(table, Statistic.SUM)


def r_row_means(table: ArrayLike) -> NDArray[np.float64]:
    """R's `rowMeans(table)`, which divides the sum once."""
    return _of_rows(table, Statistic.ONE_PASS_MEAN)


def r_mean_by_row(table: ArrayLike) -> NDArray[np.float64]:
    """R's `apply(table, 1, mean)`, which corrects each mean in a second pass."""
    return _of_rows(table, Statistic.MEAN)


def _of_vector(values: ArrayLike, statistic: Statistic) -> float:
    return float(_of_rows(np.asarray(values).reshape(1, -1), statistic)[0])


def _of_rows(table: ArrayLike, statistic: Statistic) -> NDArray[np.float64]:
    numbers = np.asarray(table, np.float64)
    results = np.empty(len(numbers))
    reduce_rows(numbers, statistic, results)
    return results
