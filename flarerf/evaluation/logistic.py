"""Logistic regression with a ridge penalty: a baseline for forests, and their calibration."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.evaluation.probabilities import Floats

_MOST_STEPS = 200
_MOST_HALVINGS = 60
_TOLERANCE = 1e-12  # of the loss, relative to its size
_INTERCEPT_PENALTY = 1e-9  # It keeps the intercept finite if all rows have the same outcome.


def fit_logistic(x: Floats, events: NDArray[np.bool_], *, ridge: float) -> Floats:
    """The intercept, and then each column's weight: scikit-learn's answer for `C=1 / ridge`.

    Newton's full step can overshoot on heavy tails and rare events, so it is halved until the loss falls.
    """
    if not np.isfinite(x).all():
        raise InputError("logistic regression needs finite predictors")
    signed = np.insert(x, 0, 1, axis=1) * np.where(events, 1, -1)[:, None]
    penalty = np.append(_INTERCEPT_PENALTY, np.full(x.shape[1], ridge))

    def loss(weights: Floats) -> float:
        return np.logaddexp(0, -signed @ weights).sum() + penalty @ weights**2 / 2

    weights = np.zeros(len(penalty))
    current = loss(weights)
    for _ in range(_MOST_STEPS):
        wrong = np.exp(-np.logaddexp(0, signed @ weights))  # the probability of each row's other outcome
        descent = wrong @ signed - penalty * weights
        try:
            step = np.linalg.solve(signed.T * (wrong * (1 - wrong)) @ signed + np.diag(penalty), descent)
        except np.linalg.LinAlgError:
            break
        if abs(step @ descent) <= _TOLERANCE * current:
            return weights + step
        for _ in range(_MOST_HALVINGS):
            if (lower := loss(weights + step)) < current:
                break
            step /= 2
        else:
            break
        weights, current = weights + step, lower
    raise InputError("logistic regression did not converge; look for extreme values among the predictors")


def fit_standardised(x: Floats, events: NDArray[np.bool_], *, ridge: float) -> Floats:
    """As `fit_logistic`, with the penalty measured in each column's SD. The weights are for `x` itself."""
    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    weights = fit_logistic((x - centre) / spread, events, ridge=ridge)
    slopes = weights[1:] / spread
    return np.append(weights[0] - slopes @ centre, slopes)


def probability_of(weights: Any, x: Floats) -> Floats:
    # A matrix product is avoided, because its last bit can depend on a row's place in the table.
    odds = sum((weight * column for weight, column in zip(weights[1:], x.T, strict=True)), weights[0])
    return (1 + np.tanh(odds / 2)) / 2
