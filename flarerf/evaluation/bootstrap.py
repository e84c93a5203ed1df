"""Intervals from a bootstrap that draws whole groups, as a region's rows are not independent."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flarerf._util.checks import is_number, whole_number
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows
from flarerf.evaluation.groups import group_codes
from flarerf.r.stream import RRandom, as_stream

MAX_RESAMPLES = 1_000_000


def bootstrap_interval(
    score: Callable[[Rows], ArrayLike],
    groups: Any,
    *,
    level: float = 0.95,
    resamples: int = 1000,
    seed: int | RRandom | None = None,
) -> NDArray[np.float64]:
    """The lower and upper percentiles of `score(rows)`, over the rows of groups drawn with replacement.

    `score` may give a number or an array. Resamples in which it is NaN, for want of a class, do not count.
    """
    if not (is_number(level) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, not {level!r}")
    group, stream = group_codes(groups), as_stream(seed)
    count, rows = int(group.max()) + 1, np.arange(len(group))
    scores = []
    for _ in range(whole_number("resamples", resamples, highest=MAX_RESAMPLES)):
        draws = np.bincount(stream.sample(count, count, replace=True), minlength=count)
        scores.append(np.asarray(score(rows.repeat(draws[group])), np.float64))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a score that is always NaN
        return np.nanquantile(scores, [(1 - level) / 2, (1 + level) / 2], axis=0)
