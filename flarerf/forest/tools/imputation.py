"""Filling missing values: by medians and modes, or by a forest's proximities."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import whole_number
from flarerf.errors import InputError
from flarerf.forest.columns import named_table
from flarerf.forest.fit import random_forest
from flarerf.forest.formula_tables import formula_response, read_formula
from flarerf.forest.predictors import Predictors, as_predictors, encode_predictors
from flarerf.r.arithmetic import r_mean_by_row, r_row_sums
from flarerf.r.stream import RRandom, as_stream

_SMALLEST_DIVISOR = 1e-8


def na_roughfix(x: Any) -> Any:
    """A copy of `x` in which each missing value is its column's median, or its first commonest level."""
    table = encode_predictors(x)
    table.require_a_value_per_column()
    return _filled(x, table.roughfixed(), np.isnan(table.cells))


def rf_impute(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    iter: int = 5,
    ntree: int = 300,
    seed: int | RRandom | None = None,
    **options: Any,
) -> Any:
    """A copy of `x` with each missing value filled from the rows that a forest finds close to its row.

    It starts from `na_roughfix`, and `iter` times grows a forest, with `options`, and fills them again:
    a number with the mean weighted by proximity, a level with the one of the highest mean proximity.
    `x` may be a formula on `data`. Only then does the result begin with a column for `y`, as R's does.
    """
    if isinstance(x, str):
        frame = read_formula(x, y if data is None else data, options.pop("subset", None))
        response = formula_response(frame, options.pop("task", None))
        filled = rf_impute(frame.x, response, iter=iter, ntree=ntree, seed=seed, **options)
        return pd.concat([frame.y, filled], axis="columns")
    if y is None:
        raise InputError("rf_impute needs a y; without one, use na_roughfix")
    for name in ("proximity", "na_action"):
        if name in options:
            raise InputError(f"{name} cannot be given here: rf_impute sets it")
    table, rounds, stream = as_predictors(x, allow_missing=True), whole_number("iter", iter), as_stream(seed)
    table.require_a_value_per_column()
    missing, table = np.isnan(table.cells), table.roughfixed()
    options = {"keep_forest": False, **options}
    with stream.exclusive():
        for _ in range(rounds if missing.any() else 0):
            proximity = random_forest(table, y, ntree=ntree, proximity=True, seed=stream, **options).proximity
            for position in np.flatnonzero(missing.any(axis=0)):
                column, rows = table.cells[:, position], missing[:, position]
                estimate = _closest_level if position in table.schema.factors else _weighted_mean
                column[rows] = estimate(proximity[rows][:, ~rows], column[~rows])
    return _filled(x, table, missing)


def _weighted_mean(proximity: NDArray[np.float64], known: NDArray[np.float64]) -> NDArray[np.float64]:
    # R leaves the product to its BLAS. This is its own, from options(matprod="internal").
    totals = r_row_sums(proximity * known)
    return totals / (_SMALLEST_DIVISOR + r_row_sums(proximity))


def _closest_level(proximity: NDArray[np.float64], known: NDArray[np.float64]) -> NDArray[np.float64]:
    codes = np.unique(known)
    means = [r_mean_by_row(proximity[:, known == code]) for code in codes]
    return codes[np.argmax(means, axis=0)]


def _filled(x: Any, table: Predictors, missing: NDArray[np.bool_]) -> Any:
    """`x` with its missing values taken from `table`; complete columns are untouched."""
    frame = named_table(x, "x")
    if frame is None and not table.schema.factors:
        return table.cells.copy()
    filled = pd.DataFrame(np.array(x, dtype=object)) if frame is None else frame.copy()
    for position in np.flatnonzero(missing.any(axis=0)).tolist():
        values = table.cells[:, position]
        if factor := table.schema.factors.get(position):
            column, rows = filled.iloc[:, position].array.copy(), missing[:, position]
            column[rows] = factor.levels[values[rows].astype(int) - 1].tolist()
            filled.isetitem(position, column)
        else:
            filled.isetitem(position, values)
    return filled.to_numpy() if frame is None else filled
