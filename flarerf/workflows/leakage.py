"""Finding the predictors that give the target away."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response

# With fewer rows, a column could fit the target by luck.
_FEWEST_ROWS, _FEWEST_UNUSUAL_ROWS = 20, 4
_SCREENED_ROWS = 500


def determining_columns(x: Predictors, y: Response) -> list[str]:
    """The columns whose value alone gives the target of every row that has one."""
    values, counts = np.unique(y.values, return_counts=True)
    unusual = y.values != values[counts.argmax()]
    if len(y) < _FEWEST_ROWS or unusual.sum() < _FEWEST_UNUSUAL_ROWS:
        return []
    # Nearly every column fails on a few rows of each kind, which spares sorting the whole of it.
    few = np.concatenate([np.flatnonzero(rows)[:_SCREENED_ROWS] for rows in (unusual, ~unusual)])
    consistent, monotone, _ = _relation(x.cells[few], y.take_rows(few), unusual[few])
    found = []
    for at in np.flatnonzero(consistent).tolist():
        column = x.cells[:, [at]]
        if not monotone[at] and len(np.unique(column)) > len(y) / 2:
            continue
        consistent_at, monotone_at, repeated = _relation(column, y, unusual)
        if consistent_at and (monotone_at or repeated) and np.isnan(column).mean() < 0.1:
            found.append(str(x.schema.names[at]))
    return found


def _relation(cells: NDArray[np.float64], y: Response, unusual: NDArray[np.bool_]) -> tuple[Any, Any, Any]:
    """For each column: whether equal values have equal targets, whether sorting by it sorts the targets,
    and whether its values repeat often enough for the first to mean something.
    """
    order = np.argsort(cells, axis=0)
    steps = np.diff(np.take_along_axis(cells, order, axis=0), axis=0)
    ties, moves = steps == 0, np.diff(y.values[order], axis=0) * ~np.isnan(steps)
    if y.classes is None:
        monotone = (moves >= 0).all(axis=0) | (moves <= 0).all(axis=0)
    else:
        monotone = np.count_nonzero(moves, axis=0) < len(y.classes)
    repeated = (ties.mean(axis=0) >= 0.5) & (2 * (ties & unusual[order[1:]]).sum(axis=0) >= unusual.sum())
    return ~(ties & (moves != 0)).any(axis=0), monotone & moves.any(axis=0), repeated & moves.any(axis=0)
