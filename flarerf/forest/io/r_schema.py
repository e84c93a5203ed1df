"""The columns of a model that R saved, and how R gets them from new data."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from flarerf._util.checks import listed
from flarerf.errors import InputError
from flarerf.forest.columns import Factor
from flarerf.forest.formula_tables import matrix_schema
from flarerf.forest.io.r_values import RValue
from flarerf.forest.predictors import Schema
from flarerf.forest.trees import Trees
from flarerf.r.collation import r_sorted
from flarerf.r.formula_functions import require_valid
from flarerf.r.formula_matrix import Coding, MatrixColumn
from flarerf.r.formula_syntax import Expression, parse_expression

_APPLIED_STEPS = {"center", "scale", "range", "remove", "ignore"}
# With this many splits per level, the trees have all but surely split off the last level, unless it is rare.
_SPLITS_TO_TELL_LEVELS = 100
_SHARE_BETWEEN_CODES = 0.9


def distinct_labels(texts: list[str] | None, what: str) -> pd.Index:
    if not texts or len(set(texts)) < len(texts):
        raise InputError(f"its {what} are missing or repeated")
    return pd.Index(texts)


def forest_schema(saved: RValue) -> Schema:
    texts = saved["importance"].attribute("dimnames").items()[0].texts()
    names = distinct_labels(texts, "column names")
    if texts == [str(number + 1) for number in range(len(names))]:  # a matrix without column names
        return Schema(pd.RangeIndex(len(names)), named=False)
    kept, factors = saved["forest"], {}
    if not kept:
        return Schema(names, named=True)
    types = saved["terms"].attribute("dataClasses").by_name()
    columns = zip(names, kept["ncat"].array(), kept["xlevels"].items(), strict=True)
    for position, (name, count, stored) in enumerate(columns):
        if levels := stored.texts():
            factors[position] = Factor(
                distinct_labels(levels, "levels"), ordered=bool(count == 1 < len(levels))
            )
        elif types.get(name) in ("ordered", "character"):
            factors[position] = Factor(pd.Index([]), ordered=True)
        if count != 1 and count != len(levels or []):
            raise InputError(f"the levels of column {name!r} do not agree with their count")
    # Without its levels, a term such as ordered(a) would be coded by the rows at hand.
    known = [name for name in names if types.get(name) != "ordered"]
    terms = _computable_terms(saved["terms"], known)
    return Schema(
        names, True, factors, computed={at: terms[name] for at, name in enumerate(names) if name in terms}
    )


def with_unsaved_levels(schema: Schema, saved: RValue, trees: Trees) -> Schema:
    """R saves no levels for a text column, and without a formula not even that it was text.

    Its codes were 1, 2, 3 and so on, so the thresholds show whether it may have been, and of how many levels.
    """
    places = np.flatnonzero(trees.nodes["jump"] > 0)
    if trees.means is not None:
        # A regression split that gains nothing can keep another column's threshold, or the initial 0.
        left = places + trees.nodes["jump"][places]
        gains = ~np.isclose(trees.means[left], trees.means[left + 1], rtol=1e-12, atol=0)
        places = places[gains & (trees.nodes["value"][places] != 0)]
    splits = trees.nodes[places]
    columns, thresholds, size = splits["column"], splits["value"], len(schema.names)
    between_codes = (thresholds >= 1.5) & (thresholds < 2**31) & (np.round(2 * thresholds) == 2 * thresholds)
    counts, highest = np.bincount(columns, minlength=size), np.zeros(size)
    np.maximum.at(highest, columns[between_codes], thresholds[between_codes])
    coded = np.bincount(columns[between_codes], minlength=size) >= _SHARE_BETWEEN_CODES * counts
    types, unsaved = saved["terms"].attribute("dataClasses").by_name(), {}
    for position in np.flatnonzero(coded).tolist():
        if types.get(schema.names[position]) == "character" if types else position not in schema.factors:
            levels = int(highest[position]) + 1
            unsaved[position] = (levels, bool(counts[position] >= _SPLITS_TO_TELL_LEVELS * levels))
    return replace(schema, unsaved_levels=unsaved)


def caret_schema(model: RValue, fitted: Schema) -> Schema:
    """`fitted` is the schema of the final forest, whose columns caret made from the user's."""
    if model["recipe"]:
        steps = (
            [step.classes[0] for step in model["recipe"]["steps"].items()] if model["recipe"]["steps"] else []
        )
        raise InputError(f"its data went through a recipe, which flarerf does not apply: {listed(steps)}")
    if model["terms"]:
        design = _model_matrix(model)
    else:
        fitted = with_training_levels(fitted, model["trainingData"])
        if not model["preProcess"]:
            return fitted
        unchanged = tuple(MatrixColumn((Coding(position),)) for position in range(len(fitted.names)))
        design = replace(fitted, variables=fitted, matrix=unchanged)
    columns = _preprocessed(dict(zip(design.names, design.matrix, strict=True)), model["preProcess"])
    if unknown := [name for name in fitted.names if name not in columns]:
        raise InputError(f"flarerf cannot make its column {listed(unknown)} from the data")
    matrix = tuple(columns[name] for name in fitted.names)
    return Schema(fitted.names, True, fitted.factors, variables=design.variables, matrix=matrix)


def _model_matrix(model: RValue) -> Schema:
    terms = model["terms"]
    for name, contrast in model["contrasts"].by_name().items():
        if (kind := (contrast.texts() or ["of its own"])[0]) not in ("contr.treatment", "contr.poly"):
            raise InputError(f"its factor {name!r} has contrasts {kind}, which flarerf does not apply")
    membership = terms.attribute("factors").array()  # variables by terms
    used = np.flatnonzero(membership.any(axis=1))
    types, levels = terms.attribute("dataClasses").by_name(), model["xlevels"].by_name()
    all_names, spellings, contrasts = list(types), _spellings(terms), model["contrasts"].by_name()
    names, factors = [all_names[row] for row in used], {}
    for position, name in enumerate(names):
        if types[name].startswith("nmatrix"):
            raise InputError(f"its formula has the term {name}, which flarerf does not apply")
        if types[name] == "logical":
            factors[position] = Factor(pd.Index([False, True]), ordered=False)
        elif name in levels:
            ordered = (
                contrasts[name].texts() == ["contr.poly"] if name in contrasts else types[name] == "ordered"
            )
            factors[position] = Factor(distinct_labels(levels[name].texts(), "levels"), ordered)
    computable = _computable_terms(terms, names)
    computed = {position: computable[name] for position, name in enumerate(names) if name in computable}
    return matrix_schema(
        Schema(distinct_labels(names, "variables"), True, factors, computed=computed),
        [spellings[row] for row in used],
        [np.flatnonzero(term).tolist() for term in membership[used].T],
        intercept=bool(terms.attribute("intercept").array().item()),
    )


def _spellings(terms: RValue) -> list[str]:
    """The formula's variables as R prints them, with backticks around unusual names."""
    return (terms.attribute("factors").attribute("dimnames").items()[0].texts() or []) if terms else []


def _computable_terms(terms: RValue, names: list[str]) -> dict[str, Expression]:
    """Any other term stays a column that new data must have, under the term's name."""
    found = {}
    for name in set(names).intersection(_spellings(terms)):
        if "(" in name:
            with suppress(InputError):
                require_valid(term := parse_expression(name))
                found[term.label] = term
    return found


def with_training_levels(schema: Schema, data: RValue) -> Schema:
    """Take the levels that R's forest lacks from its training table, if that was saved."""
    columns = data.by_name() if data.kind == "list" else {}
    factors, unsaved = dict(schema.factors), dict(schema.unsaved_levels)
    for position, name in enumerate(schema.names):
        if name not in columns:
            continue
        column, known = columns[name], factors.get(position)
        if column.kind == "text" and unsaved.pop(position, None):
            factors[position] = Factor(pd.Index(r_sorted(set(column.content) - {None})), ordered=True)
        elif "ordered" in column.classes and known and known.levels.empty:
            factors[position] = Factor(distinct_labels(column.attribute("levels").texts(), "levels"), True)
            unsaved.pop(position, None)
    return replace(schema, factors=factors, unsaved_levels=unsaved)


def _preprocessed(columns: dict[str, MatrixColumn], saved: RValue) -> dict[str, MatrixColumn]:
    """The steps of caret's `preProcess` that shift, scale or remove columns."""
    steps = {step: names.texts() or [] for step, names in saved["method"].by_name().items()}
    if others := [step for step in steps if step not in _APPLIED_STEPS]:
        raise InputError(f"its data went through preProcess {listed(others)}, which flarerf does not apply")
    centres, scales = saved["mean"].by_name(), saved["std"].by_name()
    centres = {name: centres[name] for name in steps.get("center", [])}
    scales = {name: scales[name] for name in steps.get("scale", [])}
    if steps.get("range"):
        if saved["rangeBounds"] and saved["rangeBounds"].doubles().tolist() != [0, 1]:
            raise InputError("its data went through preProcess 'range' with rangeBounds other than 0 and 1")
        names = saved["ranges"].attribute("dimnames").items()[1].texts() or []
        ranges = dict(zip(names, saved["ranges"].doubles().T.tolist(), strict=True))
        for name in steps["range"]:
            centres[name], scales[name] = ranges[name][0], ranges[name][1] - ranges[name][0]
    return {
        name: replace(column, centre=centres.get(name, 0.0), scale=scales.get(name, 1.0))
        for name, column in columns.items()
    }
