"""Held-out answers, and their scores on any choice of rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.evaluation.probabilities import Floats, ranked_areas, ranks_of, skill
from flarerf.evaluation.scores import class_scores, count_confusions

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "mean_tss": "Mean TSS",
    "mean_hss": "Mean HSS",
    "brier_skill": "Brier skill",
    "roc_area": "ROC area",
    "rmse": "Root mean squared error",
    "mae": "Mean absolute error",
    "r2": "R²",
    "recall": "Recall",
    "precision": "Precision",
    "tss": "TSS",
    "hss": "HSS",
}
ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Answers:
    observed: NDArray[Any]  # class codes, or numbers
    predicted: NDArray[Any]
    shares: Floats  # rows by classes, of which regression has none
    climatology: Floats  # likewise: the classes' shares of the rows that each row's forest was trained on

    def confusion(self, rows: Any = ALL) -> NDArray[np.int64]:
        return count_confusions(self.observed[rows], self.predicted[rows], self.shares.shape[1])

    def scores(self, rows: Any = ALL) -> tuple[dict[str, float], dict[str, Floats]]:
        """The overall scores, and those of each class against the rest."""
        if not self.shares.shape[1]:
            observed = self.observed[rows]
            errors, variance = self.predicted[rows] - observed, observed.var()
            mse = np.mean(errors**2)
            r2 = 1 - mse / variance if np.ptp(observed) and variance else np.nan
            return {"rmse": np.sqrt(mse), "mae": np.abs(errors).mean(), "r2": r2}, {}
        confusion = self.confusion(rows)
        error, reference = np.einsum("rkc->kc", self._squared_errors[rows])
        by_class = class_scores(confusion) | {
            "brier_skill": skill(error, reference),
            "roc_area": ranked_areas(self.events[rows], self._ranks[rows]),
        }
        overall = {
            "accuracy": confusion.trace() / confusion.sum(),
            "balanced_accuracy": _mean(by_class["recall"]),
            "mean_tss": _mean(by_class["tss"]),
            "mean_hss": _mean(by_class["hss"]),
            "brier_skill": float(skill(error.sum(), reference.sum())),
            "roc_area": _mean(by_class["roc_area"]),
        }
        return overall, by_class

    @cached_property
    def events(self) -> NDArray[np.bool_]:
        return self.observed[:, None] == np.arange(self.shares.shape[1])

    @cached_property
    def _squared_errors(self) -> Floats:
        return (np.stack([self.shares, self.climatology], axis=1) - self.events[:, None]) ** 2

    @cached_property
    def _ranks(self) -> NDArray[np.intp]:
        return ranks_of(self.shares)


def _mean(by_class: Floats) -> float:
    """Over the classes that have the score."""
    defined = by_class[~np.isnan(by_class)]
    return defined.sum() / len(defined) if len(defined) else np.nan
