"""Checks that the parts of a loaded forest fit each other, so that none of its methods can go wrong."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import MAX_CLASSES, MAX_COLUMNS, MAX_TREES
from flarerf.errors import InputError
from flarerf.forest.columns import MAX_LEVELS
from flarerf.forest.importance import Importances
from flarerf.forest.io.tree_checks import check_trees
from flarerf.forest.model import Forest
from flarerf.forest.per_class import checked_cutoff
from flarerf.forest.predictors import Schema
from flarerf.forest.response import Response
from flarerf.forest.tally import Tally
from flarerf.r.formula_functions import require_valid
from flarerf.r.formula_matrix import Coding, MatrixColumn


def check_forest(forest: Forest) -> Forest:
    classes, columns = forest.classes, len(forest.schema.names)
    class_count = 0 if classes is None else len(classes)
    _check_schema(forest.schema)
    _require(forest.schema.level_counts is None or forest.schema.level_counts.max() <= MAX_LEVELS, "levels")
    _require(
        forest.task in (["regression"] if classes is None else ["classification", "unsupervised"]), "task"
    )
    _require(1 <= forest.ntree <= MAX_TREES, "number of trees")
    if classes is not None:
        _require(2 <= class_count <= MAX_CLASSES and _are_labels(classes), "classes")
        checked_cutoff(forest.options.cutoff, classes)
    if (trees := forest.trees) is not None:
        check_trees(trees, columns, class_count)
        _require(len(trees) == forest.ntree, "number of trees")
        _require(np.array_equal(trees.levels, forest.schema.level_counts), "levels")  # type: ignore[arg-type]
    for tally in filter(None, [forest.out_of_bag, forest.test]):
        _check_tally(tally, forest, class_count)
    _check_importances(forest.importances, columns, class_count)
    _require(_fits(forest.inbag, None, forest.ntree), "bags")
    if forest.row_labels is not None:
        rows = len(forest.row_labels)
        _require(
            rows == len(forest.out_of_bag.answers) and _fits(forest.importances.local, None, rows), "rows"
        )
    return forest


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise InputError(f"the rest of it does not agree with its {what}")


def _fits(array: NDArray[Any] | None, *shape: int | None) -> bool:
    """Whether it is absent, or has this shape, in which None stands for any length."""
    return array is None or (
        array.ndim == len(shape)
        and all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True))
    )


def _are_labels(labels: pd.Index) -> bool:
    return labels.is_unique and not labels.to_flat_index().hasnans


def _check_schema(schema: Schema) -> None:
    columns = len(schema.names)
    _require(1 <= columns <= MAX_COLUMNS and _are_labels(schema.names), "columns")
    _require(
        all(0 <= at < columns for at in (*schema.factors, *schema.computed, *schema.unsaved_levels)),
        "columns",
    )
    _require(all(_are_labels(factor.levels) for factor in schema.factors.values()), "levels")
    if schema.fills is not None:
        _require(len(schema.fills) == columns and np.isfinite(schema.fills).all(), "fills")
        for position, factor in schema.factors.items():
            _require(schema.fills[position] in range(1, len(factor.levels) + 1), "fills")
    for position, term in schema.computed.items():
        require_valid(term)
        _require(term.label == schema.names[position], "formula")
    if file := schema.training_file:
        _require(file.decimal in (None, ".", ",") and file.separator in (None, *",;\t| "), "training file")
        _require(0 <= file.unnamed_columns <= MAX_COLUMNS, "training file")
    if schema.variables:
        _check_matrix(schema, schema.variables)


def _check_matrix(schema: Schema, variables: Schema) -> None:
    """The core trusts a factor's codes, so a column that is a factor must be an unchanged variable."""
    _require(variables.variables is None and len(schema.matrix) == len(schema.names), "model matrix")
    _check_schema(variables)
    level_counts = {position: len(factor.levels) for position, factor in variables.factors.items()}
    for position, column in enumerate(schema.matrix):
        _require(column.codings and column.scale, "model matrix")
        for coding in column.codings:
            _require(0 <= coding.variable < len(variables.names), "model matrix")
            if coding.by_level is not None:
                _require(0 < len(coding.by_level) == level_counts.get(coding.variable), "model matrix")
        if factor := schema.factors.get(position):
            source = column.codings[0].variable
            _require(column == MatrixColumn((Coding(source),)), "model matrix")
            _require(0 < len(factor.levels) == level_counts.get(source), "model matrix")


def _check_tally(tally: Tally, forest: Forest, class_count: int) -> None:
    rows = tally.answers.size
    _require(_fits(tally.answers, rows), "counts of answers")
    _check_response(tally.winners, forest, rows, lowest=-1)
    if tally.truth is not None:
        _check_response(tally.truth, forest, rows, lowest=0)
    _require(
        tally.vote_counts is None or (class_count and _fits(tally.vote_counts, rows, class_count)), "votes"
    )
    _require(_fits(tally.errors, None, class_count + 1), "error curve")
    _require(_fits(tally.proximity, rows, None), "proximity")


def _check_response(response: Response, forest: Forest, rows: int, lowest: int) -> None:
    values, classes = response.values, response.classes
    _require(_fits(values, rows), "predictions")
    if forest.classes is None:
        _require(classes is None and values.dtype == np.float64, "predictions")
    else:
        _require(classes is not None and classes.equals(forest.classes), "classes")
        _require(values.dtype == np.int32, "predictions")
        _require(((values >= lowest) & (values < len(forest.classes))).all(), "predictions")


def _check_importances(importances: Importances, columns: int, class_count: int) -> None:
    drops = (importances.drops, importances.drop_errors)
    _require(
        _fits(importances.impurity, columns)
        and all(_fits(array, columns, class_count + 1) for array in drops)
        and _fits(importances.local, columns, None),
        "importances",
    )
