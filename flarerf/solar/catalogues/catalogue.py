"""One flare table from several catalogue files: one class scale, each flare once, and known coverage."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarerf.solar.catalogues.formats import CatalogueFile
from flarerf.solar.classes import Scale, class_of, on_scale

SAME_PEAK = pd.Timedelta(minutes=5)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """`flares` are in order of `start`, with `flux` and `goes_class` on `scale`."""

    flares: pd.DataFrame
    days: pd.DatetimeIndex
    """The days that some file covers. On any other day, flares are unknown."""
    scale: Scale
    files: tuple[CatalogueFile, ...]

    def covers(self, since: pd.Series, until: pd.Series) -> np.ndarray:
        """Whether each period, which includes `since` and excludes `until`, is covered throughout."""
        first = since.to_numpy("datetime64[D]")
        last = (until - pd.Timedelta(microseconds=1)).to_numpy("datetime64[D]")
        days = self.days.to_numpy().astype("datetime64[D]")
        covered = np.searchsorted(days, last, side="right") - np.searchsorted(days, first)
        begun = np.zeros(len(last), bool)
        for end in filter(None, (file.listed_until for file in self.files)):
            begun |= (last == np.datetime64(end, "D")) & (until <= end).to_numpy()
        covered += begun & ~np.isin(last, days)
        return covered == (last - first).astype(int) + 1


def merge_catalogues(files: Sequence[CatalogueFile], *, scale: Scale = "operational") -> Catalogue:
    """Merge one or more files. Each day's flares come from the first file that covers it.

    On a day that none covers, the flares that any file does list are kept.
    """
    owner: dict[pd.Timestamp, int] = {}
    for rank, file in reversed(list(enumerate(files))):
        owner.update(dict.fromkeys(file.days, rank))
    flares = pd.concat([file.flares for file in files], ignore_index=True)
    ranks = np.repeat(np.arange(len(files)), [len(file.flares) for file in files])
    flares["rank"] = ranks
    flares["catalogue"] = np.array([file.kind for file in files], object)[ranks]
    flares["position_expected"] = np.array([file.has_positions for file in files])[ranks]
    owners = np.array([owner.get(day, -1) for day in flares["start"].dt.normalize()])
    flares = _without_repeats(flares[(owners == ranks) | (owners < 0)])

    flux = on_scale(flares["listed_flux"], flares["listed_scale"], scale)
    flares.insert(3, "goes_class", class_of(flux))
    flares.insert(4, "flux", flux)
    flares = flares.drop(columns=["rank", "listed_flux"]).astype({"region": "Int64"})
    flares = flares.sort_values("start", kind="stable", ignore_index=True)
    return Catalogue(flares, pd.DatetimeIndex(sorted(owner)), scale, tuple(files))


def peak_time(flares: pd.DataFrame) -> pd.Series:
    """When each flare's class became known: its peak, or failing that its end, or its start."""
    return flares["peak"].fillna(flares["end"]).fillna(flares["start"])


def _without_repeats(flares: pd.DataFrame) -> pd.DataFrame:
    """Drop repeated lines, and reports of one peak by a second satellite or a second file.

    The second arises when two files put a flare's start on different sides of midnight.
    """
    flares = flares.assign(moment=peak_time(flares), unplaced=flares["region"].isna())
    flares = flares.sort_values(["moment", "rank", "unplaced"]).drop_duplicates(
        ["start", "moment", "listed_class"]
    )
    observer = flares.groupby(["rank", "satellite"], dropna=False).ngroup()
    repeat = (flares["moment"].diff() <= SAME_PEAK) & (observer.diff() != 0)
    flares = flares.assign(event=(~repeat).cumsum(), observer=observer).sort_index()
    flares = flares.sort_values(["rank", "unplaced"], kind="stable")
    # One observer's flares are all distinct, however close they are.
    chosen = flares["observer"] == flares.groupby("event")["observer"].transform("first")
    return flares[chosen].sort_index().drop(columns=["moment", "unplaced", "event", "observer"])
