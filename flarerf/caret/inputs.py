"""The tables and responses that caret's functions take."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from flarerf._util.checks import listed, one_of
from flarerf.errors import InputError
from flarerf.evaluation.holdout import encode_table
from flarerf.forest.formula_tables import formula_response, model_matrix, read_formula
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response, encode_response
from flarerf.forest.training_data import NA_ACTIONS
from flarerf.r.factors import as_factor


@dataclass(frozen=True, eq=False)
class Inputs:
    x: Predictors
    y: Response
    shape: tuple[int, int]  # the rows and predictors that caret reports: before rows are left out or expanded
    row_labels: pd.Index | None = None  # of the rows that a formula uses


def refuse_r_spellings(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Names such as `trControl` would otherwise go on to the forest, whose message cannot suggest ours."""
    known = {name.replace("_", ""): name for name in inspect.signature(function).parameters}
    for name in options:
        if ours := known.get(name.lower().replace(".", "")):
            raise InputError(f"there is no option {name!r}; did you mean {ours!r}?")


def as_response(y: Any, collation: str = "en", what: str = "y") -> Response:
    """As in R, whole numbers are numbers, and text is a factor with sorted levels."""
    if isinstance(y, Response):
        return y
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    content = infer_dtype(y) if pd.api.types.is_list_like(y) else None
    if content in ("string", "categorical"):
        y = as_factor(y, collation=collation)
    return encode_response(y, "regression" if content == "integer" else None, what)


def read_inputs(x: Any, y: Any, data: Any, subset: Any, na_action: str, collation: str) -> Inputs:
    """From a table and its response, or from a formula and its data."""
    one_of("na_action", na_action, NA_ACTIONS)
    if isinstance(x, str):
        data = y if data is None else data
        frame = read_formula(x, data, subset, na_action)
        if (response := formula_response(frame, None, na_action)) is None:
            raise InputError(f"the formula {x!r} needs a response before the ~")
        names = {name for variable in frame.formula.mentioned for name in variable.names()}
        found = Inputs(
            model_matrix(frame, na_action), response, (frame.given_rows, len(names)), frame.x.index
        )
    elif y is None or data is not None or subset is not None or na_action != "fail":
        raise InputError("give either x and y, or a formula with data, subset and na_action")
    else:
        table, response = encode_table(x, as_response(y, collation))
        found = Inputs(table, response, (len(table), len(table.schema.names)))
    classes, present = found.y.classes, found.y.without_empty_classes().classes
    if classes is not None and present is not None and len(present) < len(classes):
        raise InputError(
            f"the class {listed(classes.difference(present))} has no rows; "
            "drop it with .cat.remove_unused_categories()"
        )
    return found
