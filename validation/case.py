"""One question that is put to both R and flarerf."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

OLD_VERSION = "4.6-12"  # A case with this `version` among its options goes to R 3.3.2.

# Numbers, arrays of them, or text, by name. Classes are codes from 1, and rows and columns count from 1.
Answers = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Case:
    job: str  # the name of a function on both sides, such as in script_answers.R and script_answers.py
    x: Any
    y: Any
    seed: int
    options: dict[str, Any] = field(default_factory=dict)  # of random_forest
    extras: dict[str, Any] = field(default_factory=dict)  # the job's own arguments
    sample_kind: str = "rejection"
    tags: tuple[str, ...] = ()
    collation: str = "en"  # how text is sorted
    own_locale: bool = False  # whether R sorts by the user's locale instead
    seconds: float = 20  # R's limit of processor time

    def features(self) -> list[str]:
        """The lines of the report that it counts towards."""
        task = "regression" if not isinstance(self.y, pd.Categorical) else "classification"
        found = [f"job: {self.job}"]
        if self.y is not None or self.job == "random_forest":
            found.append(f"task: {'unsupervised' if self.y is None else task}")
        found += [f"table: {tag}" for tag in self.tags] + [f"option: {name}" for name in self.options]
        found += [f"stream: {self.sample_kind}", f"collation: {self.collation}"]
        factors = [dtype for dtype in getattr(self.x, "dtypes", []) if dtype.kind == "O"]
        return found + sorted({f"columns: {_kind_of(dtype)}" for dtype in factors})

    def weighting(self) -> str:
        """Whether the rows' weights are all exactly 1. If not, the order of each sum can decide a tie."""
        if not isinstance(self.y, pd.Categorical):
            return "unit weights" if self.y is None else "regression"
        counts, rows = np.bincount(self.y.codes), len(self.y)
        exact = "classwt" not in self.options and (counts / rows * rows == counts).all()
        return "unit weights" if exact else "inexact weights"


def _kind_of(dtype: Any) -> str:
    if not isinstance(dtype, pd.CategoricalDtype):
        return "text"
    if dtype.ordered:
        return "ordered factor"
    return "factor of over 10 levels" if len(dtype.categories) > 10 else "factor of up to 10 levels"
