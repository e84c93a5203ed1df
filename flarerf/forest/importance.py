"""How much each column mattered to a forest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import flag, position_of
from flarerf.errors import InputError


@dataclass(frozen=True, eq=False)
class Importances:
    impurity: NDArray[np.float64]  # per column: the mean fall in Gini, or in the sum of squares
    drops: NDArray[np.float64] | None = (
        None  # per column: the mean loss from shuffling it, by class and overall
    )
    drop_errors: NDArray[np.float64] | None = None  # the standard errors of those means
    local: NDArray[np.float64] | None = None  # columns by rows

    def table(
        self, names: pd.Index, classes: pd.Index | None, kind: int | None, label: Any, scale: bool
    ) -> pd.DataFrame:
        """R's `importance()`; `kind` is its `type` and `label` its `class`."""
        chosen = -2
        if label is not None:
            if classes is None or kind == 2:
                raise InputError("only a classification forest's permutation importance goes by class")
            chosen = position_of("which_class", label, classes)
        if kind not in (None, 1, 2):
            raise InputError(f"type must be 1 (permutation), 2 (impurity) or None (all), not {kind!r}")
        impurity_name = "IncNodePurity" if classes is None else "MeanDecreaseGini"
        if self.drops is None or self.drop_errors is None or kind == 2:
            if kind == 1:
                raise InputError("permutation importance needs a forest grown with importance=True")
            return pd.DataFrame({impurity_name: self.impurity}, index=names)
        drops = self.drops
        if flag("scale", scale):
            drops = drops / np.where(self.drop_errors < np.finfo(float).eps, 1, self.drop_errors)
        columns = [*drop_names(classes), impurity_name]
        table = pd.DataFrame(np.column_stack([drops, self.impurity]), index=names, columns=columns)
        return table.iloc[:, [chosen]] if kind == 1 else table


def drop_names(classes: pd.Index | None) -> list[object]:
    return ["%IncMSE"] if classes is None else [*classes, "MeanDecreaseAccuracy"]
