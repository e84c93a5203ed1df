"""Turning a table of predictors into the matrix of numbers that trees read."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from flarerf._util.checks import MAX_COLUMNS, MAX_ROWS, listed
from flarerf.errors import InputError

MAX_LEVELS = 53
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


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns that a forest was trained on."""

    names: pd.Index
    named: bool  # false for an array, whose columns go by position
    factors: dict[int, Factor] = field(default_factory=dict)  # by position

    @cached_property
    def level_counts(self) -> NDArray[np.int32] | None:
        """Per column, the number of levels if it splits by set and else 0; None if no column does."""
        counts = np.zeros(len(self.names), np.int32)
        for position, factor in self.factors.items():
            counts[position] = len(factor.levels) * factor.splits_by_set
        return counts if counts.any() else None

    def encode(self, new: Any, what: str = "the new data") -> NDArray[np.float64]:
        """The cells of `new`, with columns matched by name and levels by label."""
        if isinstance(new, Predictors) and new.schema.names.equals(self.names):
            return new.cells
        table = _as_table(new, what)
        if isinstance(table, pd.DataFrame) and self.named:
            table = self._pick_columns(table, what)
        elif table.shape[1] != len(self.names):
            raise InputError(f"{what} has {table.shape[1]} columns, but the forest has {len(self.names)}")
        return _cells(table, self, what)

    def _pick_columns(self, table: pd.DataFrame, what: str) -> pd.DataFrame:
        if table.columns.equals(self.names):
            return table
        if len(missing := self.names[~self.names.isin(table.columns)]):
            raise InputError(f"{what} lacks the column {listed(missing)}")
        table = table.iloc[:, table.columns.get_indexer_for(self.names)]
        _require_distinct(table.columns, what)
        return table


@dataclass(frozen=True, eq=False)
class Predictors:
    """A checked table. Every function that takes `x` takes this too, so resampling encodes only once."""

    cells: NDArray[np.float64]  # C-contiguous; a factor's cells hold its codes, from 1
    schema: Schema

    def __len__(self) -> int:
        return len(self.cells)

    def take_rows(self, rows: Any) -> "Predictors":
        return Predictors(np.ascontiguousarray(self.cells[rows]), self.schema)

    def take_columns(self, positions: Any) -> "Predictors":
        factors = self.schema.factors
        kept = {new: factors[old] for new, old in enumerate(positions) if old in factors}
        schema = Schema(self.schema.names[positions], self.schema.named, kept)
        return Predictors(np.ascontiguousarray(self.cells[:, positions]), schema)


def as_predictors(x: Any, *, gaps: bool = False) -> Predictors:
    """With `gaps`, missing values pass as NaN, for those who fill them."""
    if isinstance(x, Predictors):
        return x
    table = _as_table(x, "x")
    rows, columns = table.shape
    if not (0 < rows <= MAX_ROWS and 0 < columns <= MAX_COLUMNS):
        raise InputError(
            f"x has {rows:,} rows and {columns:,} columns, "
            f"but needs 1 to {MAX_ROWS:,} rows and 1 to {MAX_COLUMNS:,} columns"
        )
    if isinstance(table, np.ndarray):
        schema = Schema(pd.RangeIndex(columns), named=False)
    else:
        _require_distinct(table.columns, "x")
        factors = {
            position: factor
            for position in _non_numeric(table)
            if (factor := _factor_in(table.iloc[:, position]))
        }
        schema = Schema(table.columns, isinstance(x, pd.DataFrame), factors)
    return Predictors(_cells(table, schema, "x", gaps), schema)


def unusable_value(what: str, row: int, value: Any, column: Hashable | None = None) -> InputError:
    place = f"row {row}" + ("" if column is None else f", column {column!r}")
    if pd.isna(value):
        return InputError(
            f"{what} has a missing value in {place}; drop the row, or fill it with na_roughfix or rf_impute"
        )
    return InputError(f"{what} has {value} in {place}; only finite numbers can be used")


def _as_table(x: Any, what: str) -> pd.DataFrame | NDArray[Any]:
    """A DataFrame, or a two-dimensional array of numbers."""
    if isinstance(x, pd.DataFrame):
        return x
    if np.ma.is_masked(x):
        x = np.ma.filled(x.astype(np.float64), np.nan)
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise InputError(f"{what} has rows of different lengths") from error
    if array.ndim != 2:
        raise InputError(
            f"{what} must be a DataFrame or a dense array of rows and columns, "
            f"not {type(x).__name__} of shape {getattr(x, 'shape', array.shape)}"
        )
    return array if array.dtype.kind in _NUMERIC_KINDS else pd.DataFrame(np.asarray(x, dtype=object))


def _require_distinct(names: pd.Index, what: str) -> None:
    if names.has_duplicates:
        raise InputError(
            f"{what} has more than one column named {listed(names[names.duplicated()].unique())}"
        )


def _non_numeric(table: pd.DataFrame) -> list[int]:
    return [position for position, dtype in enumerate(table.dtypes) if dtype.kind not in _NUMERIC_KINDS]


def _factor_in(column: pd.Series) -> Factor | None:
    if isinstance(column.dtype, pd.CategoricalDtype):
        factor = Factor(column.dtype.categories, bool(column.dtype.ordered))
    elif infer_dtype(column) == "string":
        factor = Factor(pd.Index(sorted(column.dropna().unique())), ordered=False)
    else:
        return None
    if factor.splits_by_set and len(factor.levels) > MAX_LEVELS:
        raise InputError(
            f"column {column.name!r} has {len(factor.levels)} levels, but an unordered factor may have "
            f"at most {MAX_LEVELS}; ordered factors have no limit"
        )
    return factor


def _numbers(column: pd.Series, what: str) -> NDArray[np.float64]:
    if infer_dtype(column) in _NUMERIC_CONTENTS:
        return column.astype(object).where(column.notna(), np.nan).to_numpy(np.float64)
    for row, value in enumerate(column):
        if not isinstance(value, int | float | np.integer | np.floating | np.bool_ | None):
            raise InputError(
                f"{what} has {value!r} in row {row}, column {column.name!r}, where a number is needed"
            )
    return column.to_numpy(np.float64)


def _as_r_label(value: Any) -> str:
    """R's levels are always text, so a forest from R knows the level 4 as "4"."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _codes(column: pd.Series, factor: Factor, what: str) -> NDArray[np.float64]:
    levels = factor.levels
    if levels.empty and factor.ordered:
        if not (isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered):
            raise InputError(
                f"R did not save the levels of column {column.name!r}, so in {what} it must be "
                "an ordered categorical with the levels that the forest was trained on"
            )
        levels = column.dtype.categories
    codes = levels.get_indexer(pd.Index(column))
    if (codes < 0).all() and levels.inferred_type == "string":
        codes = levels.get_indexer(pd.Index(column.map(_as_r_label, na_action="ignore")))
    if len(unseen := np.flatnonzero((codes < 0) & column.notna().to_numpy())):
        raise InputError(
            f"{what} has the level {listed(column.iloc[unseen[:1]])} in row {unseen[0]}, "
            f"column {column.name!r}; the forest knows only {listed(factor.levels)}"
        )
    return np.where(codes < 0, np.nan, codes + 1)


def _cells(
    table: pd.DataFrame | NDArray[Any], schema: Schema, what: str, gaps: bool = False
) -> NDArray[np.float64]:
    if schema.factors and isinstance(table, np.ndarray):
        table = pd.DataFrame(table)
    if isinstance(table, np.ndarray):
        cells = np.require(table, np.float64, ["C_CONTIGUOUS", "ALIGNED"])
    elif special := sorted({*_non_numeric(table), *schema.factors}):
        cells = np.empty(table.shape)
        plain = np.setdiff1d(np.arange(table.shape[1]), special)
        cells[:, plain] = table.iloc[:, plain].to_numpy(np.float64, na_value=np.nan)
        for position in special:
            column, factor = (
                table.iloc[:, position].rename(schema.names[position]),
                schema.factors.get(position),
            )
            cells[:, position] = _codes(column, factor, what) if factor else _numbers(column, what)
    else:
        cells = np.ascontiguousarray(table.to_numpy(np.float64))
    if not (finite := ~np.isinf(cells) if gaps else np.isfinite(cells)).all():
        row, position = divmod(int(finite.argmin()), cells.shape[1])
        raise unusable_value(what, row, cells[row, position], schema.names.tolist()[position])
    return cells
