"""caret's ways to draw rows: partitions, bootstrap samples, and samples with equal classes."""

import math
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.checks import is_number, whole_number
from flarerf.caret.inputs import as_response
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows, quantile_breaks, rows_by_code
from flarerf.forest.response import Response
from flarerf.r.stream import RRandom, as_stream


def create_data_partition(
    y: Any, times: int = 1, p: float = 0.5, *, groups: int = 5, seed: int | RRandom | None = None
) -> list[Rows]:
    """`times` sorted lists of training rows, each with the share `p` of every class, rounded up.

    Numbers are first cut at `groups` evenly spaced quantiles, the least and the greatest among them.
    """
    response, stream, times = as_response(y), as_stream(seed), whole_number("times", times)
    require_share("p", p)
    codes = response.values
    if response.classes is None:
        count = max(2, min(whole_number("groups", groups), len(response)))
        codes = np.searchsorted(quantile_breaks(codes, count)[1:-1], codes)
    strata = rows_by_code(codes)

    def share_of(rows: Rows) -> Rows:
        return rows[stream.sample(len(rows), math.ceil(len(rows) * p))] if len(rows) > 1 else rows

    return [np.sort(np.concatenate([share_of(rows) for rows in strata])) for _ in range(times)]


def create_resample(y: Any, times: int = 10, *, seed: int | RRandom | None = None) -> list[Rows]:
    """`times` sorted bootstrap samples of the rows."""
    stream = as_stream(seed)
    return [np.sort(stream.sample(len(y), replace=True)) for _ in range(whole_number("times", times))]


def down_sample(x: Any, y: Any, *, yname: str = "Class", seed: int | RRandom | None = None) -> pd.DataFrame:
    """Rows of `x` with every class cut to the size of the smallest, and `y` as the column `yname`."""
    return _balanced_table(x, y, yname, "down", as_stream(seed))


def up_sample(x: Any, y: Any, *, yname: str = "Class", seed: int | RRandom | None = None) -> pd.DataFrame:
    """Rows of `x` with every class filled up to the size of the largest, and `y` as the column `yname`."""
    return _balanced_table(x, y, yname, "up", as_stream(seed))


def balanced_rows(y: Response, direction: str, stream: RRandom) -> Rows:
    """The rows that sampling "down" or "up" takes, class after class."""
    if y.classes is None:
        raise InputError(f"{direction}-sampling needs classes, but y holds numbers; use fr.as_factor(y)")
    classes = rows_by_code(y.values)
    if direction == "down":
        size = min(map(len, classes))
        return np.concatenate([rows[stream.sample(len(rows), size)] for rows in classes])
    size = max(map(len, classes))
    return np.concatenate(
        [np.append(rows, rows[stream.sample(len(rows), size - len(rows), replace=True)]) for rows in classes]
    )


def require_share(name: str, value: Any) -> None:
    if not (is_number(value) and 0 < value <= 1):
        raise InputError(f"{name} must be a share above 0 and at most 1, not {value!r}")


def _balanced_table(x: Any, y: Any, yname: str, direction: str, stream: RRandom) -> pd.DataFrame:
    table, response = pd.DataFrame(x), as_response(y)
    if len(response) != len(table):
        raise InputError(f"y has {len(response)} values, but x has {len(table)} rows")
    if yname in table.columns:
        raise InputError(f"x has a column named {yname!r} already; drop it, or choose another yname")
    rows = balanced_rows(response, direction, stream)
    return table.iloc[rows].reset_index(drop=True).assign(**{yname: response.take_rows(rows).decoded()})
