"""Fitting on some rows of a table and predicting others, which every kind of cross-validation shares."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows
from flarerf.forest.fit import random_forest
from flarerf.forest.model import Forest
from flarerf.forest.per_class import per_label, require_plain_order
from flarerf.forest.predictors import Predictors, as_predictors
from flarerf.forest.response import Response, encode_response
from flarerf.forest.training_data import require_one_per_row, training_data

Splits = list[tuple[Rows, Rows]]  # the training and the test rows of each fold


def encode_table(
    x: Any, y: Any, task: str | None = None, *, data: Any = None, na_action: str = "fail"
) -> tuple[Predictors, Response]:
    """Check and encode once, so that all folds share their factor levels and classes."""
    if na_action == "omit":
        raise InputError('na_action="omit" cannot be given here: drop those rows first, or use "roughfix"')
    if isinstance(x, str) or data is not None:
        used = training_data(x, y, data=data, subset=None, na_action="fail", task=task)
        x, y = used.x, used.y
    # Each fold fills missing values from its own training rows.
    table, response = as_predictors(x, allow_missing=na_action == "roughfix"), encode_response(y, task)
    require_one_per_row("y", response, "x", len(table))
    return table, response


def refuse_options(options: Mapping[str, Any], *names: str) -> None:
    """Refuse the options of `random_forest` that the caller must set itself."""
    for name in names:
        if name in options:
            raise InputError(f"{name} cannot be given here: cross-validation sets it for each fold")


def fit_rows(x: Predictors, y: Response, rows: Any, **options: Any) -> Forest | None:
    """A forest on `rows`, with the options that go by row or by class cut to match.

    None if these rows hold just one of several classes, which is then the only possible answer.
    """
    part = y.take_rows(rows).without_empty_classes()
    if part.classes is not None and len(part.classes) == 1 and np.ptp(y.values):
        return None
    strata, part_strata = y, part
    if options.get("strata") is not None:
        strata = encode_response(options["strata"], "classification", "strata")
        require_one_per_row("strata", strata, "x", len(y))
        options["strata"] = part_strata = strata.take_rows(rows).without_empty_classes()
    if options.get("weights") is not None:
        if np.shape(options["weights"]) != (len(y),):
            raise InputError(f"weights must have {len(y)} values, one per row")
        options["weights"] = np.asarray(options["weights"])[rows]
    for name, whole, kept in [("classwt", y, part), ("cutoff", y, part), ("sampsize", strata, part_strata)]:
        if name in options:
            require_plain_order(name, options[name], whole)
            options[name] = _for_kept_labels(name, options[name], whole.classes, kept.classes)
    return random_forest(x.take_rows(rows), part, **options)


def predict_rows(x: Predictors, y: Response, train: Any, test: Any, **options: Any) -> NDArray[Any]:
    """Fit on `train` and give R's `predict()` for `test`, as numbers or as codes of `y`'s classes."""
    forest = fit_rows(x, y, train, _predictions_only=True, **options)
    if forest is None:
        return np.full(len(test), y.values[train][0])
    return coded_like(y, forest.predict(x.take_rows(test), threads=options.get("threads")))


def cross_predict(x: Predictors, y: Response, folds: Splits, **options: Any) -> NDArray[Any]:
    """`predict_rows` for each fold, gathered. `sampsize` may be a function of the training rows."""
    sampsize = options.pop("sampsize", None)
    predictions = (
        predict_rows(
            x, y, train, test, sampsize=sampsize(train) if callable(sampsize) else sampsize, **options
        )
        for train, test in folds
    )
    return gather(y, folds, predictions)


def gather(y: Response, folds: Splits, predictions: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Each fold's predictions in the table's order. Untested rows get -1, or NaN in regression."""
    gathered = np.full(len(y), np.nan if y.classes is None else -1)
    for (_, test), predicted in zip(folds, predictions, strict=True):
        gathered[test] = predicted
    return gathered


def coded_like(y: Response, predicted: Any) -> NDArray[Any]:
    """A forest's predictions in the codes of `y`, of whose classes the forest may have seen only some."""
    if y.classes is None:
        return predicted
    if len(predicted.categories) == len(y.classes):
        return predicted.codes
    return y.classes.get_indexer(predicted.categories)[predicted.codes]


def _for_kept_labels(name: str, value: Any, labels: Any, kept: Any) -> Any:
    if kept is labels or not (isinstance(value, Mapping) or np.size(value) > 1):
        return value
    # A mapping is passed on, because a list is refused where R could order the labels in two ways.
    by_label = dict(zip(labels, per_label(name, value, labels), strict=True))
    return {label: by_label[label] for label in kept}
