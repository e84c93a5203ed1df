"""R's `max.col`, which some of randomForest's tools settle ties with."""

import numpy as np
from numpy.typing import NDArray

from flarerf.r.stream import RRandom

_RELATIVE_TOLERANCE = 1e-5


def max_col(scores: NDArray[np.float64], stream: RRandom) -> NDArray[np.int32]:
    """Each row's best column. The nth score that nearly ties with the best so far wins with chance 1/n."""
    columns = np.ascontiguousarray(scores.T, np.float64)
    tolerance = _RELATIVE_TOLERANCE * np.abs(columns).max(axis=0)
    best, tie_count = columns[0], np.ones(len(scores))
    # For each score: whether it replaces the best so far, and how many are tied if it needs a draw.
    replaces, tied_among = np.zeros(columns.shape, bool), np.zeros(columns.shape)
    replaces[0] = True
    for at in range(1, len(columns)):
        replaces[at] = higher = columns[at] > best + tolerance
        tie = ~higher & (columns[at] >= best - tolerance)
        best, tie_count = np.where(higher, columns[at], best), np.where(higher, 1, tie_count + tie)
        tied_among[at] = tie_count * tie
    ties = tied_among.T > 0  # The transpose puts the draws in R's order, row by row.
    replaces.T[ties] = tied_among.T[ties] * stream.runif(int(ties.sum())) < 1
    return (len(columns) - 1 - replaces[::-1].argmax(axis=0)).astype(np.int32)
