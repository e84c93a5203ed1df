"""Reading each column of a training table as its role and its cells require."""

from collections import Counter
from dataclasses import dataclass, field, replace
from shlex import quote
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from flarerf._util.problems import Problems
from flarerf._util.text import MOST_LISTED, some
from flarerf.errors import InputError
from flarerf.forest.columns import MAX_LEVELS
from flarerf.forest.response import Response, encode_response
from flarerf.tables import looks_like_dates
from flarerf.tables.cells import MISSING
from flarerf.workflows import roles
from flarerf.workflows.labels import as_factor, with_one_spelling
from flarerf.workflows.source import DAYS, Source, as_days, with_unit

if TYPE_CHECKING:
    from flarerf.solar.columns import SolarColumns

_PLAIN_INTEGER = r"0|-?[1-9]\d{0,17}"


@dataclass
class ColumnReader:
    """A column that cannot be used is noted in `problems` and skipped, so that all are reported at once."""

    source: Source
    solar: "SolarColumns"
    problems: Problems
    typed: set[str]  # These columns hold labels, to be taken just as typed.
    orders: dict[str, list[str]]  # These are ordered factors, with their levels if the user listed them.
    left_out: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    def needed_columns(
        self, target: str, task: str | None, weights: str | None, strata: str | None
    ) -> pd.DataFrame:
        """The target, and any weights and strata."""
        table = pd.DataFrame(index=range(len(self.source.rows)))
        self._refuse_repeated_names([target, weights, strata])
        for name, own_task in [(target, task), (strata, "classification")]:
            with self.problems.collect():
                if name:
                    table[name] = self._target(name, own_task)
        with self.problems.collect():
            if weights:
                table[weights] = self.source.series(weights)
                if table[weights].dtype.kind not in "biuf":
                    raise InputError(f"the weights in column {weights!r} must be numbers")
        self.source.refuse_infinite(table, self.problems)
        return table

    def predictors(self, candidates: list[str], asked: set[str], rows: NDArray[np.bool_]) -> pd.DataFrame:
        """The candidates that were `asked` for or look like predictors. The others go to `left_out`."""
        self._refuse_repeated_names(candidates)
        for name in set(candidates) - asked:
            if reason := self._reason_before_reading(name):
                self.left_out[name] = reason
        names = [name for name in candidates if name not in self.left_out]
        kinds = {name: "verbatim" if name in self.typed else None for name in names}
        table = self.source.read(kinds, self.problems).reindex(np.flatnonzero(rows))
        for name in table.columns:
            column = table[name]
            try:
                if column.dtype.kind == "O":
                    table[name] = column = self._from_text(column, name in asked)
            except InputError as error:
                self.problems.add(error)
                del table[name]
                continue
            if name not in asked and (reason := roles.reason_by_values(column)):
                self.left_out[name] = reason
        if refused := [name for name in names if name not in table]:
            self.problems.last_resort = f"--exclude {quote(','.join(refused[:MOST_LISTED]))} also works"
        table = table.drop(columns=list(self.left_out), errors="ignore")
        if len(self.left_out) == len(candidates):
            reasons = some([f"{name!r} ({reason})" for name, reason in self.left_out.items()])
            self.problems.add("there are no predictors" + f"; left out were {reasons}" * bool(reasons))
        self.source.refuse_infinite(table, self.problems)
        return table

    def encoded(self, table: pd.DataFrame) -> pd.DataFrame:
        """The predictors as numbers and factors, under the names that the model will have."""
        names = {name: with_unit(name, unit) for name, unit in self.units.items()}
        table = table.copy(deep=False)
        for name, dtype in zip(table.columns, table.dtypes, strict=True):
            with self.problems.collect():
                if dtype.kind == "M":
                    table[name], names[name] = as_days(table[name]), f"{name}{DAYS}"
                elif dtype.kind not in "biuf":
                    table[name] = self._factor(table[name])
        return table.rename(columns=names)

    def response(self, column: pd.Series, task: str | None, *, as_typed: bool = False) -> Response:
        name, sorted_text = str(column.name), False
        if column.dtype.kind in "Mm":
            raise InputError(f"column {name!r} holds dates or times, but labels or numbers are needed")
        most_classes = max(MAX_LEVELS, len(column) / 2)
        if task is None and roles.is_whole(column.to_numpy()):
            if not roles.are_amounts(column):
                raise InputError(
                    f"column {name!r} holds whole numbers, so say --task classification or --task regression"
                )
            task = "regression"
        if column.dtype.kind == "O":
            labels = as_factor(column, as_typed=as_typed or name in self.typed, order=self.orders.get(name))
            levels = labels.remove_unused_categories().categories
            if name not in self.typed and levels.astype(str).str.fullmatch(_PLAIN_INTEGER).all():
                labels = labels.rename_categories(int)
            sorted_text = labels.categories.inferred_type == "string" and not labels.ordered
            column = pd.Series(labels.remove_unused_categories())
        response = encode_response(column, task, f"column {name!r}")
        classes = 0 if response.classes is None else len(response.classes)
        if classes > most_classes:
            raise InputError(
                f"column {name!r} has {classes:,} labels in {len(column):,} rows: too many to learn"
            )
        return replace(response, sorted_text=sorted_text and levels.is_monotonic_increasing)

    def _target(self, name: str, task: str | None) -> pd.Series:
        """Numbers for a regression. Labels are text, so that 3.1 and 3.10 stay apart and TRUE stays TRUE."""
        if name in self.typed:
            return self._typed_labels(name)
        values = self.source.series(name)
        if task != "classification" and (unit := roles.unit_of(values)):
            return self.source.series(name, "numbers", unit)
        if task != "regression" and infer_dtype(values) == "boolean":
            return self.source.labels(name).groupby(values).transform("first")
        if task == "classification" and values.dtype.kind in "iuf":
            return self.source.labels(name).where(values.notna())
        return values.astype(float) if infer_dtype(values) == "boolean" else values

    def _typed_labels(self, name: str) -> pd.Series:
        """In an ordered factor, a word such as NA is a level only if the user listed it."""
        labels = self.source.labels(name)
        return (
            labels.mask(labels.isin(set(MISSING) - set(self.orders[name]))) if name in self.orders else labels
        )

    def _refuse_repeated_names(self, used: list[str] | list[str | None]) -> None:
        times = Counter(self.source.header.names)
        for name in used:
            if name and times[name] > 1:
                self.problems.add(f"more than one column is named {name!r}; rename one")

    def _reason_before_reading(self, name: str) -> str | None:
        """These columns are at most read as text, so that a stray word in one of them stops nothing."""
        if reason := roles.reason_by_name(name) or self.solar.not_predictors.get(name):
            return reason
        if name in self.solar.objects:
            numbered = self.solar.object_numbers(self.source.series(name, "text").dropna()) is not None
        else:
            numbered = roles.may_name_identifiers(name) and roles.holds_identifiers(
                self.source.series(name, "text")
            )
        return roles.IDENTIFIER if numbered else None

    def _from_text(self, column: pd.Series, asked: bool) -> pd.Series:
        """What the reader left as text may still be truth values, numbers with a unit, or dates."""
        name = str(column.name)
        if name in self.typed:
            return self._typed_labels(name)[column.index]
        if infer_dtype(column) == "boolean":
            return column.astype(float)
        if unit := roles.unit_of(column):
            self.units[name] = unit
            return self.source.series(name, "numbers", unit)[column.index]
        if asked and looks_like_dates(column):
            return self.source.series(name, "dates")[column.index]
        return column

    def _factor(self, column: pd.Series) -> pd.Categorical:
        name = str(column.name)
        ordered = name in self.orders or getattr(column.dtype, "ordered", False)
        if not ordered and name not in self.typed:
            column = with_one_spelling(column)
        if not ordered and (levels := column.nunique()) > MAX_LEVELS:
            raise InputError(
                f"column {name!r} has {levels:,} levels, but a factor may have at most {MAX_LEVELS}; "
                f"merge some, or pass --ordered {quote(name)} to split them in sorted order"
            )
        if not column.count():
            raise InputError(f"column {name!r} has no values")
        return as_factor(column, as_typed=name in self.typed, order=self.orders.get(name))
