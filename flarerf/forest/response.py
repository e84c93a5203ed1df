"""Turning `y` into class codes or numbers."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from flarerf._util.checks import listed, one_of
from flarerf.errors import InputError
from flarerf.forest.columns import unusable_value
from flarerf.forest.predictors import rough_fill
from flarerf.r.factors import CharacterDtype, as_factor

_TASK_OF_CONTENT = {
    "categorical": "classification",
    "string": "classification",
    "boolean": "classification",
    "floating": "regression",
    "mixed-integer-float": "regression",
    "decimal": "regression",
    "integer": None,
}


@dataclass(frozen=True, eq=False)
class Response:
    """A checked `y`. Every function that takes `y` takes this too."""

    values: NDArray[Any]  # int32 codes from 0, or float64 in regression
    classes: pd.Index | None  # None in regression
    sorted_text: bool = False  # whether the classes' order comes from sorting text, and not from the user

    def __len__(self) -> int:
        return len(self.values)

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    def take_rows(self, rows: Any) -> "Response":
        return Response(np.ascontiguousarray(self.values[rows]), self.classes, self.sorted_text)

    def without_empty_classes(self) -> "Response":
        """For a training fold that lacks a class; `classes.get_indexer` maps its codes back."""
        if self.classes is None:
            return self
        present = np.bincount(self.values, minlength=len(self.classes)) > 0
        if present.all():
            return self
        codes = (present.cumsum(dtype=np.int32) - 1)[self.values]
        return replace(self, values=codes, classes=self.classes[present])

    def decoded(self) -> pd.Categorical | NDArray[np.float64]:
        """Labels as a categorical, in which code -1 is missing; or a copy of the numbers."""
        if self.classes is None:
            return self.values.copy()
        dtype = pd.CategoricalDtype(self.classes.copy())
        return cast(pd.Categorical, pd.Categorical.from_codes(self.values, dtype=dtype, validate=False))

    def encode_alike(self, y: Any, what: str) -> "Response":
        """Another `y`, such as a test set's, for this task and in these classes."""
        other = encode_response(y, self.task, what)
        if self.classes is None or other.classes is None or other.classes is self.classes:
            return other
        codes = self.classes.get_indexer(other.classes).astype(np.int32)[other.values]
        if (codes < 0).any():
            unknown = other.classes[np.unique(other.values[codes < 0])]
            raise InputError(f"{what} has the class {listed(unknown)}, but y has only {listed(self.classes)}")
        return Response(codes, self.classes)


def encode_response(y: Any, task: str | None = None, what: str = "y") -> Response:
    """Text, categorical or boolean `y` means classification and float regression; integers need `task`."""
    if task is not None:
        one_of("task", task, ["classification", "regression"])
    if isinstance(y, Response):
        return y
    if (plain := _from_plain_array(y, task)) is not None:
        return plain
    column = as_column(y, what)
    if len(missing := np.flatnonzero(column.isna())):
        raise unusable_value(what, missing[0], None)
    content = infer_dtype(column)
    if content not in _TASK_OF_CONTENT:
        raise InputError(f"{what} must hold only labels or only numbers, but its values are {content}")
    task = task or _TASK_OF_CONTENT[content]
    if task is None:
        raise InputError(f'{what} holds integers, so say task="classification" or task="regression"')
    if column.dtype.kind == "f" or task == "regression":
        if content in ("string", "categorical"):
            raise InputError(f"regression needs numbers, but {what} holds labels")
        values = np.array(column, dtype=np.float64)
        if len(infinite := np.flatnonzero(np.isinf(values))):
            raise unusable_value(what, infinite[0], values[infinite[0]])
        if task == "regression":
            return Response(values, None)
    labels = as_factor(column) if isinstance(column.dtype, CharacterDtype) else pd.Categorical(column)
    return Response(labels.codes.astype(np.int32), labels.categories.copy(deep=True), content == "string")


def _from_plain_array(y: Any, task: str | None) -> Response | None:
    """The usual kinds of `y`, without the detour through pandas that would be half of a small fit's time."""
    values = y.to_numpy() if isinstance(y, pd.Series) and isinstance(y.dtype, np.dtype) else y
    if type(values) is not np.ndarray or values.ndim != 1 or not len(values) or not values.dtype.isnative:
        return None
    kind = values.dtype.kind
    task = task or ("regression" if kind == "f" else "classification" if kind in "Ub" else None)
    if task == "regression" and kind in "fiu" and np.isfinite(numbers := values.astype(np.float64)).all():
        return Response(numbers, None)
    if task == "classification" and kind in "Ubiu":
        codes, classes = pd.factorize(values.astype(object) if kind == "U" else values, sort=True)
        return Response(codes.astype(np.int32), pd.Index(classes), sorted_text=kind == "U")
    return None


def rough_response(y: pd.Series, task: str | None, what: str) -> Response:
    """`y` with its missing values filled as by R's `na.roughfix`."""
    present = y.notna().to_numpy()
    known = encode_response(y[present], task, what)
    values = np.full(len(y), rough_fill(known.values, known.classes is not None), known.values.dtype)
    values[present] = known.values
    return replace(known, values=values)


def as_column(y: Any, what: str) -> pd.Series:
    if not isinstance(y, pd.Series | pd.Categorical):
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
            return as_column(y.iloc[:, 0], what)
        y = y if isinstance(y, np.ndarray) else np.asarray(y, dtype=object)
        if y.dtype.kind in "iuf":  # pandas takes neither FITS's byte order nor every width of float
            y = y.astype(np.float64 if y.dtype.kind == "f" else y.dtype.newbyteorder("="), copy=False)
        y = y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y
        if y.ndim != 1:
            raise InputError(f"{what} must be one column of values, but has shape {y.shape}")
    if not len(y):
        raise InputError(f"{what} is empty")
    return pd.Series(y).infer_objects()
