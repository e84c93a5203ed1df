"""Training a forecast model. Its calibration, too, sees the training rows only."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import one_of
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows, training_rows
from flarerf.evaluation.groups import group_folds, linked_groups, time_splits
from flarerf.evaluation.logistic import fit_logistic, fit_standardised
from flarerf.evaluation.probabilities import Floats
from flarerf.forest.fit import random_forest
from flarerf.r.stream import RRandom
from flarerf.solar.forecast.card import EVENTS, SCALES, Card, Period
from flarerf.solar.forecast.features import KEYWORDS, features_of, refusals
from flarerf.solar.forecast.model import VOICE_OF_EVENT, ForecastModel, Stage, Voice
from flarerf.solar.forecast.skill import measure_skill
from flarerf.solar.regions import listed_numbers
from flarerf.solar.samples.daily import RANKS, class_ranks

# Chosen on 2010 to 2014, by leaving out half a year at a time.
NTREE, NODESIZE, RIDGE = 100, 60, 1.0
CALIBRATION_FOLDS = 5
FEWEST_REGIONS = 10  # with a flare of at least M, and with none
_Flags = NDArray[np.bool_]


def train_model(
    records: pd.DataFrame,
    *,
    data: str = "your table",
    scale: str = "operational",
    test_from: pd.Timestamp | str | None = None,
    seed: int = 1,
) -> ForecastModel:
    """Train on daily records, quiet ones included, as from `read_records(path, labelled=True)`.

    Records that could not be forecast, or have no label or time, are left out. With `test_from`, the model
    learns from earlier records only, and its card has its skill on the later ones.
    """
    if "T_REC" not in records or not {"HARPNUM", "NOAA_ARS"} & set(records):
        raise InputError("training needs each record's time, and its patch or its region")
    records = records[(refusals(records) == "") & records["label"].notna() & records["T_REC"].notna()]
    if records.empty:
        raise InputError("no record has sound keywords, a time and a label")
    records = records.sort_values(["T_REC", *KEYWORDS], ignore_index=True)  # so the table's order is nothing
    features, groups = features_of(records), _groups(records)
    events = class_ranks(records["label"])[:, None] >= [RANKS[event] for event in EVENTS]
    train, test = np.arange(len(records)), None
    if test_from is not None:
        ((train, test),) = time_splits(records["T_REC"], [test_from], groups=groups)
    if problem := _shortage(events[train], groups[train]):
        raise InputError(problem)

    def period(rows: Rows) -> Period:
        first, last = records["T_REC"].iloc[rows[[0, -1]]].dt.strftime("%Y-%m-%d")
        return Period(
            first, last, len(rows), len(set(groups[rows])), tuple(events[rows].sum(axis=0).tolist())
        )

    card = Card(data, one_of("scale", scale, list(SCALES)), seed, period(train))
    stream, known = RRandom(seed), train[~np.isnan(features[train]).any(axis=1)]
    keywords = _fit_stage(features[train, : len(KEYWORDS)], events[train], groups[train], stream)
    history = None
    if not _shortage(events[known], groups[known]):
        history = _fit_stage(features[known], events[known], groups[known], stream)
    model = ForecastModel(card, keywords, history)
    if test is None:
        return model
    skills, reliability = measure_skill(model, features, events, groups, train, test)
    return replace(model, card=replace(card, test=period(test), skills=skills, reliability=reliability))


def _groups(records: pd.DataFrame) -> Rows:
    patches = [records["HARPNUM"]] if "HARPNUM" in records else []
    regions = [listed_numbers(records["NOAA_ARS"])] if "NOAA_ARS" in records else []
    return linked_groups(len(records), patches + regions)


def _shortage(events: _Flags, groups: Rows) -> str | None:
    flaring, quiet = (len(set(groups[rows])) for rows in (events[:, 1], ~events[:, 0]))
    if quiet < FEWEST_REGIONS or 4 * np.count_nonzero(~events[:, 0]) < len(events):
        return "too few training records are below class C; flarerf build --daily includes the quiet ones"
    if flaring < FEWEST_REGIONS:
        return f"training needs {FEWEST_REGIONS} regions with a flare of at least M, but has {flaring}"
    return None if events[:, 2].any() else "training needs at least one X flare"


def _fit_stage(features: Floats, events: _Flags, groups: Rows, stream: RRandom) -> Stage:
    def voices(rows: Rows | slice) -> tuple[Voice, Voice]:
        for_c, for_m = (_fit_voice(features[rows], events[rows, at], stream) for at in range(2))
        return for_c, for_m

    # The calibration sees each row's odds from voices that have not met its region.
    odds = np.empty((len(features), 2))
    folds = group_folds(events.sum(axis=1), groups, CALIBRATION_FOLDS, task="classification", seed=stream)
    for train, test in zip(training_rows(folds), folds, strict=True):
        odds[test] = np.column_stack([voice.log_odds(features[test]) for voice in voices(train)])
    c, m, x = (
        tuple(fit_logistic(odds[:, [voice]], events[:, at], ridge=RIDGE).tolist())
        for at, voice in enumerate(VOICE_OF_EVENT)
    )
    return Stage(voices(slice(None)), (c, m, x))


def _fit_voice(features: Floats, events: _Flags, stream: RRandom) -> Voice:
    forest = random_forest(
        features, events.astype(float), ntree=NTREE, nodesize=NODESIZE, streams="per-tree", seed=stream
    )
    trees = forest.kept_trees()
    nodes = trees.nodes.copy()
    nodes["value"] = nodes["value"].round(3)  # which loses no threshold, and packs far better
    return Voice(tuple(fit_standardised(features, events, ridge=RIDGE).tolist()), nodes, trees.starts)
