"""`partial_dependence`: a forest's mean answer as one column is varied."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import position_of, whole_number
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.forest.per_class import require_plain_first_class
from flarerf.forest.predictors import Predictors
from flarerf.r.arithmetic import r_row_means, r_sum

_MOST_POINTS_BY_DEFAULT = 51


def partial_dependence(
    forest: Forest,
    pred_data: Any,
    x_var: Hashable,
    which_class: Any = None,
    *,
    w: Any = None,
    n_pt: int | None = None,
    threads: int | None = None,
) -> pd.Series:
    """The numbers of R's `partialPlot`, indexed by the values of the column `x_var`.

    Args:
        pred_data: The rows to average over, usually the training table.
        which_class: The class whose log share of votes, less the mean over classes, is given. By default the
            first.
        w: A weight per row.
        n_pt: Evenly spaced values of a numeric column or of an ordered factor's codes. By default as many as
            it has distinct values, up to 51. An unordered factor gets each of its levels.
    """
    schema, position = forest.schema, position_of("x_var", x_var, forest.schema.names)
    table = Predictors(schema.encode(pred_data, "pred_data").copy(), schema)
    if not len(table):
        raise InputError("pred_data has no rows")
    weights = np.ones(len(table)) if w is None else _weights(w, len(table))
    factor = schema.factors.get(position)
    if factor and not factor.ordered:
        grid, index = np.arange(1.0, len(factor.levels) + 1), factor.levels
    else:
        grid = _grid(table.cells[:, position], n_pt)
        index = pd.Index(grid)
    if forest.classes is not None:
        if which_class is None:
            require_plain_first_class("which_class", forest.out_of_bag.truth)
        focus = 0 if which_class is None else position_of("which_class", which_class, forest.classes)
        # The C library's log, which R uses: numpy's own can differ in the last bit.
        shares = [np.finfo(float).eps, *(np.arange(1, forest.ntree + 1) / forest.ntree)]
        logs = np.array([math.log(share) for share in shares])

    def mean_answer(value: float) -> float:
        table.cells[:, position] = value
        if forest.classes is None:
            answers = np.asarray(forest.predict(table, threads=threads))
        else:
            votes = forest.kept_trees().totals(table.cells, len(forest.classes), threads)
            logits = logs[votes.astype(np.intp)]
            answers = logits[:, focus] - r_row_means(logits)
        return r_sum(answers * weights) / r_sum(weights)

    return pd.Series([mean_answer(value) for value in grid], index.rename(x_var), name="partial dependence")


def _weights(w: Any, rows: int) -> NDArray[np.float64]:
    values = np.asarray(w)
    if values.shape != (rows,) or values.dtype.kind not in "biuf" or not 0 < values.sum() < np.inf:
        raise InputError(f"w must be {rows} finite numbers, one per row, with a positive sum")
    return values.astype(np.float64)


def _grid(values: NDArray[np.float64], points: int | None) -> NDArray[np.float64]:
    if points is None:
        points = min(len(np.unique(values)), _MOST_POINTS_BY_DEFAULT)
    return np.linspace(values.min(), values.max(), whole_number("n_pt", points, highest=100_000))
