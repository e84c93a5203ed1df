"""The scores of predictions, with caret's rounding, since their last bits decide between equal settings."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.caret.inputs import as_response
from flarerf.errors import InputError
from flarerf.evaluation.scores import confusion_matrix, count_confusions
from flarerf.r.arithmetic import r_correlation, r_mean, r_sum, r_variance

# It takes the columns `pred`, `obs` and, with class_probs, one per class; and the classes, or None.
Summary = Callable[[pd.DataFrame, pd.Index | None], Mapping[str, float]]
SMALLER_IS_BETTER = ("RMSE", "MAE", "logLoss")


def post_resample(pred: Any, obs: Any) -> pd.Series:
    """Accuracy and Kappa for classes; RMSE, Rsquared and MAE for numbers. Missing predictions are skipped."""
    observed, predicted = as_response(obs, what="obs"), pd.Series(pred)
    if len(predicted) != len(observed):
        raise InputError(f"pred has {len(predicted)} values, but obs has {len(observed)}")
    known = predicted.notna().to_numpy()
    observed, predicted = observed.take_rows(known), predicted[known]
    if observed.classes is None:
        return pd.Series(_errors(observed.encode_alike(predicted, "pred").values, observed.values))
    return pd.Series(agreement(confusion_matrix(observed.decoded(), predicted).to_numpy()))


def default_summary(data: pd.DataFrame, lev: pd.Index | None = None) -> dict[str, float]:
    """caret's `defaultSummary`: the scores of `post_resample`."""
    if lev is None:
        return _errors(data["pred"].to_numpy(np.float64), data["obs"].to_numpy(np.float64))
    return agreement(_counts(data, lev))


def default_scores(classes: pd.Index | None) -> list[str]:
    """The names of the scores of `default_summary`."""
    return ["RMSE", "Rsquared", "MAE"] if classes is None else ["Accuracy", "Kappa"]


def two_class_summary(data: pd.DataFrame, lev: pd.Index | None) -> dict[str, float]:
    """caret's `twoClassSummary`: the ROC area, sensitivity and specificity, of the first class."""
    if lev is None or len(lev) != 2:
        raise InputError("two_class_summary needs exactly two classes")
    if lev[0] not in data:
        raise InputError("two_class_summary needs class_probs=True")
    counts = _counts(data, lev)
    with np.errstate(invalid="ignore"):
        sensitivity, specificity = counts.diagonal() / counts.sum(axis=1)
    area = _roc_area((data["obs"] == lev[0]).to_numpy(), data[lev[0]].to_numpy())
    return {"ROC": area, "Sens": sensitivity, "Spec": specificity}


def agreement(counts: NDArray[Any]) -> dict[str, float]:
    """The accuracy and Cohen's kappa of a confusion matrix."""
    total = counts.sum()
    accuracy = counts.trace() / total
    by_chance = r_sum((counts.sum(axis=0) / total) * (counts.sum(axis=1) / total))
    return {
        "Accuracy": accuracy,
        "Kappa": (accuracy - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan,
    }


def over_resamples(scores: pd.DataFrame) -> dict[str, float]:
    """Each score's mean and then each one's standard deviation, over the resamples that have it."""
    known = {name: column.dropna().to_numpy() for name, column in scores.items()}
    means = {str(name): r_mean(values) for name, values in known.items()}
    return means | {f"{name}SD": math.sqrt(r_variance(values)) for name, values in known.items()}


def best_row(results: pd.DataFrame, metric: str, maximize: bool) -> int:
    """The position of the first of the best."""
    if results[metric].isna().all():
        raise InputError(f"{metric} is undefined in every resample, so it cannot choose a model")
    return int(np.nanargmax(results[metric].to_numpy() * (1 if maximize else -1)))


def _errors(predicted: NDArray[np.float64], observed: NDArray[np.float64]) -> dict[str, float]:
    correlation, errors = r_correlation(predicted, observed), predicted - observed
    return {
        "RMSE": math.sqrt(r_mean(errors * errors)),
        "Rsquared": correlation * correlation,
        "MAE": r_mean(np.abs(errors)),
    }


def _counts(data: pd.DataFrame, classes: pd.Index) -> NDArray[np.int64]:
    observed, predicted = (pd.Categorical(data[name], classes).codes for name in ("obs", "pred"))
    return count_confusions(observed, predicted, len(classes))


def _roc_area(events: NDArray[np.bool_], probabilities: NDArray[np.float64]) -> float:
    """The sum of trapezoids that pROC gives caret. `fr.roc_area` is the same number with other rounding."""
    if events.all() or not events.any():
        return np.nan
    values, ranks = np.unique(-probabilities, return_inverse=True)
    hits, alarms = (
        np.bincount(ranks[rows] + 1, minlength=len(values) + 1).cumsum() for rows in (events, ~events)
    )
    sensitivity, specificity = hits / hits[-1], (alarms[-1] - alarms) / alarms[-1]
    return r_sum(np.diff(sensitivity) * (specificity[1:] + specificity[:-1]) / 2)
