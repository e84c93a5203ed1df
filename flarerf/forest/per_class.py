"""Options that hold one value for each class or stratum."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import is_number, listed
from flarerf.errors import InputError
from flarerf.r.arithmetic import r_sum


def per_label(name: str, values: Any, labels: pd.Index, kind: str = "class") -> list[Any]:
    """One value for each label, from a mapping by label or a sequence in the labels' order."""
    if isinstance(values, pd.Series) and not isinstance(values.index, pd.RangeIndex):
        values = values.to_dict()
    if isinstance(values, Mapping):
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
