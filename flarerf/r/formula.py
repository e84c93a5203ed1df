"""R's model frame: the variables and the rows that a formula, `subset` and `na_action` pick from a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.r.formula_functions import compute
from flarerf.r.formula_syntax import Expression, parse_formula

MAX_INTERACTIONS = 100_000

Term = frozenset[Expression]  # the variables that interact; a main effect has one


@dataclass(frozen=True)
class Formula:
    """A formula with its dot and its operators expanded."""

    response: Expression | None
    terms: tuple[tuple[Expression, ...], ...]  # main effects first, as in R
    intercept: bool
    mentioned: tuple[Expression, ...]  # every variable of the right side, even those that `-` removed

    @property
    def variables(self) -> tuple[Expression, ...]:
        """The variables of the terms, which are the columns of R's forest, in its order."""
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))


@dataclass(frozen=True, eq=False)
class ModelFrame:
    formula: Formula
    x: pd.DataFrame  # a column for each of `formula.variables`, with the rows' labels
    y: pd.Series | None
    rows: NDArray[np.intp]  # the positions of those rows in the data
    given_rows: int


def model_frame(text: str, data: pd.DataFrame, subset: Any = None, *, omit: bool = False) -> ModelFrame:
    """As in R, variables are computed on all rows. Then `subset` applies, and then `omit` as `na.omit`."""
    if odd := [name for name in data.columns if not isinstance(name, str)]:
        raise InputError(f"a formula needs columns that are named with text, but data has {odd[0]!r}")
    if data.columns.has_duplicates:
        raise InputError(
            f"data has more than one column named {data.columns[data.columns.duplicated()][0]!r}"
        )
    formula = expand_formula(text, data.columns.tolist())
    responses = [formula.response] if formula.response else []
    _require_columns([*responses, *formula.mentioned], data.columns)
    computed = [part for part in dict.fromkeys([*responses, *formula.mentioned]) if part.kind != "name"]
    table = data.assign(**{part.label: compute(part, data).array for part in computed})
    rows = subset_rows(subset, data.index)
    if omit:
        used = table[[part.label for part in (*responses, *formula.mentioned)]]
        rows = rows[used.notna().all(axis="columns").to_numpy()[rows]]
    if not len(rows):
        raise InputError("no rows of data are left" + (" once those with missing values are omitted" * omit))
    x = table[[variable.label for variable in formula.variables]].iloc[rows]
    return ModelFrame(
        formula, x, table[responses[0].label].iloc[rows] if responses else None, rows, len(data)
    )


def subset_rows(subset: Any, labels: pd.Index) -> NDArray[np.intp]:
    """Positions from 0, a mask, or a pandas Index of row labels, as positions."""
    if subset is None:
        return np.arange(len(labels))
    if isinstance(subset, slice):
        return np.arange(len(labels))[subset]
    if np.ndim(subset) != 1:
        raise InputError(f"subset must be row positions or a mask of rows, not {subset!r}")
    values = pd.array(np.asarray(subset) if isinstance(subset, range) else subset)
    if values.dtype.kind == "b":
        if len(values) != len(labels):
            raise InputError(f"subset has {len(values):,} values, but data has {len(labels):,} rows")
        if isinstance(subset, pd.Series) and not subset.index.equals(labels):
            raise InputError("subset and data have different row labels")
        return np.flatnonzero(values.to_numpy(bool, na_value=False))
    if isinstance(subset, pd.Index) or values.dtype.kind not in "iuf":
        rows = labels.get_indexer_for(pd.Index(values))
        if (rows < 0).any() or not labels.is_unique:
            raise InputError("subset has row labels that data lacks or repeats")
        return rows
    positions = values.to_numpy(np.float64, na_value=np.nan)
    if not ((positions >= 0) & (positions < len(labels)) & (positions == np.floor(positions))).all():
        raise InputError(
            f"subset must hold positions from 0 to {len(labels) - 1:,}; to leave rows out, pass a mask"
        )
    return positions.astype(np.intp)


def expand_formula(text: str, columns: Sequence[str]) -> Formula:
    """R's `terms`. A dot stands for all `columns` that the response does not use."""
    try:
        response, right = parse_formula(text)
        taken = set(response.names() if response else ())
        expander = _Expander([Expression("name", name) for name in columns if name not in taken])
        terms = sorted(expander.terms(right), key=len)
    except RecursionError:
        raise InputError("the formula is nested too deeply") from None
    if not terms:
        raise InputError(f"the formula {text!r} leaves no predictors")
    if any(response in term for term in terms):
        raise InputError(f"the response {response} cannot be a predictor too")
    ordered = tuple(tuple(sorted(term, key=expander.places.__getitem__)) for term in terms)
    return Formula(response, ordered, expander.intercept, tuple(expander.places))


def _require_columns(variables: Iterable[Expression], columns: pd.Index) -> None:
    for name in (name for variable in variables for name in variable.names()):
        if name not in columns:
            close = get_close_matches(name, columns.tolist(), n=1)
            raise InputError(
                f"the formula names {name!r}, which is not a column of data"
                + (f"; did you mean {close[0]!r}?" if close else "")
            )


class _Expander:
    """Applies the operators of R's help page "formula". Dictionaries serve as ordered sets of terms."""

    def __init__(self, dot: list[Expression]) -> None:
        self.dot = dot
        self.places: dict[Expression, int] = {}  # the order in which variables first appear
        self.intercept = True

    def terms(self, node: Expression) -> dict[Term, None]:
        # A long sum nests to the left, so it is unrolled here to spare Python's stack.
        summands = []
        while node.kind == "operator" and node.text in ("+", "-") and len(node.operands) == 2:
            summands.append((node.text, node.operands[1]))
            node = node.operands[0]
        signed = node.kind == "operator" and node.text in ("+", "-")
        summands.append((node.text, node.operands[0]) if signed else ("+", node))
        terms: dict[Term, None] = {}
        for sign, summand in reversed(summands):
            if summand.kind == "number" and summand.text in ("0", "1"):
                self.intercept = (summand.text == "1") == (sign == "+")
            elif sign == "+":
                terms.update(self._summand(summand))
            else:
                for term in self._summand(summand):
                    terms.pop(term, None)
        return terms

    def _summand(self, node: Expression) -> dict[Term, None]:
        if node.kind in ("name", "call"):
            variables = self.dot if node == Expression("name", ".") else [node]
            for variable in variables:
                self.places.setdefault(variable, len(self.places))
            return dict.fromkeys(frozenset([variable]) for variable in variables)
        match node.text, node.operands:
            case "(", [inner]:
                return self.terms(inner)
            case "^", [base, Expression("number", digits)] if digits.isdigit():
                terms = factors = self.terms(base)
                for _ in range(min(int(digits), len(factors)) - 1):
                    terms = _interactions(factors, terms)
                return terms
            case ":" | "*" | "/" | "%in%", [first, second]:
                left, right = self.terms(first), self.terms(second)
                if node.text == "/":
                    return left | _interactions([frozenset().union(*left)], right)
                if node.text == "%in%":
                    return _interactions(left, [frozenset().union(*right)])
                return (left | right if node.text == "*" else {}) | _interactions(left, right)
        raise InputError(f"{node} is not a term of a formula; for arithmetic, write I({node})")


def _interactions(left: Any, right: Any) -> dict[Term, None]:
    if len(left) * len(right) > MAX_INTERACTIONS:
        raise InputError(f"the formula has more than {MAX_INTERACTIONS:,} interactions")
    return dict.fromkeys(one | other for one in left for other in right)
