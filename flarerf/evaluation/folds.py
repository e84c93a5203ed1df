"""Stratified folds, drawn as caret's `createFolds` draws them."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf._util.checks import flag, whole_number
from flarerf.forest.response import Response, encode_response
from flarerf.r.collation import r_sorted
from flarerf.r.stream import RRandom, as_stream

Rows = NDArray[np.int64]


def create_folds(
    y: Any,
    k: int = 10,
    *,
    return_train: bool = False,
    task: str | None = None,
    collation: str = "en",
    seed: int | RRandom | None = None,
) -> list[Rows]:
    """Each fold's test rows, or with `return_train` its training rows, balanced by class or by quantile.

    As in caret, empty folds are left out, and with `k` at or above the number of rows each row is a fold.
    caret visits the classes in the sorted order of their labels: `collation` is "en" for R in an English
    locale, or "C".
    """
    response, stream = encode_response(y, task), as_stream(seed)
    rows, k = len(response), whole_number("k", k)
    fold_of = np.arange(rows)
    if k < rows:
        for members in rows_by_code(strata_of(response, k, collation)):
            rounds, rest = divmod(len(members), k)
            numbers = np.append(np.tile(np.arange(k), rounds), stream.sample(k, rest))
            fold_of[members] = numbers[stream.sample(len(numbers))] if rounds else numbers
    folds = rows_by_code(fold_of)
    if len(folds) < k < rows:
        warnings.warn(f"only {len(folds)} of the {k} folds got rows, as the classes are small", stacklevel=2)
    return training_rows(folds) if flag("return_train", return_train) else folds


def create_multi_folds(
    y: Any,
    k: int = 10,
    times: int = 5,
    *,
    task: str | None = None,
    collation: str = "en",
    seed: int | RRandom | None = None,
) -> list[Rows]:
    """The *training* rows of each fold of `times` partitions, as caret's `createMultiFolds` gives them."""
    response, stream = encode_response(y, task), as_stream(seed)
    repeats = range(whole_number("times", times))
    return [
        train
        for _ in repeats
        for train in create_folds(response, k, return_train=True, collation=collation, seed=stream)
    ]


def training_rows(folds: list[Rows]) -> list[Rows]:
    """For each of the folds, the rows of all the others."""
    every = np.arange(sum(map(len, folds)))
    return [np.delete(every, fold) for fold in folds]


def rows_by_code(codes: NDArray[Any]) -> list[Rows]:
    """The rows of each code that occurs, in the order of the codes."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def strata_of(y: Response, k: int, collation: str = "C") -> NDArray[Any]:
    """Each row's stratum, numbered as caret visits them: in the sorted order of their labels as text."""
    if y.classes is None:
        breaks = quantile_breaks(y.values, min(max(len(y) // k, 2), 5))
        codes, labels = np.searchsorted(breaks[1:-1], y.values), _interval_labels(breaks)
    else:
        codes, labels = y.values, [f"{c:.15g}" if isinstance(c, float) else str(c) for c in y.classes]
    ranks = {label: rank for rank, label in enumerate(r_sorted(labels, collation))}
    return np.array([ranks[label] for label in labels])[codes]


def quantile_breaks(values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """R's distinct type 7 quantiles. Those of numpy are rounded differently."""
    shares = np.append(np.arange(count - 1) * (1 / (count - 1)), 1)
    places = 1 + (len(values) - 1) * shares
    ordered, weight = np.sort(values), places - np.floor(places)
    below, above = ordered[np.floor(places).astype(int) - 1], ordered[np.ceil(places).astype(int) - 1]
    return np.unique(np.where(below == above, below, (1 - weight) * below + weight * above))


def _interval_labels(breaks: NDArray[np.float64]) -> list[str]:
    """Text that sorts as the labels of R's `cut(include.lowest=TRUE)` do."""
    for digits in range(3, 13):
        ends = [f"{value:z.{digits}g}" for value in breaks]
        if len(set(ends)) == len(ends) > 1:
            return [f"{'(' if at else '['}{ends[at]},{ends[at + 1]}]" for at in range(len(ends) - 1)]
    return [f"Range_{at}" for at in range(len(breaks))]
