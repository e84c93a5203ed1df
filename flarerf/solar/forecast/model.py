"""A forecast model and its file, which holds trees and coefficients but no training rows."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.evaluation.logistic import chance_of
from flarerf.evaluation.probabilities import Floats
from flarerf.forest.io.container import FORECAST_MAGIC
from flarerf.forest.io.storage import load_checked, save
from flarerf.forest.io.tree_checks import check_trees
from flarerf.forest.trees import Trees
from flarerf.solar.forecast.card import EVENTS, SCALES, Card
from flarerf.solar.forecast.features import FEATURE_COUNT, KEYWORDS

SHIPPED_MODEL = Path(__file__).with_name("sharp_2010-2014.frm")
VOICE_OF_EVENT = (0, 1, 1)  # X flares are too few for a voice of their own
_LEAST_CHANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Voice:
    """The mean of a logistic regression and a regression forest, both fitted to one event."""

    weights: tuple[float, ...]
    nodes: NDArray[Any]
    starts: NDArray[np.int64]

    @property
    def trees(self) -> Trees:
        return Trees(self.nodes, self.starts, None, None)

    def log_odds(self, features: Floats) -> Floats:
        votes = self.trees.totals(np.ascontiguousarray(features), 0, None) / len(self.trees)
        chance = ((chance_of(self.weights, features) + votes) / 2).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        return np.log(chance / (1 - chance))


@dataclass(frozen=True, eq=False)
class Stage:
    """The chances from one set of features."""

    voices: tuple[Voice, Voice]  # for C and for M
    calibrations: tuple[
        tuple[float, float], tuple[float, float], tuple[float, float]
    ]  # on a voice's log odds

    def chances(self, features: Floats) -> Floats:
        odds = np.column_stack([voice.log_odds(features) for voice in self.voices])
        chances = [
            chance_of(line, odds[:, [at]]) for line, at in zip(self.calibrations, VOICE_OF_EVENT, strict=True)
        ]
        return np.minimum.accumulate(np.column_stack(chances), axis=1)


@dataclass(frozen=True, eq=False)
class ForecastModel:
    card: Card
    keywords: Stage  # for records whose earlier flares are unknown
    history: Stage | None

    def uses_history(self, features: Floats) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(features).any(axis=1) & (self.history is not None))

    def chances(self, features: Floats) -> Floats:
        """Rows by `EVENTS`. A row's chances depend on that row alone."""
        chances, known = np.empty((len(features), len(EVENTS))), self.uses_history(features)
        chances[~known] = self.keywords.chances(features[~known, : len(KEYWORDS)])
        if self.history:
            chances[known] = self.history.chances(features[known])
        return chances

    def save(self, path: str | os.PathLike[str]) -> None:
        save(self, path, FORECAST_MAGIC)


def load_model(path: str | os.PathLike[str] | None = None) -> ForecastModel:
    """A model from `flarerf train-forecast`, or by default the one that comes with flarerf."""
    return load_checked(path or SHIPPED_MODEL, ForecastModel, FORECAST_MAGIC, _checked)


def _checked(model: ForecastModel) -> ForecastModel:
    if model.card.scale not in SCALES:
        raise InputError("its class scale is unknown")
    for stage, columns in [(model.keywords, len(KEYWORDS)), (model.history, FEATURE_COUNT)]:
        if stage is None:
            continue
        for voice in stage.voices:
            check_trees(Trees(voice.nodes, voice.starts, np.zeros(voice.nodes.size), None), columns, 0)
            numbers = np.concatenate([voice.weights, *stage.calibrations, voice.nodes["value"]])
            if len(voice.weights) != columns + 1 or not (abs(numbers) < 1e9).all():
                raise InputError("its coefficients are not valid")
    return model
