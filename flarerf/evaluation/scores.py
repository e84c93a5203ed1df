"""Confusion matrices and the skill scores that follow from them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from flarerf._util.checks import MAX_CLASSES, listed
from flarerf.errors import InputError


def count_confusions(observed: NDArray, predicted: NDArray, n_classes: int) -> NDArray[np.int64]:
    """Count pairs of class numbers, with observed classes down and predicted ones across, as in R."""
    pairs = observed.astype(np.int64) * n_classes + predicted
    return np.bincount(pairs, minlength=n_classes**2).reshape(n_classes, n_classes)


def confusion_matrix(observed: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """Count labels, observed down and predicted across. Classes are in a categorical's order, else sorted."""
    truth, guess = pd.Series(observed), pd.Series(predicted)
    if len(truth) != len(guess):
        raise InputError(f"there are {len(truth)} observed labels but {len(guess)} predicted ones")
    labels = pd.concat([truth, guess], ignore_index=True)
    if labels.isna().any():
        row = int(np.argmax(labels.isna()))
        side = "observed" if row < len(truth) else "predicted"
        raise InputError(f"the {side} label of row {row % len(truth)} is missing")
    classes = pd.Categorical(labels).categories
    _require_comparable(truth, guess, classes)
    ordered = [side.cat.categories for side in (truth, guess) if side.dtype == "category"]
    if ordered:
        classes = ordered[0].union(classes, sort=False)
    codes = classes.get_indexer(pd.Index(labels))
    counts = count_confusions(codes[: len(truth)], codes[len(truth) :], len(classes))
    return pd.DataFrame(counts, index=classes.rename("observed"), columns=classes.rename("predicted"))


def _require_comparable(truth: pd.Series, guess: pd.Series, classes: pd.Index) -> None:
    """Refuse labels that could never match, which would otherwise count as errors."""
    observed, predicted = (pd.Index(side.unique().tolist()) for side in (truth, guess))
    if (observed.inferred_type == "string") != (predicted.inferred_type == "string"):
        problem = "one side is text and the other is not"
    elif _has_fractions(predicted) and not _has_fractions(observed):
        problem = "the predictions look like probabilities, not classes"
    elif len(classes) > MAX_CLASSES:
        problem = f"there are more than {MAX_CLASSES:,} classes"
    else:
        return
    raise InputError(f"{problem}: {listed(observed, 3)} were observed, and {listed(predicted, 3)} predicted")


def _has_fractions(labels: pd.Index) -> bool:
    return labels.dtype.kind == "f" and bool((labels.to_numpy() % 1).any())


def class_scores(confusions: ArrayLike) -> dict[str, NDArray[np.float64]]:
    """Each class's scores against all the others, for one confusion matrix or a stack of them.

    A score whose denominator is zero, such as the precision of a class never predicted, is NaN.
    """
    counts = np.asarray(confusions, dtype=np.float64)
    if counts.ndim < 2 or counts.shape[-1] != counts.shape[-2]:
        raise InputError(f"a confusion matrix must be square, not of shape {counts.shape}")
    hits = np.diagonal(counts, axis1=-2, axis2=-1)
    return scores_from_counts(hits, counts.sum(axis=-1), counts.sum(axis=-2))


def scores_from_counts(
    hits: NDArray, observed: NDArray, predicted: NDArray
) -> dict[str, NDArray[np.float64]]:
    """As `class_scores`, from a confusion matrix's diagonal and margins, with classes along the last axis."""
    total = observed.sum(axis=-1, keepdims=True)
    false_alarms, misses = predicted - hits, observed - hits
    expected_errors = observed * (total - predicted) + predicted * (total - observed)  # times the total
    with np.errstate(invalid="ignore"):
        return {
            "recall": hits / observed,
            "precision": hits / predicted,
            "accuracy": (total - false_alarms - misses) / total,
            "tss": hits / observed - false_alarms / (total - observed),
            "hss": 2 * (hits * total - observed * predicted) / expected_errors,
        }


def skill_scores(observed: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """Each class's recall, precision, accuracy, true skill statistic (TSS) and Heidke skill score (HSS)."""
    confusion = confusion_matrix(observed, predicted)
    return pd.DataFrame(class_scores(confusion), index=confusion.index.rename("class"))
