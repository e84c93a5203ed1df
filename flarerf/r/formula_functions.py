"""Computing a formula's variables, such as `log(a)`, with R's bits.

Only the arithmetic listed here can be named. No text is ever run as code.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from flarerf.errors import InputError
from flarerf.r.factors import as_factor
from flarerf.r.formula_syntax import Expression

_OPERAND_COUNTS = {
    "name": [0],
    "number": [0],
    "text": [0],
    "keyword": [1],
    "operator": [1, 2],
    "call": [1, 2, 3],
}


def compute(expression: Expression, data: pd.DataFrame) -> pd.Series:
    """One value per row of `data`. Each depends on that row alone."""
    require_valid(expression)
    try:
        with np.errstate(all="ignore"):
            return _value(expression, data).rename(expression.label)
    except (TypeError, ValueError, IndexError) as error:
        reason = error if isinstance(error, InputError) else "its arguments are not of the right kind"
        raise InputError(f"{expression} cannot be computed: {reason}") from None


def require_valid(expression: Expression) -> None:
    if expression.kind in ("call", "operator") and expression.text not in _FUNCTIONS:
        known = ", ".join(name for name in _FUNCTIONS if name[0].isalpha())
        raise InputError(
            f"a formula cannot use {expression.text!r}; compute that column first. "
            f"It can use arithmetic, comparisons and {known}"
        )
    if len(expression.operands) not in _OPERAND_COUNTS.get(expression.kind, ()):
        raise InputError(f"{expression.text!r} has the wrong number of arguments in the formula")
    for operand in expression.operands:
        require_valid(operand)


def _value(expression: Expression, data: pd.DataFrame) -> pd.Series:
    match expression.kind, expression.text:
        case "name", "TRUE" | "FALSE":
            return pd.Series(expression.text == "TRUE", data.index)
        case "name", name:
            return data[name]
        case "number", digits:
            return pd.Series(float(digits), data.index)
        case "text", text:
            return pd.Series(text, data.index)
        case "call" | "operator", function:
            operands = expression.operands
            keywords = {
                part.text: _value(part.operands[0], data) for part in operands if part.kind == "keyword"
            }
            values = [_value(part, data) for part in operands if part.kind != "keyword"]
            return pd.Series(_FUNCTIONS[function](*values, **keywords), data.index)
    raise ValueError(expression.kind)


def _holds_labels(column: pd.Series) -> bool:
    return infer_dtype(column) in ("string", "categorical")


def _numbers(column: pd.Series) -> NDArray[np.float64]:
    if _holds_labels(column) or column.dtype.kind in "Mm":
        raise InputError(f"{'a column' if column.name is None else repr(column.name)} does not hold numbers")
    return column.to_numpy(np.float64, na_value=np.nan)


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *columns: function(*map(_numbers, columns))


def _from_c_library(fast: np.ufunc, exact: Callable[..., float]) -> Callable[..., Any]:
    """R calls the C library, from which numpy can differ in the last bit. `math` takes only regular cases."""

    def function(*columns: NDArray[np.float64]) -> NDArray[np.float64]:
        if len(columns) != fast.nin:
            raise TypeError
        values = fast(*columns)
        regular = np.isfinite(values)
        values[regular] = list(map(exact, *(column[regular].tolist() for column in columns)))
        return values

    return function


_ln, _log2, _log10 = (
    _from_c_library(getattr(np, name), getattr(math, name)) for name in ("log", "log2", "log10")
)


def _log(x: pd.Series, base: pd.Series | None = None) -> NDArray[np.float64]:
    values = _numbers(x)
    if base is None:
        return _ln(values)
    bases = _numbers(base)
    return np.select([bases == 2, bases == 10], [_log2(values), _log10(values)], _ln(values) / _ln(bases))


def _power(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    return x * x if (y == 2).all() else _from_c_library(np.power, math.pow)(x, y)


def _logical(column: pd.Series) -> Any:
    values = _numbers(column)
    return pd.arrays.BooleanArray(values != 0, np.isnan(values))


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def function(left: pd.Series, right: pd.Series) -> Any:
        missing = (left.isna() | right.isna()).to_numpy()
        if compare in (operator.eq, operator.ne) and _holds_labels(left) and _holds_labels(right):
            return pd.arrays.BooleanArray(compare(left.to_numpy(str), right.to_numpy(str)), missing)
        return pd.arrays.BooleanArray(compare(_numbers(left), _numbers(right)), missing)

    return function


def _ifelse(test: pd.Series, yes: pd.Series, no: pd.Series) -> pd.Series:
    passes = _numbers(test)
    return yes.where(passes != 0, no).mask(np.isnan(passes))


def _as_factor(x: pd.Series) -> pd.Categorical:
    factor = as_factor(x)
    levels = factor.categories
    if x.dtype.kind == "f" and ((levels == np.floor(levels)) & (np.abs(levels) < 2**53)).all():
        return factor.rename_categories(int)  # R labels them 0 and 1, not 0.0 and 1.0
    return factor


def _factor(x: pd.Series) -> pd.Categorical:
    return _as_factor(x).remove_unused_categories()


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "(": lambda x: x,
    "+": _numeric(lambda x, y=None: x if y is None else x + y),
    "-": _numeric(lambda x, y=None: -x if y is None else x - y),
    "*": _numeric(operator.mul),
    "/": _numeric(operator.truediv),
    "^": _numeric(_power),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
    "&": lambda x, y: _logical(x) & _logical(y),
    "|": lambda x, y: _logical(x) | _logical(y),
    "!": lambda x: ~_logical(x),
    "I": lambda x: x,
    "as.factor": _as_factor,
    "factor": _factor,
    "as.ordered": lambda x: _factor(x).as_ordered(),
    "ordered": lambda x: _factor(x).as_ordered(),
    "as.numeric": _numbers,
    "as.integer": _numeric(lambda x: np.trunc(x)),
    "ifelse": _ifelse,
    "is.na": pd.isna,
    "abs": _numeric(abs),
    "sqrt": _numeric(lambda x: np.sqrt(x)),
    "floor": _numeric(lambda x: np.floor(x)),
    "ceiling": _numeric(lambda x: np.ceil(x)),
    "pmin": _numeric(lambda x, y: np.minimum(x, y)),
    "pmax": _numeric(lambda x, y: np.maximum(x, y)),
    "log": _log,
    **{
        name: _numeric(_from_c_library(getattr(np, name), getattr(math, name)))
        for name in ("log2", "log10", "log1p", "exp", "expm1", "sin", "cos", "tan")
    },
}
