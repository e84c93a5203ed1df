"""The rows that a fit uses, once a formula, `subset` and `na_action` have been applied."""

from collections.abc import Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import one_of
from flarerf.errors import InputError
from flarerf.forest.columns import named_table
from flarerf.forest.formula_tables import formula_predictors, formula_response, read_formula
from flarerf.forest.predictors import Predictors, as_predictors
from flarerf.forest.response import Response, as_column, encode_response

NA_ACTIONS = ["fail", "omit", "roughfix"]


@dataclass(frozen=True, eq=False)
class TrainingData:
    x: Predictors
    y: Response | None
    given_rows: int
    rows: NDArray[np.intp] | None = None  # the positions of the rows in use; None if that is all of them
    row_labels: pd.Index | None = None


def of_used_rows(values: Any, rows: NDArray[np.intp] | None, given_rows: int) -> Any:
    """An option such as `weights` may have a value for each row in use, as in R, or for each row given."""
    if rows is None or not isinstance(values, Sized) or len(values) == len(rows) or len(values) != given_rows:
        return values
    return (
        values.take_rows(rows) if isinstance(values, Response) else as_column(values, "a column").iloc[rows]
    )


def training_data(
    x: Any, y: Any, *, data: Any, subset: Any, na_action: str, task: str | None
) -> TrainingData:
    one_of("na_action", na_action, NA_ACTIONS)
    if isinstance(x, str) and "~" in x:
        if y is not None and data is not None:
            raise InputError("a formula names its own response, so y cannot be given with data")
        table = y if data is None else data
        frame = read_formula(x, table, subset, na_action)
        predictors = as_predictors(formula_predictors(frame), allow_missing=na_action == "roughfix")
        response = formula_response(frame, task, na_action)
        used = TrainingData(predictors, response, frame.given_rows, frame.rows, frame.x.index.copy(deep=True))
    elif data is not None or subset is not None:
        raise InputError("data and subset go with a formula, as in random_forest('y ~ .', data=table)")
    elif na_action == "fail":
        predictors = as_predictors(x)
        used = TrainingData(predictors, None if y is None else encode_response(y, task), len(predictors))
    else:
        used = _without_unusable_rows(x, y, task, omit=na_action == "omit")
    if na_action != "roughfix":
        return used
    # A fold of a checked table may lack every value of a sparse column, which is no fault of the user's.
    if not isinstance(x, Predictors):
        used.x.require_a_value_per_column()
    return replace(used, x=used.x.roughfixed())


def require_one_per_row(name: str, values: Any, table: str, rows: int) -> None:
    if values is not None and len(values) != rows:
        raise InputError(f"{name} has {len(values)} values, but {table} has {rows} rows")


def _without_unusable_rows(x: Any, y: Any, task: str | None, omit: bool) -> TrainingData:
    """Rows without a `y` are left out, and with `omit` those with any missing value."""
    frame = named_table(x, "x")
    table = as_predictors(x if frame is None else frame, allow_missing=True)
    usable = ~np.isnan(table.cells).any(axis=1) if omit else np.ones(len(table), bool)
    y = y if y is None or isinstance(y, Response) else as_column(y, "y")
    require_one_per_row("y", y, "x", len(table))
    if isinstance(y, pd.Series):
        usable &= y.notna().to_numpy()
    if usable.all():
        return TrainingData(table, None if y is None else encode_response(y, task), len(table))
    if not usable.any():
        raise InputError("no rows are left once those with missing values are omitted")
    rows = np.flatnonzero(usable)
    if y is not None:
        y = y.take_rows(rows) if isinstance(y, Response) else encode_response(y.iloc[rows], task)
    if frame is None:
        return TrainingData(table.take_rows(rows), y, len(table), rows, pd.Index(rows))
    # Text is encoded again, as its levels are those of the rows in use.
    kept = as_predictors(frame.iloc[rows], allow_missing=True)
    return TrainingData(kept, y, len(table), rows, frame.index[rows])
