"""The flares before and after records, on the class scale that a model needs."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.catalogues.sources import DAILY_SOURCES, load_catalogue
from flarerf.solar.classes import QUIET, Scale, class_of, flux_of, on_scale
from flarerf.solar.samples.daily import DISC_COLUMNS, HISTORY, HISTORY_COLUMNS, label_records, window_of

_FROM_CATALOGUE = ["label", "flare_class", *HISTORY_COLUMNS]


def days_needed(times: pd.Series, window: pd.Timedelta) -> pd.DatetimeIndex:
    """The days of the history and the window of forecasts for these times."""
    return pd.date_range(times.min() - max(HISTORY.values()), times.max() + window, normalize=True)


def load_flares(
    records: pd.DataFrame, paths: Sequence[str | os.PathLike[str]] = (), *, scale: Scale = "science"
) -> Catalogue:
    """The flares around the records' times, from these files or folders, or else from NOAA's archives."""
    days = days_needed(dated(records)["T_REC"], window_of(None))
    return load_catalogue(
        days, paths=[*map(Path, paths)], sources=DAILY_SOURCES, scale=scale, need_regions=True
    )


def with_flares(records: pd.DataFrame, catalogue: Catalogue, *, window_hours: int = 24) -> pd.DataFrame:
    """Take labels and earlier flares from the catalogue. For a record without a region they are unknown."""
    numbered = records.reset_index(drop=True).pipe(dated).loc[lambda rows: rows["NOAA_ARS"].fillna("") != ""]
    flares = label_records(numbered[["T_REC", "NOAA_ARS"]], catalogue, window_of(window_hours))
    flares = (
        flares[_FROM_CATALOGUE].set_axis(numbered.index).reindex(range(len(records))).set_axis(records.index)
    )
    kept = records.drop(columns=[*_FROM_CATALOGUE, *DISC_COLUMNS], errors="ignore")
    return pd.concat([kept, flares], axis="columns").assign(
        class_scale=catalogue.scale, window_hours=window_hours
    )


def dated(records: pd.DataFrame) -> pd.DataFrame:
    """The records that have a time, if flares can be looked up for any."""
    if (
        "T_REC" not in records
        or "NOAA_ARS" not in records
        or 0 < len(records) == records["T_REC"].isna().sum()
    ):
        raise InputError("flares can be looked up only for records with a time and a NOAA region")
    return records.dropna(subset="T_REC")


def with_scale(records: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Convert the classes and flare indices of records whose `class_scale` is the other one."""
    if "class_scale" not in records or not (other := records["class_scale"].fillna(scale) != scale).any():
        return records
    listed = records["class_scale"].fillna(scale)
    converted = {}
    for name in records.filter(["flare_class", *HISTORY_COLUMNS, *DISC_COLUMNS]):
        column = records[name]
        if "index" in str(name):
            converted[str(name)] = on_scale(column.astype(float), listed, scale)
        elif "class" in str(name):
            flares = column[other].dropna().loc[lambda classes: classes != QUIET]
            if (flares.str.len() == 1).any():
                raise InputError(
                    f"the table's classes are not on the model's {scale} scale, and the letters in {name} "
                    "cannot be converted; give the flares with --catalogue"
                )
            sizes = {name: flux_of(name) for name in flares.unique()}
            classes = class_of(on_scale(column.map(sizes).astype(float), listed, scale))
            converted[str(name)] = classes.where(classes.notna(), column)
    return records.assign(**converted, class_scale=scale)
