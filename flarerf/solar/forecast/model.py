"""A forecast model and its file, which holds trees and coefficients but no training rows."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.evaluation.logistic import probability_of
from flarerf.evaluation.probabilities import Floats
from flarerf.forest.io.tree_checks import check_trees
from flarerf.forest.records.container import FileFormat
from flarerf.forest.records.files import load_record, save_record
from flarerf.forest.trees import Trees
from flarerf.solar.forecast.card import EVENTS, SCALES, Card
from flarerf.solar.forecast.features import feature_columns
from flarerf.solar.samples.daily import DISC_HISTORY_COLUMNS, window_of

SHIPPED_MODEL = Path(__file__).with_name("sharp_2010-2022.frm")
FORECAST_FILE = FileFormat(b"\x89flarefc", 2, "a model for flarerf forecast")
_LEAST_PROBABILITY = 1e-6

Calibration = tuple[float, float]
"""The intercept and slope of a logistic regression on a model's log odds."""
UNCALIBRATED = (0.0, 1.0)


def log_odds(probabilities: Floats) -> Floats:
    bounded = probabilities.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return np.log(bounded / (1 - bounded))


def calibrated(for_c: Floats, for_m: Floats, calibrations: tuple[Calibration, ...]) -> Floats:
    """Rows by `EVENTS`. X flares are too rare to train on, so their probability is calibrated from M's."""
    columns = [
        probability_of(calibration, log_odds(raw)[:, None])
        for calibration, raw in zip(calibrations, (for_c, for_m, for_m), strict=True)
    ]
    return np.minimum.accumulate(np.column_stack(columns), axis=1)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The mean of a logistic regression and a regression forest, both fitted to one event."""

    weights: tuple[float, ...]
    nodes: NDArray[Any]
    starts: NDArray[np.int64]

    def probabilities(self, features: Floats) -> Floats:
        trees = Trees(self.nodes, self.starts, None, None)
        by_trees = trees.totals(np.ascontiguousarray(features), 0, None) / len(trees)
        return (probability_of(self.weights, features) + by_trees) / 2


@dataclass(frozen=True, eq=False)
class PatchModel:
    """A patch's probabilities, from one set of features."""

    ensembles: tuple[Ensemble, Ensemble]  # for C and for M
    calibrations: tuple[Calibration, Calibration, Calibration]

    def probabilities(self, features: Floats) -> Floats:
        for_c, for_m = (ensemble.probabilities(features) for ensemble in self.ensembles)
        return calibrated(for_c, for_m, self.calibrations)


@dataclass(frozen=True, eq=False)
class DiscModel:
    """The whole disc's probabilities, by logistic regression on `disc.disc_features`."""

    weights: tuple[tuple[float, ...], tuple[float, ...]]  # for C and for M
    x_calibration: Calibration

    def probabilities(self, features: list[Floats]) -> Floats:
        for_c, for_m = map(probability_of, self.weights, features)
        return calibrated(for_c, for_m, (UNCALIBRATED, UNCALIBRATED, self.x_calibration))


@dataclass(frozen=True, eq=False)
class ForecastModel:
    """`keywords` and `disc` serve where earlier flares are unknown."""

    card: Card
    keywords: PatchModel
    history: PatchModel | None
    disc: DiscModel | None = None
    disc_history: DiscModel | None = None
    uses_longitude: bool = True

    def uses_history(self, features: Floats) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(features).any(axis=1) & (self.history is not None))

    def probabilities(self, features: Floats) -> Floats:
        """Rows by `EVENTS`. A row's probabilities depend on that row alone."""
        result, known = np.empty((len(features), len(EVENTS))), self.uses_history(features)
        for history, part in [(False, self.keywords), (True, self.history)]:
            if part and (rows := known == history).any():
                columns = feature_columns(history=history, limb=self.uses_longitude)
                result[rows] = part.probabilities(features[np.ix_(rows, columns)])
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        save_record(self, path, FORECAST_FILE)


def load_model(path: str | os.PathLike[str] | None = None) -> ForecastModel:
    """A model from `flarerf train-forecast`, or by default the one that comes with flarerf."""
    return load_record(path or SHIPPED_MODEL, ForecastModel, FORECAST_FILE, _checked, _upgraded)


def _upgraded(stored: dict[str, Any], version: int) -> dict[str, Any]:
    """A file's description in the present format."""
    if version == 1:
        stored["uses_longitude"] = False
        for part in filter(None, (stored["keywords"], stored["history"])):
            part["ensembles"] = part.pop("voices")
        card = stored["card"]
        card["brier_reference"] = "the event's rate in the training records"
        for skill in card["skills"]:
            skill["events"] = card["test"]["events"][EVENTS.index(skill["event"])]
    return stored


def _checked(model: ForecastModel) -> ForecastModel:
    def check_weights(weights: tuple[float, ...], columns: int, *others: Any) -> None:
        if len(weights) != columns + 1 or not (abs(np.concatenate([weights, *others])) < 1e9).all():
            raise InputError("its coefficients are not valid")

    if model.card.scale not in SCALES:
        raise InputError("its class scale is unknown")
    window_of(model.card.window_hours)
    for history, part, disc in [
        (False, model.keywords, model.disc),
        (True, model.history, model.disc_history),
    ]:
        columns = len(feature_columns(history=history, limb=model.uses_longitude))
        if part:
            for ensemble in part.ensembles:
                nodes = ensemble.nodes
                check_trees(Trees(nodes, ensemble.starts, np.zeros(nodes.size), None), columns, 0)
                check_weights(ensemble.weights, columns, nodes["value"], *part.calibrations)
        if disc:
            for weights in disc.weights:
                check_weights(weights, 1 + history * len(DISC_HISTORY_COLUMNS), disc.x_calibration)
    return model
