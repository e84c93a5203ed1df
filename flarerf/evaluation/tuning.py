"""e1071's `tune`: a grid search by cross-validation."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import flag, whole_number
from flarerf.errors import InputError
from flarerf.evaluation.folds import training_rows
from flarerf.evaluation.groups import group_folds
from flarerf.evaluation.holdout import encode_table, fit_rows, predict_rows, refuse_options
from flarerf.forest.model import Forest
from flarerf.forest.response import Response
from flarerf.r.arithmetic import r_mean, r_sum, r_variance
from flarerf.r.stream import RRandom, as_stream

# A list is one value of these options, so searching them takes `ranges`.
_LIST_VALUED = ("weights", "strata", "classwt", "cutoff")


@dataclass(frozen=True, eq=False)
class Tuning:
    """What `tune` returns."""

    best_parameters: dict[str, Any]
    best_performance: float
    performances: pd.DataFrame  # the searched options, the mean `error` and its SD over folds, `dispersion`
    best_model: Forest | None


def tune(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    ranges: Mapping[str, Any] | None = None,
    cross: int = 10,
    groups: Any = None,
    best_model: bool = True,
    task: str | None = None,
    seed: int | RRandom | None = None,
    **options: Any,
) -> Tuning:
    """Cross-validate each combination of the options given as lists, and fit the best on all rows.

    Args:
        x: A table, or a formula for the table `data`.
        ranges: Options and the values to try, as in R. Needed for options whose values are lists themselves.
        cross: The number of folds, which all combinations share.
        groups: A label per row, such as its region. The folds are then `group_folds`, which R lacks.
        best_model: Whether to make that last fit.
        options: For `random_forest`. Lists are searched, the first option varying fastest.
    """
    table, response = encode_table(x, y, task, data=data, na_action=options.get("na_action", "fail"))
    grid, fixed = _split_options(ranges or {}, options)
    refuse_options(grid | fixed, "xtest", "ytest", "keep_forest", "seed", "task", "subset")
    cross = whole_number("cross", cross, lowest=2, highest=max(2, len(table)))
    stream, refit = as_stream(seed), flag("best_model", best_model)
    if groups is None:
        folds = _draw_folds(len(table), cross, stream)
    else:
        tests = group_folds(response, groups, cross, seed=stream)
        folds = list(zip(training_rows(tests), tests, strict=True))
    settings = [
        dict(zip(grid, values[::-1], strict=True)) for values in itertools.product(*reversed(grid.values()))
    ]

    def fold_error(setting: dict[str, Any], train: NDArray[Any], test: NDArray[Any]) -> float:
        predicted = predict_rows(table, response, train, test, seed=stream, **setting, **fixed)
        return _error(response.take_rows(test), predicted)

    errors = [[fold_error(setting, *fold) for fold in folds] for setting in settings]
    means = [r_mean(values) for values in errors]
    spreads = [math.sqrt(r_variance(values)) for values in errors]
    best = settings[int(np.argmin(means))]
    model = fit_rows(table, response, slice(None), seed=stream, **best, **fixed) if refit else None
    return Tuning(best, min(means), pd.DataFrame(settings).assign(error=means, dispersion=spreads), model)


def _split_options(
    ranges: Mapping[str, Any], options: dict[str, Any]
) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The options to search, and those that every forest gets."""
    grid = {name: list(values) if _is_list(values) else [values] for name, values in ranges.items()}
    fixed = {}
    for name, value in options.items():
        if name in grid:
            raise InputError(f"{name} is given both in ranges and by itself")
        if name == "sampsize" and _is_list(value):
            raise InputError(
                "a list for sampsize could be sizes to try or one size per class: "
                'write ranges={"sampsize": [...]} for the first, or a mapping by class for the second'
            )
        if _is_list(value) and name not in _LIST_VALUED:
            grid[name] = list(value)
        else:
            fixed[name] = value
    if empty := [name for name, values in grid.items() if not values]:
        raise InputError(f"there are no values to try for {empty[0]}")
    return grid, fixed


def _is_list(value: Any) -> bool:
    return pd.api.types.is_list_like(value) and not isinstance(value, Mapping)


def _draw_folds(rows: int, cross: int, stream: RRandom) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """Training rows stay in their shuffled order, which the forests' draws depend on."""
    shuffled = stream.sample(rows)
    bins = np.searchsorted(1 + np.arange(1, cross) * ((rows - 1) / cross), np.arange(1, rows + 1))
    return [(shuffled[bins != at], np.sort(shuffled[bins == at])) for at in range(cross)]


def _error(y: Response, predicted: NDArray[Any]) -> float:
    if y.classes is None:
        return r_sum((predicted - y.values) ** 2) / len(y)
    return 1 - np.count_nonzero(predicted == y.values) / len(y)
