"""Each record's flares: those of the 24 hours after it, and those before it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.solar.catalogues.catalogue import Catalogue, peak_time
from flarerf.solar.classes import BASE_FLUX, class_of
from flarerf.solar.regions import by_region

QUIET = "N"
RANKS = {letter: rank for rank, letter in enumerate(QUIET + "BCMX")}
DAY = pd.Timedelta(days=1)
HISTORY = {"24h": DAY, "7d": 7 * DAY}
LABELS = ("flare_class", "label", "flare_index", "unassigned_class")
HISTORY_COLUMNS = tuple(f"past_{what}_{span}" for span in HISTORY for what in ("class", "index", "count"))


def label_records(records: pd.DataFrame, catalogue: Catalogue) -> pd.DataFrame:
    """Add `LABELS` and `HISTORY_COLUMNS` to records that have T_REC and NOAA_ARS.

    A value is missing where the catalogue does not cover its whole period. Flares below B1 do not count.
    """
    records = records.reset_index(drop=True)
    time = records["T_REC"]
    flares = catalogue.flares[catalogue.flares["goes_class"].str[0] != "A"]
    flares = flares[["start", "region", "flux"]].assign(peak=peak_time(flares))
    regions = by_region(records[["T_REC", "NOAA_ARS"]]).reset_index(names="record").drop_duplicates()
    pairs = regions.merge(flares.dropna(subset="region").astype({"region": "int64"}), on="region")

    def summary(chosen: pd.DataFrame, since: pd.Series, length: pd.Timedelta) -> pd.DataFrame:
        flux = chosen.groupby("record")["flux"].agg(["max", "sum", "size"]).reindex(records.index)
        columns = {
            "class": class_of(flux["max"]).fillna(QUIET),
            # Abramenko (2005): a C1 flare a day is 1, an M1 is 10.
            "index": (flux["sum"].fillna(0) / BASE_FLUX["C"] / (length / DAY)).round(6),
            "count": flux["size"].fillna(0).astype("Int64"),
        }
        return pd.DataFrame(columns)[catalogue.covers(since, since + length)].reindex(records.index)

    def following(candidates: pd.DataFrame) -> pd.DataFrame:
        wait = candidates["start"] - candidates["T_REC"]
        return summary(candidates[(wait >= pd.Timedelta(0)) & (wait < DAY)], time, DAY)

    added: dict[str, pd.Series] = {}
    # A flare that has not peaked has no class yet, so it is not history.
    age = pairs["T_REC"] - pairs["peak"]
    for span, length in HISTORY.items():
        past = summary(pairs[(age > pd.Timedelta(0)) & (age <= length)], time - length, length)
        added |= {f"past_{what}_{span}": values for what, values in past.items()}

    future = following(pairs)
    added |= {
        "flare_class": future["class"],
        "label": _letter(future["class"]),
        "flare_index": future["index"],
    }
    unassigned = flares[flares["region"].isna()]
    days = pd.concat([time.dt.normalize(), time.dt.normalize() + DAY]).to_frame("day").assign(T_REC=time)
    nearby = days.reset_index(names="record").merge(unassigned.assign(day=unassigned["start"].dt.normalize()))
    return records.assign(**added, unassigned_class=following(nearby)["class"])


def class_ranks(classes: pd.Series) -> NDArray[np.float64]:
    """0 for no flare, and 1 to 4 for B to X."""
    codes, names = pd.factorize(classes)
    return np.array([*(RANKS[name[0]] for name in names), np.nan])[codes]


def _letter(classes: pd.Series) -> pd.Series:
    return classes.map(lambda name: name[0], na_action="ignore")
