"""Splits that keep rows which belong together, such as the days of one region, on one side."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import flag, is_number, whole_number
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows, rows_by_code, strata_of, training_rows
from flarerf.forest.response import encode_response
from flarerf.r.stream import RRandom, as_stream


def group_folds(
    y: Any,
    groups: Any,
    k: int = 10,
    *,
    return_train: bool = False,
    task: str | None = None,
    seed: int | RRandom | None = None,
) -> list[Rows]:
    """As `create_folds`, but with each group's rows in one fold. With under `k` groups, each is a fold."""
    response, stream = encode_response(y, task), as_stream(seed)
    group = group_codes(groups, len(response))
    sizes = np.bincount(group)
    if len(sizes) < 2:
        raise InputError("all rows are in one group, which leaves none to train on")
    k = min(whole_number("k", k, lowest=2), len(sizes))

    stratum = strata_of(response, k)
    rarity = np.argsort(np.argsort(np.bincount(stratum), kind="stable"))
    rarest = np.full(len(sizes), len(rarity))
    np.minimum.at(rarest, group, rarity[stratum])
    # Each round assigns k groups of like class and size to the k folds, in a random order.
    order = np.lexsort([stream.runif(len(sizes)), -sizes, rarest])
    rounds = stream.runif(-(-len(sizes) // k) * k).reshape(-1, k).argsort(axis=1, kind="stable")
    fold_of = np.empty_like(order)
    fold_of[order] = rounds.ravel()[: len(order)]
    folds = rows_by_code(fold_of[group])
    return training_rows(folds) if flag("return_train", return_train) else folds


def time_splits(times: Any, cuts: Any = 5, *, groups: Any = None) -> list[tuple[Rows, Rows]]:
    """Training and test rows, in which all training rows come before all test rows.

    Args:
        times: A date or a number for each row, in any order.
        cuts: A list of the times at which the test periods begin; or the number of test periods, which
            then have about as many rows as the first training period.
        groups: A group that has test rows is left out of that split's training rows.
    """
    moments = _moments(times, "times")
    if is_number(cuts):
        periods = whole_number("the number of test periods", cuts, highest=max(1, len(moments) - 1))
        ordered = np.sort(moments)
        starts = np.unique(ordered[np.arange(1, periods + 1) * len(ordered) // (periods + 1)])
        starts = starts[starts > ordered[0]]
        if not len(starts):
            raise InputError("too many rows have the earliest time, so there are none to train on before it")
    else:
        starts = np.unique(_moments(np.atleast_1d(cuts), "cuts", dates=moments.dtype.kind == "M"))
    period = np.searchsorted(starts, moments, side="right")
    group = np.arange(len(moments)) if groups is None else group_codes(groups, len(moments))
    splits = []
    for number, start in enumerate(pd.Index(starts), 1):
        test = np.flatnonzero(period == number)
        train = np.flatnonzero((period < number) & ~np.isin(group, group[test]))
        if not len(test):
            raise InputError(f"there are no rows to test in the period from {start}")
        if not len(train):
            others = "" if groups is None else ", other than those of the groups that are tested"
            raise InputError(f"there are no rows to train on before {start}{others}")
        splits.append((train, test))
    return splits


def _moments(times: Any, name: str, dates: bool | None = None) -> NDArray[Any]:
    if np.ndim(times) != 1 or not len(times):
        raise InputError(f"{name} must be a list of dates or numbers")
    column = pd.Series(times).infer_objects()
    if column.hasnans:
        raise InputError(f"{name} has no value in row {np.argmax(column.isna())}")
    numbers = column.dtype.kind in "iuf"
    if dates == numbers:
        raise InputError(f"{name} must be {'dates' if dates else 'numbers'}, as the times are")
    if numbers:
        return column.to_numpy()
    try:
        return pd.to_datetime(column, format="ISO8601", utc=True).to_numpy("datetime64[us]")
    except (ValueError, TypeError):
        raise InputError(f"{name} must be numbers, dates, or text such as 2015-01-31") from None


def group_codes(groups: Any, rows: int | None = None) -> Rows:
    """Each row's group, numbered from 0 in order of first appearance."""
    if np.ndim(groups) != 1 or not len(groups) or rows not in (None, len(groups)):
        raise InputError(f"groups must have one label for each row, but has shape {np.shape(groups)}")
    codes = pd.factorize(pd.Series(groups))[0]
    if codes.min() < 0:
        raise InputError(f"groups has no label in row {codes.argmin()}")
    return codes.astype(np.int64)


def linked_groups(rows: int, labels: Iterable[pd.Series]) -> Rows:
    """Groups in which rows that share any label are together, directly or through other rows.

    Each series is one kind of label, indexed by row number. A row may have several of a kind, or none.
    """
    group = np.arange(rows)
    for kind in labels:
        kind = kind.dropna()
        member, codes = group[kind.index], pd.factorize(kind)[0]
        first = member[np.unique(codes, return_index=True)[1]][codes]
        parent = list(range(rows))  # This is a union-find forest over the rows.

        def find(at: int, parent: list[int] = parent) -> int:
            while parent[at] != at:
                parent[at] = at = parent[parent[at]]
            return at

        for link in pd.unique((member * rows + first)[member != first]).tolist():
            one, other = map(find, divmod(link, rows))
            parent[max(one, other)] = min(one, other)
        for at in range(rows):  # One pass finds every root, as a parent is never later than its children.
            parent[at] = parent[parent[at]]
        group = np.array(parent)[group]
    return group_codes(group)
