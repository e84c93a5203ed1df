"""Reading the kinds of table that users pass, and turning their columns into numbers."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from flarerf._engine import core
from flarerf._util.checks import listed
from flarerf.errors import InputError
from flarerf.r.factors import CharacterDtype, as_factor

MAX_LEVELS = core.LIMITS["levels"]
_RARE_SHARE = 0.01
_NUMERIC_KINDS = "biuf"
_NUMERIC_CONTENTS = {"integer", "floating", "mixed-integer-float", "boolean", "decimal", "empty"}


@dataclass(frozen=True, eq=False)
class Factor:
    levels: pd.Index  # empty if unknown: R's formula interface does not save those of an ordered factor
    ordered: bool

    @property
    def splits_by_set(self) -> bool:
        """R treats ordered factors, and those of one level, as their codes."""
        return not self.ordered and len(self.levels) > 1


def named_table(x: Any, what: str) -> pd.DataFrame | None:
    """Any table whose columns have names, as a DataFrame; None for anything else."""
    if isinstance(x, pd.DataFrame):
        return x
    if isinstance(x, np.ndarray):
        if x.dtype.names is None:
            return None
        # pandas does not take the byte order of FITS files.
        x = {name: np.atleast_1d(x[name]).astype(x[name].dtype.newbyteorder("=")) for name in x.dtype.names}
    elif hasattr(x, "to_pandas"):  # pyarrow, polars, astropy and xarray
        return table if isinstance(table := x.to_pandas(), pd.DataFrame) else None
    elif hasattr(x, "__arrow_c_stream__") and not isinstance(x, pd.Series):
        import pyarrow

        return pyarrow.table(x).to_pandas()
    if isinstance(x, Mapping) and not hasattr(x, "nnz"):  # one of SciPy's sparse formats is a mapping too
        x = dict(x) if any(map(np.ndim, x.values())) else [dict(x)]
    elif not (isinstance(x, list | tuple) and x and _is_record(x[0])):
        return None
    try:
        return pd.DataFrame(list(x) if isinstance(x, tuple) else x)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} is not a table: {error}") from None


def _is_record(row: Any) -> bool:
    return isinstance(row, Mapping | pd.Series) or hasattr(row, "_fields")


def unnamed_table(x: Any, what: str) -> pd.DataFrame | NDArray[Any]:
    """A two-dimensional array of numbers, or a DataFrame if it holds anything else."""
    if np.ma.is_masked(x):
        x = np.ma.filled(x.astype(np.float64), np.nan)
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise InputError(f"{what} has rows of different lengths") from error
    if array.ndim != 2:
        raise InputError(
            f"{what} must be a DataFrame, another table with names or a dense array of rows and columns, "
            f"not {type(x).__name__} of shape {getattr(x, 'shape', array.shape)}"
        )
    return array if array.dtype.kind in _NUMERIC_KINDS else pd.DataFrame(np.asarray(x, dtype=object))


def require_distinct(names: pd.Index, what: str) -> None:
    if names.has_duplicates:
        raise InputError(
            f"{what} has more than one column named {listed(names[names.duplicated()].unique())}"
        )


def non_numeric_columns(table: pd.DataFrame) -> list[int]:
    return [at for at, dtype in enumerate(table.dtypes.tolist()) if dtype.kind not in _NUMERIC_KINDS]


def factor_in(column: pd.Series) -> Factor | None:
    """The levels of a categorical or text column."""
    if isinstance(column.dtype, CharacterDtype):
        return Factor(as_factor(column).categories, ordered=True)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Factor(column.dtype.categories.copy(deep=True), bool(column.dtype.ordered))
    if infer_dtype(column) == "string":
        return Factor(pd.Index(sorted(pd.factorize(column.array)[1])), ordered=False)
    return None


def numbers_in(column: pd.Series, what: str) -> NDArray[np.float64]:
    if infer_dtype(column) not in _NUMERIC_CONTENTS:
        for row, value in enumerate(column):
            if not isinstance(value, int | float | np.integer | np.floating | np.bool_ | None):
                raise InputError(
                    f"{what} has {value!r} in row {row}, column {column.name!r}, where a number is needed"
                )
    return column.astype(object).where(column.notna(), np.nan).to_numpy(np.float64)


def r_label(value: Any) -> str:
    """R's levels are always text, so a forest from R knows the level 4 as "4"."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def level_codes(column: pd.Series, factor: Factor, what: str, allow_unseen: bool) -> NDArray[np.float64]:
    """Codes from 1. A missing value is NaN, and so is an unseen level if it is allowed."""
    levels = factor.levels
    if levels.empty and factor.ordered:
        if not _has_own_order(column):
            raise InputError(
                f"R did not save the levels of column {column.name!r}, so in {what} it must be "
                "an ordered categorical with the levels that the forest was trained on"
            )
        levels = column.cat.categories
    values = column.array
    if isinstance(values, pd.Categorical):
        codes, found = values.codes, values.categories
    else:
        codes, found = pd.factorize(values)
    if not (isinstance(found, pd.Index) and found.dtype == levels.dtype and found.equals(levels)):
        codes = np.append(levels.get_indexer(pd.Index(found)), -1)[codes]
    if (codes >= 0).all():
        return codes.astype(np.float64) + 1
    if (codes < 0).all() and levels.inferred_type == "string":
        codes = levels.get_indexer(pd.Index(column.map(r_label, na_action="ignore")))
    elif (codes < 0).all() and infer_dtype(np.asarray(column)) == "string":
        codes = levels.map(r_label).get_indexer(pd.Index(column))
    if not allow_unseen and len(unseen := np.flatnonzero((codes < 0) & column.notna().to_numpy())):
        raise InputError(
            f"{what} has the level {listed(column.iloc[unseen[:1]])} in row {unseen[0]}, "
            f"column {column.name!r}; the forest knows only {listed(factor.levels)}"
        )
    return np.where(codes < 0, np.nan, codes + 1)


def holds_words(column: pd.Series) -> bool:
    """Whether it is text, rather than numbers with a stray word among them."""
    if infer_dtype(column) not in ("string", "categorical"):
        return False
    return bool(pd.to_numeric(column.dropna().astype(object), errors="coerce").isna().mean() >= 0.5)


def codes_of_unsaved_levels(
    column: pd.Series, levels: int, well_used: bool, what: str
) -> NDArray[np.float64]:
    """No check can see that a new level has taken the place of an absent one, so the levels are named."""
    labels = unsaved_levels_in(column, levels, well_used, what)
    if not _has_own_order(column):
        warnings.warn(
            f"R did not save the levels of the text column {column.name!r}. As in R, the answers are right "
            f"only if its training levels were just these: {listed(labels.categories, 25)}",
            stacklevel=2,
        )
    return np.where(labels.codes < 0, np.nan, labels.codes + 1.0)


def unsaved_levels_in(column: pd.Series, levels: int, well_used: bool, what: str) -> pd.Categorical:
    """R codes a text column by the sorted values of the rows at hand, and does not save them.

    Those are the training codes only if the rows hold every training level and no other.
    """
    labels = as_factor(
        column if _has_own_order(column) else column.map(r_label, na_action="ignore").astype(object)
    )
    found = len(labels.categories)
    # The trees may never have split off a rare last level, but a common one shows that the codes have moved.
    shifted = well_used and np.mean(labels.codes >= levels) > _RARE_SHARE
    if not _has_own_order(column) and (found < levels or shifted):
        advice = "add a row for each of the others" if found < levels else "remove the rows of new levels"
        raise InputError(
            f"R did not save the levels of the text column {column.name!r}, and would code it wrongly: the "
            f"trees tell {levels} levels apart, but {what} has {found}. Give the training levels as the "
            f"column's order, or {advice}"
        )
    return labels


def _has_own_order(column: pd.Series) -> bool:
    dtype = column.dtype
    return (
        isinstance(dtype, pd.CategoricalDtype)
        and bool(dtype.ordered)
        and not isinstance(dtype, CharacterDtype)
    )


def unusable_value(what: str, row: int, value: Any, column: Hashable | None = None) -> InputError:
    place = f"row {row}" + ("" if column is None else f", column {column!r}")
    if pd.isna(value):
        return InputError(
            f"{what} has a missing value in {place}; drop the row, fill it with na_roughfix or rf_impute, "
            "or fit with na_action='roughfix'"
        )
    return InputError(f"{what} has {value} in {place}; only finite numbers can be used")
