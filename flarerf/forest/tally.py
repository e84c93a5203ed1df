"""How a forest did on its out-of-bag rows, or on a test set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.forest.response import Response
from flarerf.r.arithmetic import r_variance


@dataclass(frozen=True, eq=False)
class Tally:
    """As in R, what does not apply to the task, or needs an unknown `y`, is None."""

    winners: Response  # code -1 or NaN for a row that no tree answered
    truth: Response | None
    answers: NDArray[np.int32]  # per row, how many trees answered
    vote_counts: NDArray[np.float64] | None  # rows by classes
    errors: NDArray[np.float64] | None  # after each tree: overall and then by class, or the mean square
    variance: float | None  # what rsq is measured against
    name: str = "OOB"
    norm_votes: bool = True
    proximity: NDArray[np.float64] | None = None
    saved_rsq: NDArray[np.float64] | None = None  # from R's file, which lacks the exact variance

    @property
    def predicted(self) -> pd.Categorical | NDArray[np.float64]:
        return self.winners.decoded()

    @property
    def votes(self) -> pd.DataFrame | None:
        """Each class's share of a row's votes, or their count with `norm_votes=False`."""
        if self.vote_counts is None or self.winners.classes is None:
            return None
        with np.errstate(invalid="ignore"):
            votes = self.vote_counts / self.answers[:, None] if self.norm_votes else self.vote_counts
        return pd.DataFrame(votes, columns=self.winners.classes.copy(), copy=True)

    @property
    def err_rate(self) -> pd.DataFrame | None:
        """The error after each tree: overall, then by class."""
        if self.errors is None or self.winners.classes is None:
            return None
        return pd.DataFrame(self.errors, columns=[self.name, *self.winners.classes], copy=True)

    @property
    def confusion(self) -> pd.DataFrame | None:
        """True classes down and predicted ones across, then R's `class.error` column."""
        classes = self.winners.classes
        if self.truth is None or classes is None:
            return None
        answered = self.winners.values >= 0
        pairs = self.truth.values[answered] * len(classes) + self.winners.values[answered]
        counts = np.bincount(pairs, minlength=len(classes) ** 2).reshape(len(classes), -1)
        table = pd.DataFrame(counts, index=classes.copy(), columns=classes.astype(object), copy=False)
        with np.errstate(invalid="ignore"):
            table.insert(
                len(classes), "class.error", 1 - counts.diagonal() / counts.sum(axis=1), allow_duplicates=True
            )
        return table

    @property
    def mse(self) -> NDArray[np.float64] | None:
        """The mean squared error after each tree."""
        return self.errors[:, 0].copy() if self.errors is not None and self.winners.classes is None else None

    @property
    def rsq(self) -> NDArray[np.float64] | None:
        """R's pseudo R-squared after each tree."""
        if self.mse is None or self.variance is None:
            return None if self.mse is None or self.saved_rsq is None else self.saved_rsq.copy()
        with np.errstate(divide="ignore", invalid="ignore"):
            return 1 - self.mse / self.variance


def rsq_variance(centred: NDArray[Any], training_rows: int) -> float:
    """R scales by the number of training rows even for a test set."""
    return r_variance(centred) * (training_rows - 1) / training_rows if len(centred) > 1 else np.nan


def empty_tally(classes: pd.Index | None) -> Tally:
    """For a forest that has no out-of-bag results."""
    if classes is None:
        return Tally(Response(np.zeros(0), None), None, np.zeros(0, np.int32), None, None, None)
    nothing = np.zeros(0, np.int32)
    return Tally(Response(nothing, classes), None, nothing, np.zeros((0, len(classes))), None, None)
