"""Training a forecast model, and testing the method on records later than those that it learnt from."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.progress import track
from flarerf._util.text import counted, some
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows
from flarerf.evaluation.groups import linked_groups, time_splits
from flarerf.evaluation.logistic import fit_standardised, probability_of
from flarerf.evaluation.probabilities import Floats
from flarerf.solar.built import sha256_of
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.classes import FIRST_SCIENCE_DAY, Scale, scale_of_dates
from flarerf.solar.forecast.card import ALL_RECORDS, CYCLE_25, LIMB, MODEL, SCALES, WHOLE_DISC, Card
from flarerf.solar.forecast.disc import by_patches_alone, disc_probabilities, is_first_of_day
from flarerf.solar.forecast.features import (
    FEATURES,
    HISTORY_FEATURES,
    KEYWORDS,
    features_of,
    longitudes_of,
    refusals,
)
from flarerf.solar.forecast.fitting import RIDGE, LabelledRecords, fit_model
from flarerf.solar.forecast.history import load_flares, with_flares
from flarerf.solar.forecast.model import ForecastModel
from flarerf.solar.forecast.skill import (
    DISC_ALARM_LEVEL,
    events_of,
    measure_skill,
    reliability_curves,
    rotations,
)
from flarerf.solar.forecast.tables import read_records
from flarerf.solar.regions import listed_numbers
from flarerf.solar.samples.daily import window_of

_CYCLE_25_BEGAN = pd.Timestamp("2019-12-01")
_LIMB_DEGREES = 70
_HISTORY_ALONE, _TOTUSJH_ALONE = "flare history alone", "TOTUSJH alone"


def train_model(
    records: pd.DataFrame,
    *,
    data: str = "your table",
    scale: str | None = None,
    window_hours: int | None = None,
    catalogue: Catalogue | None = None,
    test_from: pd.Timestamp | str | None = None,
    test_periods: int | Sequence[str] = 4,
    seed: int = 1,
) -> ForecastModel:
    """Train on daily records, quiet ones included. Those that are unusable, or lack a label, are left out.

    Args:
        records: As from `read_records(path, labelled=True)`, or from `with_flares`.
        data: A description for the card.
        scale: The scale that the labels must be on; so too `window_hours`. By default the records' own.
        catalogue: The whole Sun's flares, for the whole-disc model. A built table has them in its columns.
        test_from: Learn from earlier records only, and measure the skill on the rest.
        test_periods: Without `test_from`, the model learns from all records. Its card then has the skill on
            this many periods, or those that begin on these dates, of models trained on what came before each.
    """
    usable = _usable(records)
    card = Card(data, _scale(usable.records, scale), seed, usable.period())
    card = replace(card, window_hours=_window_hours(usable.records, window_hours))
    catalogue = catalogue and catalogue.on_scale(card.class_scale)
    times, splits = usable.records["T_REC"], list[tuple[Rows, Rows]]()
    if test_from is None:
        with suppress(InputError):  # The records span too little time.
            splits = time_splits(times, test_periods, groups=usable.groups)
        training, splits = usable, [(train, test) for train, test in splits if not usable[train].shortage()]
    else:
        splits = time_splits(times, [test_from], groups=usable.groups)
        training = usable[splits[0][0]]
    if problem := training.shortage():
        raise InputError(problem)

    model = fit_model(training, card, catalogue)
    if not splits:
        return model
    if test_from is None:
        models = [fit_model(usable[train], card, catalogue) for train, _ in track(splits, "Testing")]
        card = replace(model.card, test_starts=tuple(usable[test].period().first for _, test in splits))
    else:
        models, card = [model], model.card
    return replace(model, card=_with_skill(card, usable, splits, models, catalogue))


def train_on_table(
    path: Path,
    *,
    catalogues: Sequence[Path],
    label: str | None,
    scale: Scale | None,
    window_hours: int | None,
    test_from: pd.Timestamp | None,
    seed: int,
) -> ForecastModel:
    """The work of `flarerf train-forecast`. With `catalogues` and no `label`, the labels are made anew."""
    window_of(window_hours)
    records, catalogue = read_records(path, labelled=label or not catalogues), None
    data = f"{path.name}, SHA-256 {sha256_of(path)}"
    if catalogues:
        if label or (not scale and "class_scale" in records and records["class_scale"].notna().all()):
            scale = _scale(records, scale)
        if label or not window_hours:
            window_hours = _window_hours(records, window_hours)
        catalogue = load_flares(records, catalogues, scale=scale or "science")
        unfit_days = catalogue.sources.index.difference(catalogue.days)
        if unfit := records["T_REC"].dt.normalize().isin(unfit_days).sum():
            cause = "leaves out too many regions or small flares"
            warnings.warn(f"for {counted(unfit, 'record')} the catalogue {cause}", stacklevel=1)
        data += f"; flares from {some([file.name for file in catalogues], 3)}"
        made = with_flares(records, catalogue, window_hours=window_hours)
        records = made.assign(label=records["label"]) if label else made
    options: dict[str, Any] = {"scale": scale, "window_hours": window_hours, "test_from": test_from}
    return train_model(records, data=data, catalogue=catalogue, seed=seed, **options)


def _usable(records: pd.DataFrame) -> LabelledRecords:
    if not ({"T_REC", "label"} <= set(records) and {"HARPNUM", "NOAA_ARS"} & set(records)):
        raise InputError("training needs each record's time, its label, and its patch or its region")
    kept = records[(refusals(records) == "") & records["label"].notna() & records["T_REC"].notna()]
    if kept.empty:
        raise InputError("no record has usable keywords, a time and a label")
    if left_out := len(records) - len(kept):
        cause = "lack usable keywords, a time or a label"
        warnings.warn(f"left out {left_out:,} of {len(records):,} records, which {cause}", stacklevel=1)
    kept = kept.sort_values(["T_REC", *KEYWORDS], ignore_index=True)  # The table's order must not matter.
    patches = [kept["HARPNUM"]] if "HARPNUM" in kept else []
    regions = [listed_numbers(kept["NOAA_ARS"])] if "NOAA_ARS" in kept else []
    groups = linked_groups(len(kept), patches + regions)
    return LabelledRecords(kept, features_of(kept), events_of(kept["label"]), groups)


def _scale(records: pd.DataFrame, wanted: str | None) -> Scale:
    """The labels' scale: the one that the records state, or else that of NOAA's reports at their times."""
    is_stated = "class_scale" in records
    scales = (records["class_scale"] if is_stated else scale_of_dates(records["T_REC"])).unique()
    is_known = len(scales) == 1 and scales[0] in SCALES
    if is_known and wanted in (None, scales[0]):
        return scales[0]
    found = f"on the {scales[0]} scale" if is_known else "not all on one known scale"
    if not is_stated:
        found += f", if they are NOAA's, whose scale changed on {FIRST_SCIENCE_DAY:%F}"
    other_way = "" if is_stated else ", or state their scale in a column named class_scale"
    raise InputError(f"the labels are {found}; make them again with --catalogue{other_way}")


def _window_hours(records: pd.DataFrame, wanted: int | None) -> int:
    stated = records["window_hours"].unique().tolist() if "window_hours" in records else [wanted]
    if len(stated) > 1 or wanted not in (None, *stated):
        raise InputError(
            f"the labels look {' or '.join(f'{hours:g}' for hours in stated)} hours ahead; make them again "
            "with --catalogue, or name another column of labels with --label"
        )
    return window_of(stated[0]) // pd.Timedelta(hours=1)


def _methods(model: ForecastModel, training: LabelledRecords, test: LabelledRecords) -> dict[str, Floats]:
    """The probabilities of the model and of its baselines."""

    def logistic(columns: list[int]) -> Floats:
        # The baselines take an unknown history for a quiet one.
        known, new = (np.nan_to_num(part.features[:, columns]) for part in (training, test))
        fits = [fit_standardised(known, happened, ridge=RIDGE) for happened in training.events.T]
        return np.column_stack([probability_of(weights, new) for weights in fits])

    methods = {MODEL: model.probabilities(test.features)}
    if model.history:
        methods["keywords alone"] = replace(model, history=None).probabilities(test.features)
        methods[_HISTORY_ALONE] = logistic(HISTORY_FEATURES)
        methods["persistence"] = events_of(test.records["past_class_24h"]).astype(float)
    methods[_TOTUSJH_ALONE] = logistic([FEATURES.index("TOTUSJH")])
    methods["logistic regression"] = logistic(list(range(len(FEATURES))))
    methods["climatology"] = np.tile(training.events.mean(axis=0), (len(test.events), 1))
    return methods


def _with_skill(
    card: Card,
    usable: LabelledRecords,
    splits: list[tuple[Rows, Rows]],
    models: list[ForecastModel],
    catalogue: Catalogue | None,
) -> Card:
    """Score each split's model on its test records, all splits together. A patch counts once a day."""
    is_first = is_first_of_day(usable.records)
    tests, results, days, for_disc = [], [], [], []
    for model, (train, test) in zip(models, splits, strict=True):
        tests.append(test[is_first[test]])
        results.append(_methods(model, usable[train], usable[tests[-1]]))
        days.append(usable[tests[-1]].days(results[-1][MODEL], catalogue, card.window_hours))
        for_disc.append(disc_probabilities(model, days[-1])[0])
    tested, disc = usable[np.concatenate(tests)], pd.concat(days)
    names = [name for name in results[0] if all(name in result for result in results)]
    methods = {name: np.concatenate([result[name] for result in results]) for name in names}

    alarm_levels = methods["climatology"]
    skills = measure_skill(ALL_RECORDS, tested.events, methods, alarm_levels, tested.groups, card.seed)
    subsets = {
        CYCLE_25: (tested.records["T_REC"] >= _CYCLE_25_BEGAN).to_numpy(),
        LIMB: abs(longitudes_of(tested.records)) > _LIMB_DEGREES,
    }
    for subset, rows in subsets.items():
        if rows.any():
            main = {
                name: methods[name][rows] for name in names if name in (MODEL, _HISTORY_ALONE, _TOTUSJH_ALONE)
            }
            skills += measure_skill(
                subset, tested.events[rows], main, alarm_levels[rows], tested.groups[rows], card.seed
            )
    if len(disc):
        main = {MODEL: np.concatenate(for_disc), "recorded patches only": by_patches_alone(disc)}
        events, groups = events_of(disc["disc_class"]), rotations(disc["start"])
        skills += measure_skill(WHOLE_DISC, events, main, DISC_ALARM_LEVEL, groups, card.seed)
    curves = reliability_curves(tested.events, methods[MODEL])
    return replace(card, test=tested.period(), skills=tuple(skills), reliability=curves)
