"""Logistic regression with a ridge penalty: a yardstick for forests, and their calibration."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.evaluation.probabilities import Floats

_MOST_STEPS = 50


def fit_logistic(x: Floats, events: NDArray[np.bool_], *, ridge: float) -> Floats:
    """The intercept, which has no penalty, and then each column's weight. By Newton's method."""
    design = np.insert(x, 0, 1, axis=1)
    penalty = np.append(1e-9, np.full(x.shape[1], ridge))
    weights = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        chance = chance_of(weights, x)
        curvature = design.T * (chance * (1 - chance)) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, design.T @ (events - chance) - penalty * weights)
        weights += step
        if abs(step).max() < 1e-8:
            break
    return weights


def fit_standardised(x: Floats, events: NDArray[np.bool_], *, ridge: float) -> Floats:
    """As `fit_logistic`, with the penalty measured in each column's SD. The weights are for `x` itself."""
    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    weights = fit_logistic((x - centre) / spread, events, ridge=ridge)
    slopes = weights[1:] / spread
    return np.append(weights[0] - slopes @ centre, slopes)


def chance_of(weights: Any, x: Floats) -> Floats:
    # Not a matrix product, whose last bit can depend on a row's place in the table.
    odds = sum((weight * column for weight, column in zip(weights[1:], x.T, strict=True)), weights[0])
    return (1 + np.tanh(odds / 2)) / 2
