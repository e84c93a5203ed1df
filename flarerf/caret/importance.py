"""caret's `varImp`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.checks import flag
from flarerf.caret.elimination import Rfe, mean_importances
from flarerf.caret.training import Train
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.r.arithmetic import r_mean_by_row
from flarerf.r.printing import frame_lines
from flarerf.r.stream import RRandom, as_stream

_MOST_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class VarImp:
    """The importances of a trained model. They print as caret's do, from the most important."""

    importance: pd.DataFrame  # in the order of the columns
    ranking: pd.Index  # the columns from the most important

    def __str__(self) -> str:
        table, lines = self.importance, ["rf variable importance", ""]
        if table.shape[1] == 2:  # The two classes have the same values.
            table = table.iloc[:, :1].set_axis(["Importance"], axis=1)
        if table.shape[1] > 2:
            lines.append("  variables are sorted by maximum importance across the classes")
        if len(table) > _MOST_SHOWN:
            lines.append(f"  only {_MOST_SHOWN} most important variables shown (out of {len(table)})\n")
        return "\n".join(
            [*lines, *frame_lines(table.loc[self.ranking[:_MOST_SHOWN]], digits=4, missing="NaN")]
        )

    __repr__ = __str__


def var_imp(model: Train | Rfe | Forest, *, scale: bool = True, seed: int | RRandom | None = None) -> Any:
    """How much each column matters: by permutation if the forest measured that, and else by impurity.

    For the result of `train` it is a `VarImp`, from 0 to 100 with `scale`. Otherwise it is a DataFrame.
    When caret prints, it draws from the stream to order equal importances. Give `seed` where a script prints
    them, to make the same draws; without it, equal ones keep the order of the columns.
    """
    if isinstance(model, Forest):
        return _of_forest(model)
    if isinstance(model, Rfe):
        kept = model.variables[model.variables["Variables"] == model.optsize]
        return mean_importances(kept, model.control.collation).to_frame("Overall")
    if not isinstance(model, Train):
        raise InputError(
            f"var_imp takes the result of train, rfe or random_forest, not {type(model).__name__}"
        )
    table = _of_forest(model.final_model)
    if flag("scale", scale):
        table = table - table.min().min()
        table = table / table.max().max() * 100
    largest = table.max(axis=1, skipna=False).sort_values(ascending=False, kind="stable")
    tied, draws = largest.duplicated(keep=False).to_numpy(), np.zeros(len(table))
    if seed is not None:
        draws[tied] = as_stream(seed).runif(int(tied.sum()))
    return VarImp(table, largest.index[np.lexsort([draws, -largest.to_numpy()])])


def _of_forest(forest: Forest) -> pd.DataFrame:
    table = forest.importance()
    if forest.classes is None or forest.importance_sd is None:
        return table.iloc[:, :1].set_axis(["Overall"], axis=1)
    by_class = table.iloc[:, : len(forest.classes)].copy()
    if len(forest.classes) == 2:
        by_class.iloc[:, 0] = by_class.iloc[:, 1] = r_mean_by_row(by_class)
    return by_class
