"""The models of the nested validation. Every step of each sees only the training rows that it is given."""

from typing import Any

import numpy as np

from flarerf.evaluation.folds import Rows
from flarerf.evaluation.logistic import fit_logistic, probability_of
from flarerf.evaluation.probabilities import Floats
from flarerf.forest.fit import random_forest
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response
from flarerf.paper.protocol import MTRY

CANDIDATES = {
    "balanced_bags": "Forest on equal classes",
    "forest": "Forest, common classes undersampled",
    "extra_trees": "Extra trees, common classes undersampled",
    "logistic": "Ordinal logistic regression",
    "logistic_forest": "Logistic and forest, averaged",
    "logistic_extra_trees": "Logistic and extra trees, averaged",
}
LARGEST_CLASS_RATIO = 3  # No class gives a tree more than this many times the rarest class's rows.
RIDGE = 10.0


def predict_candidates(
    x: Predictors, y: Response, train: Rows, test: Rows, **options: Any
) -> dict[str, Rows]:
    """Each candidate's class codes for `test`. `options` go to every forest."""
    known, labels, new = x.take_rows(train), y.take_rows(train).without_empty_classes(), x.take_rows(test)
    present, counts = np.unique(y.values[train], return_counts=True)
    if len(present) == 1:
        return dict.fromkeys(CANDIDATES, np.full(len(test), present[0]))

    def votes(sizes: Rows, splits: str, mtry: int | None) -> Floats:
        forest = random_forest(
            known, labels, mtry=mtry, sampsize=list(sizes), splits=splits, _predictions_only=True, **options
        )
        return forest.predict_proba(new, threads=1).to_numpy()

    def tree_probabilities(splits: str) -> Floats:
        sizes = np.minimum(counts, LARGEST_CLASS_RATIO * counts.min())
        weighted = votes(sizes, splits, MTRY) * counts / sizes  # This restores the training class ratio.
        return weighted / weighted.sum(axis=1, keepdims=True)

    probabilities = {"forest": tree_probabilities("best"), "extra_trees": tree_probabilities("random")}
    probabilities["logistic"] = ordinal_probabilities(*scaled(known.cells, new.cells), labels.values)
    for trees in ("forest", "extra_trees"):
        probabilities[f"logistic_{trees}"] = (probabilities["logistic"] + probabilities[trees]) / 2
    predictions = {"balanced_bags": votes(np.full_like(counts, counts.min()), "best", None).argmax(axis=1)}
    predictions |= {name: best_for_tss(own, counts / counts.sum()) for name, own in probabilities.items()}
    return {name: present[codes] for name, codes in predictions.items()}


def best_for_tss(probabilities: Floats, shares: Floats) -> Rows:
    """The class that adds most to the expected mean TSS, where the classes have these `shares`.

    A hit raises a class's TSS in proportion to 1 / share, and a false alarm lowers it by 1 / (1 - share).
    """
    return (probabilities / shares - (1 - probabilities) / (1 - shares)).argmax(axis=1)


def scaled(known: Floats, new: Floats) -> tuple[Floats, Floats]:
    """Both tables in standard units of the first, with its right-skewed columns on a logarithmic scale."""
    middle = np.median(known, axis=0)
    skewed = (middle > 0) & (known.max(axis=0) > 4 * middle)
    knee = np.where(skewed, middle / 10, 1)
    known, new = (np.where(skewed, np.arcsinh(cells / knee), cells) for cells in (known, new))
    spread = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), 1)
    return (known - known.mean(axis=0)) / spread, (new - known.mean(axis=0)) / spread


def ordinal_probabilities(known: Floats, new: Floats, codes: Rows) -> Floats:
    """Rows by classes, from one logistic regression for "above this class" per class but the last."""
    above = [
        probability_of(fit_logistic(known, codes > code, ridge=RIDGE), new) for code in range(codes.max())
    ]
    falling = np.minimum.accumulate(np.column_stack(above), axis=1)
    return -np.diff(falling, axis=1, prepend=1, append=0)
