"""Options that hold one value for each class or stratum."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import is_number, listed
from flarerf.errors import InputError
from flarerf.forest.response import Response
from flarerf.r.arithmetic import r_sum
from flarerf.r.collation import r_sorted


def require_plain_order(name: str, values: Any, groups: Response | None) -> None:
    """Refuse values by position where R on a desktop would sort the labels another way."""
    if values is None or _goes_by_label(values) or np.size(values) < 2:
        return
    if orders := _two_orders(groups):
        first, second = orders[0][:2]
        raise InputError(
            f"{name} cannot go by position: Python sorts the labels as {listed(orders[0])}, and R usually as "
            f"{listed(orders[1])}. Give a mapping by label, as in {{{first!r}: ..., {second!r}: ...}}"
        )


def require_plain_first_class(name: str, classes: Response | None) -> None:
    """Likewise for an option whose default is the first class."""
    if (orders := _two_orders(classes)) and orders[0][0] != orders[1][0]:
        raise InputError(
            f"give {name}: the first class is {orders[0][0]!r} here, but usually {orders[1][0]!r} in R"
        )


def _two_orders(groups: Response | None) -> tuple[list[str], list[str]] | None:
    """The labels in Python's order and in English order, if the user chose neither and they differ."""
    if groups is None or groups.classes is None or not groups.sorted_text:
        return None
    labels = groups.classes.tolist()
    return None if (english := r_sorted(labels)) == labels else (labels, english)


def _goes_by_label(values: Any) -> bool:
    if isinstance(values, pd.Series):
        return not isinstance(values.index, pd.RangeIndex)
    return isinstance(values, Mapping)


def per_label(name: str, values: Any, labels: pd.Index, kind: str = "class") -> list[Any]:
    """One value for each label, from a mapping by label or a sequence in the labels' order."""
    if _goes_by_label(values):
        values = dict(values.items())
        if unknown := [label for label in values if label not in labels]:
            raise InputError(f"{name} names {listed(unknown)}, but the {kind} labels are {listed(labels)}")
        if missing := [label for label in labels if label not in values]:
            raise InputError(f"{name} has no value for {kind} {listed(missing)}")
        return [values[label] for label in labels]
    if np.ndim(values) != 1 or len(values) != len(labels):
        raise InputError(f"{name} needs one value per {kind} ({listed(labels)}), not {values!r}")
    return list(values)


def positive_per_class(name: str, values: Any, classes: pd.Index) -> NDArray[np.float64]:
    values = per_label(name, values, classes)
    for label, value in zip(classes, values, strict=True):
        if not (is_number(value) and 0 < value < math.inf):
            raise InputError(f"{name} must be positive and finite, but is {value!r} for class {label!r}")
    return np.array(values, dtype=np.float64)


def checked_cutoff(cutoff: Any, classes: pd.Index) -> NDArray[np.float64]:
    values = positive_per_class("cutoff", cutoff, classes)
    if (total := r_sum(values)) > 1:
        raise InputError(f"cutoff must sum to at most 1, not {total!r}")
    return values
