"""Filling missing values: by medians and modes, or by a forest's proximities."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import whole_number
from flarerf.errors import InputError
from flarerf.forest.fit import random_forest
from flarerf.forest.predictors import Predictors, as_predictors
from flarerf.r.arithmetic import r_median, r_row_sums
from flarerf.r.stream import RRandom, as_stream

_SMALLEST_DIVISOR = 1e-8


def na_roughfix(x: Any) -> Any:
    """A copy of `x` with each gap filled by its column's median, or its first commonest level."""
    table = as_predictors(x, gaps=True)
    return _filled(x, Predictors(_rough_cells(table), table.schema), np.isnan(table.cells))


def rf_impute(
    x: Any, y: Any, *, iter: int = 5, ntree: int = 300, seed: int | RRandom | None = None, **options: Any
) -> Any:
    """A copy of `x` with each gap filled from the rows that a forest finds close to its row.

    It starts from `na_roughfix`, and `iter` times grows a forest, with `options`, and fills the gaps again:
    a number with the mean weighted by proximity, a level with the one of the highest mean proximity.
    Unlike R's result, this one has no column for `y`.
    """
    if y is None:
        raise InputError("rf_impute needs a y; without one, use na_roughfix")
    if "proximity" in options:
        raise InputError("proximity cannot be given here: rf_impute always measures it")
    table, rounds, stream = as_predictors(x, gaps=True), whole_number("iter", iter), as_stream(seed)
    gaps = np.isnan(table.cells)
    if (empty := gaps.all(axis=0)).any():
        raise InputError(f"column {table.schema.names.tolist()[empty.argmax()]!r} has no values to fill from")
    table = Predictors(_rough_cells(table), table.schema)
    options = {"keep_forest": False, **options}
    for _ in range(rounds if gaps.any() else 0):
        proximity = random_forest(table, y, ntree=ntree, proximity=True, seed=stream, **options).proximity
        for position in np.flatnonzero(gaps.any(axis=0)):
            column, missing = table.cells[:, position], gaps[:, position]
            estimate = _closest_level if position in table.schema.factors else _weighted_mean
            column[missing] = estimate(proximity[missing][:, ~missing], column[~missing])
    return _filled(x, table, gaps)


def _rough_cells(table: Predictors) -> NDArray[np.float64]:
    cells = table.cells.copy()
    gaps = np.isnan(cells)
    for position in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
        known = cells[~gaps[:, position], position]
        is_factor = position in table.schema.factors
        cells[gaps[:, position], position] = (
            np.bincount(known.astype(int)).argmax() if is_factor else r_median(known)
        )
    return cells


def _weighted_mean(proximity: NDArray[np.float64], known: NDArray[np.float64]) -> NDArray[np.float64]:
    # R leaves the product to its BLAS. This is its own, from options(matprod="internal").
    totals = r_row_sums(proximity * known).astype(np.float64)
    return totals / (_SMALLEST_DIVISOR + r_row_sums(proximity).astype(np.float64))


def _closest_level(proximity: NDArray[np.float64], known: NDArray[np.float64]) -> NDArray[np.float64]:
    codes = np.unique(known)
    means = []
    for code in codes:
        shares = proximity[:, known == code]
        rough = r_row_sums(shares) / shares.shape[1]
        means.append(rough + r_row_sums(shares - rough[:, None]) / shares.shape[1])
    return codes[np.array(means, np.float64).argmax(axis=0)]


def _filled(x: Any, table: Predictors, gaps: NDArray[np.bool_]) -> Any:
    """`x` with its gaps taken from `table`; columns without any are untouched."""
    if not isinstance(x, pd.DataFrame) and not table.schema.factors:
        return table.cells
    filled = x.copy() if isinstance(x, pd.DataFrame) else pd.DataFrame(np.asarray(x, dtype=object))
    for position in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)).tolist():
        values = table.cells[:, position]
        if factor := table.schema.factors.get(position):
            labels = pd.Series(factor.levels[values.astype(int) - 1], filled.index)
            filled.isetitem(position, labels.astype(filled.dtypes.iloc[position]).array)
        else:
            filled.isetitem(position, values)
    return filled if isinstance(x, pd.DataFrame) else filled.to_numpy()
