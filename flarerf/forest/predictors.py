"""Turning a table of predictors into the matrix of numbers that trees read."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import MAX_COLUMNS, MAX_ROWS, listed
from flarerf.errors import InputError
from flarerf.forest.columns import (
    MAX_LEVELS,
    Factor,
    codes_of_unsaved_levels,
    factor_in,
    holds_words,
    level_codes,
    named_table,
    non_numeric_columns,
    numbers_in,
    require_distinct,
    unnamed_table,
    unusable_value,
)
from flarerf.forest.training_file import TrainingFile
from flarerf.r.arithmetic import r_median
from flarerf.r.formula_functions import compute
from flarerf.r.formula_matrix import MatrixColumn, expand
from flarerf.r.formula_syntax import Expression

_FEW_ROWS = 8


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns that a forest was trained on, and how to get them from new data. Keys are positions."""

    names: pd.Index
    named: bool  # false for an array, whose columns go by position
    factors: dict[int, Factor] = field(default_factory=dict)
    fills: tuple[float, ...] | None = None  # per column, the cell that replaces a missing one
    missing_codes: tuple[str, ...] = ()  # what the training file wrote for a missing value, such as -200
    training_file: TrainingFile | None = None
    computed: dict[int, Expression] = field(default_factory=dict)  # a formula's terms, such as log(a)
    # In a forest from R: columns that may have been text, each with the number of levels that the trees
    # tell apart, and whether they split on it often enough to have met every common level.
    unsaved_levels: dict[int, tuple[int, bool]] = field(default_factory=dict)
    # In caret's models, the columns are a model matrix of other variables.
    variables: "Schema | None" = None
    matrix: tuple[MatrixColumn, ...] = ()

    @cached_property
    def level_counts(self) -> NDArray[np.int32] | None:
        """Per column, the number of levels if it splits by set and else 0; None if no column does."""
        counts = np.zeros(len(self.names), np.int32)
        for position, factor in self.factors.items():
            counts[position] = len(factor.levels) * factor.splits_by_set
        return counts if counts.any() else None

    @property
    def inputs(self) -> dict[Hashable, str]:
        """The columns that new data must have, each with what it holds: "numbers", "text" or "either"."""
        if self.variables:
            return self.variables.inputs
        kinds: dict[Hashable, str] = {}
        for position, name in enumerate(self.names):
            if position in self.computed:
                kinds = dict.fromkeys(self.computed[position].names(), "either") | kinds
            elif factor := self.factors.get(position):
                kinds[name] = (
                    "text" if len(factor.levels) and factor.levels.inferred_type == "string" else "either"
                )
            else:
                kinds[name] = "either" if position in self.unsaved_levels else "numbers"
        return kinds

    def encode(
        self, new: Any, what: str = "the new data", *, allow_missing: bool = False
    ) -> NDArray[np.float64]:
        """The cells of `new`, with columns matched by name and levels by label.

        A missing value gets its column's fill. Without fills it is an error, or NaN with `allow_missing`.
        """
        if self.variables and not isinstance(new, Predictors):
            cells = expand(self.variables.encode(new, what, allow_missing=allow_missing), self.matrix)
        else:
            cells = self.unfilled_cells(new, what)
        if (isinstance(new, Predictors) and not new.has_missing) or not self.find_missing(cells, what):
            return cells
        if self.fills is not None:
            return np.where(np.isnan(cells), self.fills, cells)
        if not allow_missing:
            self.refuse_first(np.isnan(cells), cells, what)
        return cells

    def unfilled_cells(self, new: Any, what: str) -> NDArray[np.float64]:
        """A missing value is NaN here, and so is an unseen level if there are fills."""
        if isinstance(new, Predictors) and new.schema.names.equals(self.names):
            return new.cells
        frame = named_table(new, what)
        if frame is not None and self.named:
            return _cells(self._pick_columns(frame, what), self, what)
        table = unnamed_table(new, what) if frame is None else frame
        if self.computed:
            raise InputError(f"{what} needs named columns, from which to compute the formula's terms")
        if table.shape[1] != len(self.names):
            raise InputError(f"{what} has {table.shape[1]} columns, but the forest has {len(self.names)}")
        return _cells(table, self, what)

    def find_missing(self, cells: NDArray[np.float64], what: str) -> bool:
        """Whether a cell is missing. An infinite one is an error."""
        if np.isfinite(cells).all():
            return False
        self.refuse_first(np.isinf(cells), cells, what)
        return True

    def refuse_first(self, unusable: NDArray[np.bool_], cells: NDArray[np.float64], what: str) -> None:
        if unusable.any():
            row, position = divmod(int(unusable.argmax()), cells.shape[1])
            raise unusable_value(what, row, cells[row, position], self.names.tolist()[position])

    def _pick_columns(self, table: pd.DataFrame, what: str) -> pd.DataFrame:
        if table.columns.equals(self.names):
            return table
        if wanted := [term for term in self.computed.values() if term.label not in table.columns]:
            sources = _pick(
                table, pd.Index([name for term in wanted for name in term.names()]).unique(), what
            )
            table = table.assign(**{term.label: compute(term, sources).array for term in wanted})
        return _pick(table, self.names, what)


@dataclass(frozen=True, eq=False)
class Predictors:
    """A checked table. Every function that takes `x` takes this too, so resampling encodes only once."""

    cells: NDArray[np.float64]  # C-contiguous; a factor's cells hold its codes, from 1
    schema: Schema
    has_missing: bool = False  # whether cells may be NaN

    def __len__(self) -> int:
        return len(self.cells)

    def take_rows(self, rows: Any) -> "Predictors":
        return Predictors(np.ascontiguousarray(self.cells[rows]), self.schema, self.has_missing)

    def take_columns(self, positions: Any) -> "Predictors":
        def kept(by_position: dict[int, Any]) -> dict[int, Any]:
            return {new: by_position[old] for new, old in enumerate(positions) if old in by_position}

        whole = self.schema
        schema = replace(
            whole,
            names=whole.names[positions],
            factors=kept(whole.factors),
            fills=whole.fills and tuple(whole.fills[at] for at in positions),
            computed=kept(whole.computed),
            matrix=whole.matrix and tuple(whole.matrix[at] for at in positions),
        )
        return Predictors(np.ascontiguousarray(self.cells[:, positions]), schema, self.has_missing)

    def roughfixed(self) -> "Predictors":
        """Filled as by R's `na.roughfix`, with every column's fill in the schema.

        A column without any value becomes constant, so that no tree splits on it.
        """
        columns = enumerate(self.cells.T)
        fills = tuple(rough_fill(column, position in self.schema.factors) for position, column in columns)
        cells = np.where(np.isnan(self.cells), fills, self.cells) if self.has_missing else self.cells
        return Predictors(cells, replace(self.schema, fills=fills))

    def require_a_value_per_column(self) -> None:
        if self.has_missing and len(empty := np.flatnonzero(np.isnan(self.cells).all(axis=0))):
            raise InputError(f"column {listed(self.schema.names[empty])} has no values to fill from")


def rough_fill(values: NDArray[Any], is_factor: bool) -> float:
    """The median, or the first of the commonest codes, of the values that are not NaN."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 1.0
    return float(np.bincount(known.astype(np.intp)).argmax() if is_factor else r_median(known))


def as_predictors(x: Any, *, allow_missing: bool = False) -> Predictors:
    """With `allow_missing`, missing values pass as NaN, to be filled or omitted later."""
    table = x if isinstance(x, Predictors) else encode_predictors(x)
    if table.has_missing and not allow_missing:
        table.schema.refuse_first(np.isnan(table.cells), table.cells, "x")
    for position, factor in table.schema.factors.items():
        if factor.splits_by_set and len(factor.levels) > MAX_LEVELS:
            raise InputError(
                f"column {listed(table.schema.names[[position]])} has {len(factor.levels)} levels, but an "
                f"unordered factor may have at most {MAX_LEVELS}; ordered factors have no limit"
            )
    return table


def encode_predictors(x: Any) -> Predictors:
    """A training table with any missing values, and factors of any size."""
    frame = named_table(x, "x")
    table = unnamed_table(x, "x") if frame is None else frame
    rows, columns = table.shape
    if not (0 < rows <= MAX_ROWS and 0 < columns <= MAX_COLUMNS):
        raise InputError(
            f"x has {rows:,} rows and {columns:,} columns, "
            f"but needs 1 to {MAX_ROWS:,} rows and 1 to {MAX_COLUMNS:,} columns"
        )
    if isinstance(table, np.ndarray):
        schema = Schema(pd.RangeIndex(columns), named=False)
    else:
        require_distinct(table.columns, "x")
        columns_at = _columns_at(table, non_numeric_columns(table))
        factors = {at: factor for at, column in columns_at if (factor := factor_in(column))}
        schema = Schema(table.columns.copy(deep=True), frame is not None, factors)
    cells = _cells(table, schema, "x")
    return Predictors(cells, schema, schema.find_missing(cells, "x"))


def _pick(table: pd.DataFrame, names: pd.Index, what: str) -> pd.DataFrame:
    positions = table.columns.get_indexer_for(names)
    if (positions < 0).any():
        raise InputError(f"{what} lacks the column {listed(names[~names.isin(table.columns)])}")
    table = table.take(positions, axis="columns")
    require_distinct(table.columns, what)
    return table


def _cells(table: pd.DataFrame | NDArray[Any], schema: Schema, what: str) -> NDArray[np.float64]:
    if isinstance(table, np.ndarray):
        if not schema.factors:
            return np.require(table, np.float64, ["C_CONTIGUOUS", "ALIGNED"])
        table = pd.DataFrame(table)
    # For a few rows, converting them is quicker than asking pandas for the columns' types.
    elif len(table) <= _FEW_ROWS and not schema.factors and (values := table.to_numpy()).dtype == np.float64:
        return np.ascontiguousarray(values)
    if not (special := sorted({*non_numeric_columns(table), *schema.factors})):
        return np.ascontiguousarray(table.to_numpy(np.float64))
    by_column, plain = np.empty(table.shape[::-1]), np.delete(np.arange(table.shape[1]), special)
    by_column[plain] = table.take(plain, axis="columns").to_numpy(np.float64, na_value=np.nan).T
    for position, column in _columns_at(table, special):
        column.name = schema.names[position]
        factor, unsaved = schema.factors.get(position), schema.unsaved_levels.get(position)
        if unsaved and (factor or holds_words(column)):
            by_column[position] = codes_of_unsaved_levels(column, *unsaved, what)
        elif factor:
            by_column[position] = level_codes(column, factor, what, allow_unseen=schema.fills is not None)
        else:
            by_column[position] = numbers_in(column, what)
    return np.ascontiguousarray(by_column.T)


def _columns_at(table: pd.DataFrame, positions: list[int]) -> Iterator[tuple[int, pd.Series]]:
    if positions:
        for position, (_, column) in zip(
            positions, table.take(positions, axis="columns").items(), strict=True
        ):
            yield position, column
