"""R's `max.col`, which some of randomForest's tools settle ties with."""

import numpy as np
from numpy.typing import NDArray

from flarerf.r.stream import RRandom

_RELATIVE_TOLERANCE = 1e-5


def max_col(scores: NDArray[np.float64], stream: RRandom) -> NDArray[np.int32]:
    """Each row's best column. The nth score that nearly ties with the best so far wins with chance 1/n."""
    columns = np.ascontiguousarray(scores.T, np.float64)
    tolerance = _RELATIVE_TOLERANCE * np.abs(columns).max(axis=0)
    best, rivals = columns[0], np.ones(len(scores))
    takes, odds = np.zeros(columns.shape, bool), np.zeros(columns.shape)
    takes[0] = True
    for at in range(1, len(columns)):
        takes[at] = record = columns[at] > best + tolerance
        tie = ~record & (columns[at] >= best - tolerance)
        best, rivals = np.where(record, columns[at], best), np.where(record, 1, rivals + tie)
        odds[at] = rivals * tie
    ties = odds.T > 0  # the draws go row by row
    takes.T[ties] = odds.T[ties] * stream.runif(int(ties.sum())) < 1
    return (len(columns) - 1 - takes[::-1].argmax(axis=0)).astype(np.int32)
