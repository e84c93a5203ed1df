"""Held-out answers and their scores. Every score follows from sums over rows, so a bootstrap is quick."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.evaluation.bootstrap import SumBootstrap
from flarerf.evaluation.probabilities import Floats, roc_placements, skill
from flarerf.evaluation.scores import count_confusions, scores_from_counts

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
    "false_alarm_ratio": "False-alarm ratio",
    "tss": "TSS",
    "hss": "HSS",
}
Scores = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Answers:
    observed: NDArray[Any]  # These are class codes, or numbers.
    predicted: NDArray[Any]
    shares: Floats  # Rows by classes, of which regression has none.
    fold: NDArray[np.intp]  # Each row's line of `climatology`.
    climatology: Floats  # Folds by classes: each class's share of the training rows.
    blocks: SumBootstrap

    def confusion(self) -> NDArray[np.int64]:
        return count_confusions(self.observed, self.predicted, self.shares.shape[1])

    @cached_property
    def sums(self) -> Floats:
        """For each block of rows, the sums that `scores` needs."""
        sums, classes = self._answer_sums(self.predicted), range(self.shares.shape[1])
        return (
            np.hstack([sums, np.stack([*map(self._probability_sums, classes)], axis=2)]) if classes else sums
        )

    def _answer_sums(self, predicted: NDArray[Any]) -> Floats:
        if classes := self.shares.shape[1]:
            counted = [(self.observed, self.observed == predicted), (self.observed, None), (predicted, None)]
            return np.stack(
                [self.blocks.counts(codes, classes, weights) for codes, weights in counted], axis=1
            )
        errors, centred = predicted - self.observed, self.observed - self.observed.mean()
        return self.blocks.sums(
            np.transpose([np.ones(len(errors)), errors**2, abs(errors), centred, centred**2])
        )

    def _probability_sums(self, code: int) -> Floats:
        events, shares = self.observed == code, np.ascontiguousarray(self.shares[:, code])
        placements, reference = roc_placements(events, shares), self.climatology[self.fold, code]
        terms = [(shares - events) ** 2, (reference - events) ** 2, placements * events, placements * ~events]
        return self.blocks.sums(np.array(terms).T)

    def scores(self, totals: Floats | None = None) -> tuple[Scores, Scores]:
        """The overall scores, and each class's against the rest: of all rows, or of resamples' `totals`."""
        whole = self.sums.sum(axis=0)
        totals = whole if totals is None else totals
        with np.errstate(invalid="ignore", divide="ignore"):
            return _class_scores(totals, whole) if self.shares.shape[1] else (_regression_scores(totals), {})

    def baseline_scores(self, answer_of_fold: NDArray[Any]) -> dict[str, Any]:
        """The overall scores of one answer for all the rows of a fold, which ranks none above another."""
        totals = self._answer_sums(answer_of_fold[self.fold]).sum(axis=0)
        if not self.shares.shape[1]:
            return self.scores(totals)[0]
        overall = self.scores(np.vstack([totals, self.sums[:, 3:].sum(axis=0)]))[0]
        return overall | {"brier_skill": 0, "roc_area": 0.5}


def _regression_scores(totals: Floats) -> Scores:
    rows, squared, absolute, centred, centred_squared = np.moveaxis(totals, -1, 0)
    spread = centred_squared - centred**2 / rows
    # Of equal values, rounding leaves a tiny spread in place of none.
    r2 = skill(squared, np.where(spread > 1e-9 * centred_squared, spread, 0))
    return {"rmse": np.sqrt(squared / rows), "mae": absolute / rows, "r2": r2}


def _class_scores(totals: Floats, whole: Floats) -> tuple[Scores, Scores]:
    hits, observed, predicted, error, reference, of_events, of_others = np.moveaxis(totals, -2, 0)
    rows = observed.sum(axis=-1, keepdims=True)
    # `roc_placements` explains this form of a resample's area. For the whole sample it is exact.
    area = of_events / observed + of_others / (rows - observed) - whole[5] / whole[1]
    by_class = scores_from_counts(hits, observed, predicted) | {
        "brier_skill": skill(error, reference),
        "roc_area": area.clip(0, 1),
    }
    overall = {
        "accuracy": hits.sum(axis=-1) / rows[..., 0],
        "balanced_accuracy": _mean(by_class["recall"]),
        "mean_tss": _mean(by_class["tss"]),
        "mean_hss": _mean(by_class["hss"]),
        "brier_skill": skill(error.sum(axis=-1), reference.sum(axis=-1)),
        "roc_area": _mean(by_class["roc_area"]),
    }
    return overall, by_class


def _mean(by_class: Floats) -> Floats:
    """The mean over the classes that have the score."""
    return np.nansum(by_class, axis=-1) / (~np.isnan(by_class)).sum(axis=-1)
