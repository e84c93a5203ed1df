"""randomForest's `rfcv`: the cross-validation error as the least important columns are removed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import flag, is_number, one_of, whole_number
from flarerf.errors import InputError
from flarerf.evaluation.folds import rows_by_code
from flarerf.evaluation.groups import group_folds
from flarerf.evaluation.holdout import coded_like, encode_table, fit_rows, refuse_options
from flarerf.forest.model import Forest
from flarerf.forest.response import Response
from flarerf.r.arithmetic import r_mean
from flarerf.r.stream import RRandom, as_stream

_LARGEST_STEP = 0.9999
_REGRESSION_STRATA = 5


@dataclass(frozen=True, eq=False)
class Selection:
    """What `rfcv` returns. `error_cv`, `predicted` and `columns` are keyed by the column count."""

    n_var: list[int]
    error_cv: pd.Series  # the error rate, or the mean squared error
    predicted: pd.DataFrame
    columns: dict[int, list[list[Any]]]  # the names that each fold kept, best first
    fold: NDArray[np.int64]  # each row's fold


def rfcv(
    x: Any,
    y: Any,
    *,
    cv_fold: int = 5,
    groups: Any = None,
    scale: str = "log",
    step: float = 0.5,
    mtry: Callable[[int], float] = math.isqrt,
    recursive: bool = False,
    task: str | None = None,
    seed: int | RRandom | None = None,
    **options: Any,
) -> Selection:
    """In each fold, rank the columns by permutation importance and test forests on fewer and fewer of them.

    Args:
        cv_fold: The number of folds.
        groups: A label per row, such as its region. The folds are then `group_folds`, which R lacks.
        scale: "log" keeps the share `step` of the columns each time; "step" adds the negative `step`.
        mtry: A function from a number of columns to the `mtry` for it.
        recursive: Rank the columns again at every step. R's own option keeps the wrong ones.
        options: For `random_forest`. With `version="4.6-12"`, the columns are ranked as in that release too.
    """
    table, response = encode_table(x, y, task, na_action=options.get("na_action", "fail"))
    refuse_options(options, "xtest", "ytest", "importance", "keep_forest", "subset")
    if not callable(mtry):
        raise InputError(f"mtry must be a function of the number of columns, such as lambda p: {mtry!r}")
    names, stream, recursive = table.schema.names, as_stream(seed), flag("recursive", recursive)
    counts = _column_counts(len(names), scale, step)
    cv_fold = whole_number("cv_fold", cv_fold, lowest=2, highest=max(2, len(table)))
    if groups is None:
        fold_of = _draw_folds(response, cv_fold, stream)
    else:
        folds = group_folds(response, groups, cv_fold, seed=stream)
        fold_of, cv_fold = np.empty(len(table), np.int64), len(folds)
        for fold, rows in enumerate(folds):
            fold_of[rows] = fold

    predictions = {count: np.empty_like(response.values) for count in counts}
    columns: dict[int, list[list[Any]]] = {count: [] for count in counts}
    for fold in range(cv_fold):
        test, ranked = fold_of == fold, np.arange(len(names))
        for count in counts:
            ranked, ranks = ranked[:count], recursive or count == len(names)
            part = table.take_columns(ranked)
            forest = fit_rows(
                part,
                response,
                ~test,
                xtest=part.take_rows(test) if test.any() else None,
                mtry=mtry(count),
                importance=ranks,
                keep_forest=False,
                _predictions_only=True,
                seed=stream,
                **options,
            )
            if forest is None:
                predictions[count][test] = response.values[~test][0]
            elif forest.test:
                predictions[count][test] = coded_like(response, forest.test.predicted)
            if forest and ranks:
                ranked = ranked[_ranking(forest)]
            columns[count].append(names[ranked].tolist())

    index = pd.Index(counts, name="n_var")
    errors = pd.Series([_error(response, predictions[count]) for count in counts], index, name="error")
    predicted = pd.DataFrame(
        {count: Response(predictions[count], response.classes).decoded() for count in counts}
    )
    if isinstance(x, pd.DataFrame):
        predicted.index = x.index
    return Selection(counts, errors, predicted, columns, fold_of)


def _ranking(forest: Forest) -> NDArray[np.intp]:
    """The columns from most to least important."""
    # Release 4.6-12 takes the first unscaled measure, which in classification is the first class's alone.
    old = forest.options.version == "4.6-12"
    importance = forest.importance(scale=False) if old else forest.importance(type=1)
    return np.argsort(-importance.to_numpy()[:, 0], kind="stable")


def _column_counts(columns: int, scale: str, step: float) -> list[int]:
    if one_of("scale", scale, ["log", "step"]) == "step":
        if not (is_number(step) and -math.inf < step < 0 and step == int(step)):
            raise InputError(f'with scale="step", step must be a negative whole number, not {step!r}')
        return list(range(columns, 0, int(step)))
    if not (is_number(step) and 0 < step <= _LARGEST_STEP):
        raise InputError(f'with scale="log", step must be above 0 and at most {_LARGEST_STEP}, not {step!r}')
    exact = {2.0: math.log2, 10.0: math.log10}.get(1 / step)
    steps = exact(columns) if exact else math.log(columns) / math.log(1 / step)
    return list(dict.fromkeys([columns, *(round(columns * step**at) for at in range(int(steps))), 1]))


def _draw_folds(y: Response, folds: int, stream: RRandom) -> NDArray[np.int64]:
    strata = y.values
    if y.classes is None:
        strata = np.argsort(np.argsort(y.values, kind="stable")) % _REGRESSION_STRATA
    fold_of = np.empty(len(y), np.int64)
    for members in rows_by_code(strata):
        fold_of[members] = stream.sample(len(members)) % folds
    if not fold_of.any():
        raise InputError("y has too few rows for rfcv: one fold gets them all, and leaves none to train on")
    return fold_of


def _error(y: Response, predictions: NDArray[Any]) -> float:
    return r_mean((y.values - predictions) ** 2 if y.classes is None else y.values != predictions)
