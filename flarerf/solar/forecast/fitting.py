"""Fitting a forecast model to labelled records."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from flarerf.evaluation.folds import Rows
from flarerf.evaluation.logistic import fit_logistic, fit_standardised, probability_of
from flarerf.evaluation.probabilities import Floats
from flarerf.forest.fit import random_forest
from flarerf.r.stream import RRandom
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.forecast.card import FEWEST_EVENTS, Card, Period
from flarerf.solar.forecast.disc import daily_starts, disc_features, disc_table, has_history
from flarerf.solar.forecast.features import feature_columns
from flarerf.solar.forecast.model import (
    UNCALIBRATED,
    Calibration,
    DiscModel,
    Ensemble,
    ForecastModel,
    PatchModel,
    log_odds,
)
from flarerf.solar.forecast.skill import Flags, events_of
from flarerf.solar.samples.daily import DAY, window_of

# Chosen by splits that move forward in time, with 2016 and 2017 left out.
NTREE, NODESIZE, RIDGE = 100, 60, 1.0
# A longer run of days without records says how the table was made, not what the Sun did.
_LONGEST_EMPTY_RUN = 30 * DAY


@dataclass(frozen=True, eq=False)
class LabelledRecords:
    """Usable records in order of time. Records that share a patch or a region are one group."""

    records: pd.DataFrame
    features: Floats
    events: Flags
    groups: Rows

    def __getitem__(self, rows: Rows) -> "LabelledRecords":
        return LabelledRecords(
            self.records.iloc[rows], self.features[rows], self.events[rows], self.groups[rows]
        )

    def period(self) -> Period:
        first, last = self.records["T_REC"].iloc[[0, -1]].dt.strftime("%Y-%m-%d")
        c, m, x = self.events.sum(axis=0).tolist()
        return Period(first, last, len(self.records), len(set(self.groups)), (c, m, x))

    def shortage(self) -> str | None:
        """Why no model can be fitted to these records, if there is a reason."""
        quiet, large = ~self.events[:, 0], self.events[:, 1]
        if len(set(self.groups[quiet])) < FEWEST_EVENTS or quiet.mean() < 0.25:
            return "too few training records are below class C; flarerf build --daily includes the quiet ones"
        if (regions := len(set(self.groups[large]))) < FEWEST_EVENTS:
            return f"training needs {FEWEST_EVENTS} regions with a flare of at least M, but has {regions}"
        return None if self.events[:, 2].any() else "training needs at least one X flare"

    def days(self, probabilities: Floats, catalogue: Catalogue | None, window_hours: int) -> pd.DataFrame:
        """The `disc_table` of the days whose outcome is known, those without a record included."""
        starts = daily_starts(self.records)
        known, empty = starts.dropna().drop_duplicates(), []
        for before, after in pairwise(known):
            if DAY < after.normalize() - before.normalize() <= _LONGEST_EMPTY_RUN:
                empty += list(pd.date_range(before + DAY, after.normalize(), inclusive="left"))
        table = disc_table(self.records, probabilities, starts, catalogue, window_of(window_hours), empty)
        return table.dropna(subset="disc_class")


def fit_model(training: LabelledRecords, card: Card, catalogue: Catalogue | None) -> ForecastModel:
    stream, known = RRandom(card.seed), np.flatnonzero(~np.isnan(training.features).any(axis=1))
    keywords, out_of_bag = _fit_patches(training, stream, history=False)
    days = training.days(out_of_bag, catalogue, card.window_hours)
    # Without earlier flares, an empty day cannot be told from missing records, so it is not used.
    disc, history = _fit_disc(days[days["patches"] > 0], history=False), None
    if not training[known].shortage():
        history, out_of_bag[known] = _fit_patches(training[known], stream, history=True)
        days = training.days(out_of_bag, catalogue, card.window_hours)
    disc_history = _fit_disc(days[has_history(days)], history=True)
    return ForecastModel(replace(card, training=training.period()), keywords, history, disc, disc_history)


def _fit_patches(training: LabelledRecords, stream: RRandom, *, history: bool) -> tuple[PatchModel, Floats]:
    """The model, and each record's probabilities from the trees that did not train on it."""
    features = training.features[:, feature_columns(history=history, limb=True)]
    (for_c, c), (for_m, m) = (_fit_ensemble(features, events, stream) for events in training.events.T[:2])
    calibration = _calibrate_x(m, training.events)
    x = probability_of(calibration, log_odds(m)[:, None])
    return PatchModel((for_c, for_m), (UNCALIBRATED, UNCALIBRATED, calibration)), np.column_stack([c, m, x])


def _fit_ensemble(features: Floats, events: Flags, stream: RRandom) -> tuple[Ensemble, Floats]:
    weights = fit_standardised(features, events, ridge=RIDGE)
    forest = random_forest(
        features,
        events.astype(float),
        ntree=NTREE,
        nodesize=NODESIZE,
        splits="random",
        streams="per-tree",
        seed=stream,
    )
    trees = forest.kept_trees()
    nodes = trees.nodes.copy()
    # Features come in steps of 0.01. A threshold halfway between steps splits alike, and packs far better.
    thresholds = (np.floor(100 * nodes["value"]) + 0.5) / 100
    nodes["value"] = np.where(nodes["jump"] != 0, thresholds, nodes["value"]).round(3)
    out_of_bag = (probability_of(weights, features) + np.asarray(forest.predicted)) / 2
    return Ensemble(tuple(weights.tolist()), nodes, trees.starts), out_of_bag


def _calibrate_x(for_m: Floats, events: Flags) -> Calibration:
    intercept, slope = fit_logistic(log_odds(for_m)[:, None], events[:, 2], ridge=RIDGE).tolist()
    return intercept, slope


def _fit_disc(days: pd.DataFrame, *, history: bool) -> DiscModel | None:
    """None if too few days had, or lacked, a flare."""
    events = events_of(days["disc_class"])
    if min(events[:, 1].sum(), (~events[:, 0]).sum()) < FEWEST_EVENTS or not events[:, 2].any():
        return None
    features = disc_features(days, history=history)
    for_c, for_m = (
        tuple(fit_standardised(features[at], events[:, at], ridge=RIDGE).tolist()) for at in range(2)
    )
    return DiscModel((for_c, for_m), _calibrate_x(probability_of(for_m, features[1]), events))
