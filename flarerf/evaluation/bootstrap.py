"""Intervals from a bootstrap that draws whole groups, as the rows of one group are not independent."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flarerf._util.checks import is_number, whole_number
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows
from flarerf.evaluation.groups import group_codes
from flarerf.evaluation.probabilities import Floats
from flarerf.r.stream import RRandom, as_stream

MAX_RESAMPLES = 1_000_000
# Pooling into n blocks moves an interval's width by about 1 / sqrt(2 n), which is 1.6% here: less than the
# noise of 1,000 resamples.
MOST_BLOCKS = 2000
_RESAMPLES_AT_ONCE = 250


def bootstrap_interval(
    score: Callable[[Rows], ArrayLike],
    groups: Any,
    *,
    level: float = 0.95,
    resamples: int = 1000,
    seed: int | RRandom | None = None,
) -> Floats:
    """The lower and upper percentiles of `score(rows)`, over the rows of groups drawn with replacement.

    `score` may give a number or an array. Resamples in which it is NaN, for want of a class, do not count.
    """
    tails, group, stream = _tails(level), group_codes(groups), as_stream(seed)
    count, rows = int(group.max()) + 1, np.arange(len(group))
    scores = [
        np.asarray(score(rows.repeat(_times_drawn(count, stream)[group])), np.float64)
        for _ in range(whole_number("resamples", resamples, highest=MAX_RESAMPLES))
    ]
    return _percentiles(scores, tails)


class SumBootstrap:
    """The same bootstrap for scores that follow from sums over rows. Its cost does not grow with the rows.

    Sum each quantity once with `sums` or `counts`, and hand the results to `interval`. Each group is one
    block of rows, and the draws are `bootstrap_interval`'s. Beyond `MOST_BLOCKS`, groups are pooled into
    blocks at random, which leaves the blocks as independent of each other as the groups were.
    """

    def __init__(self, groups: Any, *, seed: int | RRandom | None = None) -> None:
        group, self._stream = group_codes(groups), as_stream(seed)
        count = int(group.max()) + 1
        self._blocks = min(count, MOST_BLOCKS)
        self._block_of_row = (
            group if count <= MOST_BLOCKS else self._stream.sample(count)[group] % MOST_BLOCKS
        )

    def sums(self, values: ArrayLike) -> Floats:
        """Each block's sum of `values`, whose first axis is the rows."""
        values = np.asarray(values)
        columns = values.reshape(len(values), -1).T
        sums = [np.bincount(self._block_of_row, column, self._blocks) for column in columns]
        return np.array(sums, np.float64).T.reshape(self._blocks, *values.shape[1:])

    def counts(self, codes: NDArray[Any], n_codes: int, weights: NDArray[Any] | None = None) -> Floats:
        """Each block's count of each code, such as a class's number, or its sum of the rows' `weights`."""
        cells = self._block_of_row.astype(np.intp) * n_codes + codes
        return np.bincount(cells, weights, self._blocks * n_codes).reshape(-1, n_codes).astype(np.float64)

    def interval(
        self, score: Callable[..., ArrayLike], *sums: Floats, level: float = 0.95, resamples: int = 1000
    ) -> Floats:
        """The lower and upper percentiles of `score(*totals)`, leaving out resamples in which it is NaN.

        `score` gets many resamples at once: each total is shaped as its `sums`, with resamples in place of
        blocks along the first axis. It returns an array with the same first axis.
        """
        tails, scores = _tails(level), []
        resamples = whole_number("resamples", resamples, highest=MAX_RESAMPLES)
        for done in range(0, resamples, _RESAMPLES_AT_ONCE):
            batch = range(min(_RESAMPLES_AT_ONCE, resamples - done))
            weights = np.array([_times_drawn(self._blocks, self._stream) for _ in batch], np.float64)
            with np.errstate(invalid="ignore", divide="ignore"):
                scores.append(score(*(np.tensordot(weights, blocks, axes=1) for blocks in sums)))
        return _percentiles(np.concatenate(scores), tails)


def _times_drawn(count: int, stream: RRandom) -> NDArray[np.intp]:
    return np.bincount(stream.sample(count, count, replace=True), minlength=count)


def _tails(level: float) -> list[float]:
    if not (is_number(level) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, not {level!r}")
    return [(1 - level) / 2, (1 + level) / 2]


def _percentiles(scores: Any, tails: list[float]) -> Floats:
    # NumPy warns of a score that is NaN in every resample, for which NaN is the right answer.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanquantile(scores, tails, axis=0)
