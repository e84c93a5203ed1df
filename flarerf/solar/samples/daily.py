"""Each record's flares: those of the window after it, and those before it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import whole_number
from flarerf.solar.catalogues.catalogue import Catalogue, peak_time
from flarerf.solar.classes import BASE_FLUX, QUIET, class_of
from flarerf.solar.regions import by_region

RANKS = {letter: rank for rank, letter in enumerate(QUIET + "BCMX")}
DAY = pd.Timedelta(days=1)
HISTORY = {"24h": DAY, "7d": 7 * DAY}
LABELS = ("flare_class", "label", "flare_index", "unassigned_class")
HISTORY_COLUMNS = tuple(f"past_{what}_{span}" for span in HISTORY for what in ("class", "index", "count"))
DISC_HISTORY_COLUMNS = tuple(f"past_disc_index_{span}" for span in HISTORY)
DISC_COLUMNS = ("disc_class", *DISC_HISTORY_COLUMNS)


def window_of(hours: int | None) -> pd.Timedelta:
    """How long a label looks ahead: by default a day."""
    if hours is None:
        return DAY
    return pd.Timedelta(hours=whole_number("the window in hours", hours, lowest=12, highest=72))


def label_records(records: pd.DataFrame, catalogue: Catalogue, window: pd.Timedelta = DAY) -> pd.DataFrame:
    """Add `LABELS` and `HISTORY_COLUMNS` to records that have T_REC and NOAA_ARS.

    A value is missing where the catalogue does not cover its whole period. Flares below B1 do not count.
    """
    records = records.reset_index(drop=True)
    times, flares = records["T_REC"], counted_flares(catalogue)
    regions = by_region(records[["T_REC", "NOAA_ARS"]]).reset_index(names="record").drop_duplicates()
    pairs = regions.merge(flares.dropna(subset="region").astype({"region": "int64"}), on="region")
    past = {
        f"past_{what}_{span}": values
        for span, length in HISTORY.items()
        for what, values in _before(pairs, times, length, catalogue).items()
    }
    future = _after(pairs, times, window, catalogue)
    unassigned = _nearby(times, flares[flares["region"].isna()], pd.Timedelta(0), window)
    return records.assign(
        **past,
        flare_class=future["class"],
        label=future["class"].map(lambda name: name[0], na_action="ignore"),
        flare_index=future["index"],
        unassigned_class=_after(unassigned, times, window, catalogue)["class"],
    )


def disc_flares(times: pd.Series, catalogue: Catalogue, window: pd.Timedelta = DAY) -> pd.DataFrame:
    """`DISC_COLUMNS` for each time: the flares anywhere on the Sun, with a region or without."""
    codes, distinct = pd.factorize(times)
    moments = pd.Series(distinct)
    # The extra day is for a flare that starts before the past week and peaks within it.
    pairs = _nearby(moments, counted_flares(catalogue), max(HISTORY.values()) + DAY, window)
    columns = [_after(pairs, moments, window, catalogue)["class"]]
    columns += [_before(pairs, moments, length, catalogue)["index"] for length in HISTORY.values()]
    return pd.concat(columns, axis="columns", keys=DISC_COLUMNS).iloc[codes].set_axis(times.index)


def counted_flares(catalogue: Catalogue) -> pd.DataFrame:
    """The flares of at least B1, each with a `peak`."""
    flares = catalogue.flares[catalogue.flares["goes_class"] >= "B"]
    return flares[["start", "region", "flux", "goes_class"]].assign(peak=peak_time(flares))


def class_ranks(classes: pd.Series) -> NDArray[np.float64]:
    """0 for no flare or class A, and 1 to 4 for B to X."""
    codes, names = pd.factorize(classes)
    return np.array([*(RANKS[name[0].replace("A", QUIET)] for name in names), np.nan])[codes]


def _nearby(
    times: pd.Series, flares: pd.DataFrame, before: pd.Timedelta, after: pd.Timedelta
) -> pd.DataFrame:
    """Pair each time, as a `record`, with the flares that start from `before` it until `after` it."""
    first, last = (flares["start"].searchsorted(times + shift) for shift in (-before, after))
    records = np.repeat(np.arange(len(times)), last - first)
    places = np.arange(len(records)) + (last - np.cumsum(last - first))[records]
    return flares.iloc[places].assign(record=records, T_REC=times.to_numpy()[records])


def _after(pairs: pd.DataFrame, times: pd.Series, length: pd.Timedelta, catalogue: Catalogue) -> pd.DataFrame:
    wait = pairs["start"] - pairs["T_REC"]
    return _summary(pairs[(wait >= pd.Timedelta(0)) & (wait < length)], times, length, catalogue)


def _before(
    pairs: pd.DataFrame, times: pd.Series, length: pd.Timedelta, catalogue: Catalogue
) -> pd.DataFrame:
    age = pairs["T_REC"] - pairs["peak"]  # A flare that has not peaked has no class yet.
    return _summary(pairs[(age > pd.Timedelta(0)) & (age <= length)], times - length, length, catalogue)


def _summary(
    pairs: pd.DataFrame, since: pd.Series, length: pd.Timedelta, catalogue: Catalogue
) -> pd.DataFrame:
    """Each record's largest `class`, flare `index` and `count`, where the catalogue covers its period."""
    flux = pairs.groupby("record")["flux"].agg(["max", "sum", "size"]).reindex(since.index)
    columns = {
        "class": class_of(flux["max"]).fillna(QUIET),
        # Abramenko (2005): a C1 flare a day is 1, and an M1 is 10.
        "index": (flux["sum"].fillna(0) / BASE_FLUX["C"] / (length / DAY)).round(6),
        "count": flux["size"].fillna(0).astype("Int64"),
    }
    return pd.DataFrame(columns)[catalogue.covers(since, since + length)].reindex(since.index)
