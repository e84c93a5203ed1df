"""From a formula and its data to a forest's predictors and response."""

import warnings
from dataclasses import replace
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from flarerf.errors import InputError
from flarerf.forest.columns import Factor, named_table, r_label
from flarerf.forest.predictors import Predictors, Schema, encode_predictors
from flarerf.forest.response import Response, encode_response, rough_response
from flarerf.r.factors import CharacterDtype, as_character, as_factor
from flarerf.r.formula import ModelFrame, model_frame
from flarerf.r.formula_matrix import Variable, expand, matrix_columns

_FEW_VALUES = 5


def read_formula(formula: str, data: Any, subset: Any = None, na_action: str = "fail") -> ModelFrame:
    """The model frame, from any table with names. Only `na_action="omit"` leaves rows out."""
    if (table := named_table(data, "data")) is None:
        raise InputError("a formula needs data: a table with named columns")
    return model_frame(formula, table, subset, omit=na_action == "omit")


def formula_response(frame: ModelFrame, task: str | None = None, na_action: str = "fail") -> Response | None:
    """As in R, all numbers and logicals mean regression, and `na.roughfix` fills the response too."""
    if (y := frame.y) is None:
        return None
    what = f"the response {y.name!r}"
    if infer_dtype(y) == "string" or isinstance(y.dtype, CharacterDtype):
        y = pd.Series(as_factor(y))
    elif task is None and not isinstance(y.dtype, pd.CategoricalDtype):
        task = "regression"
        if y.nunique() <= _FEW_VALUES:
            warnings.warn(
                f"{what} has only {y.nunique()} values, but numbers mean regression, as in R; "
                f"for classes, write as.factor({y.name})",
                stacklevel=4,
            )
    return (rough_response if na_action == "roughfix" else encode_response)(y, task, what)


def formula_predictors(frame: ModelFrame) -> Predictors:
    """The columns that `randomForest` takes: factors stay whole, and text splits on its sorted codes."""
    texts = [name for name, dtype in frame.x.dtypes.items() if dtype.kind == "O" and _is_text(frame.x[name])]
    table = encode_predictors(
        frame.x.assign(**{str(name): as_character(as_factor(frame.x[name])) for name in texts})
    )
    computed = {at: term for at, term in enumerate(frame.formula.variables) if term.kind != "name"}
    return replace(table, schema=replace(table.schema, computed=computed))


def model_matrix(frame: ModelFrame, na_action: str = "fail") -> Predictors:
    """The columns that caret's `train` takes: R's `model.matrix` without the intercept.

    Their schema expands new data likewise, so a forest that is fitted to them predicts from the user's table.
    """
    table, formula = formula_predictors(frame), frame.formula
    cells, factors = table.cells.copy(), dict(table.schema.factors)
    for position, (_, column) in enumerate(frame.x.items()):
        if infer_dtype(column) == "boolean":
            factors[position] = Factor(pd.Index([False, True]), ordered=False)
            cells[:, position] += 1
        elif _is_text(column):
            factors[position] = replace(factors[position], ordered=False)
    table = Predictors(cells, replace(table.schema, factors=factors), table.has_missing)
    if na_action == "roughfix":
        table.require_a_value_per_column()
        table = table.roughfixed()
    places = {variable: position for position, variable in enumerate(formula.variables)}
    terms = [[places[variable] for variable in term] for term in formula.terms]
    schema = matrix_schema(table.schema, list(map(str, formula.variables)), terms, formula.intercept)
    return Predictors(expand(table.schema.encode(table, "data"), schema.matrix), schema)


def matrix_schema(variables: Schema, spellings: list[str], terms: list[list[int]], intercept: bool) -> Schema:
    """`spellings` are the variables as R prints them in a formula, and `terms` hold their positions."""
    described = [
        Variable(name, tuple(map(r_label, factor.levels)), factor.ordered)
        if (factor := variables.factors.get(position))
        else Variable(name)
        for position, name in enumerate(spellings)
    ]
    names, matrix = zip(*matrix_columns(described, terms, intercept), strict=True)
    return Schema(pd.Index(names), named=True, variables=variables, matrix=matrix)


def _is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, CharacterDtype) or infer_dtype(column) == "string"
