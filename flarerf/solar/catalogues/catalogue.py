"""One flare table from several catalogue files: one class scale, each flare once, and known coverage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
    sources: pd.Series
    """The kind of file that each day's flares come from. It also has the days that lack too many regions."""

    def on_scale(self, scale: Scale) -> "Catalogue":
        flux = on_scale(self.flares["flux"], self.scale, scale)
        return replace(self, flares=self.flares.assign(flux=flux, goes_class=class_of(flux)), scale=scale)

    def covers(self, since: pd.Series, until: pd.Series) -> np.ndarray:
        """Whether each period, which includes `since` and excludes `until`, is covered throughout."""
        first = since.to_numpy("datetime64[D]")
        last = (until - pd.Timedelta(microseconds=1)).to_numpy("datetime64[D]")
        days = self.days.to_numpy().astype("datetime64[D]")
        covered = np.searchsorted(days, last, side="right") - np.searchsorted(days, first)
        partly_listed = np.zeros(len(last), bool)
        for end in filter(None, (file.listed_until for file in self.files)):
            partly_listed |= (last == np.datetime64(end, "D")) & (until <= end).to_numpy()
        covered += partly_listed & ~np.isin(last, days)
        return covered == (last - first).astype(int) + 1


def merge_catalogues(
    files: Sequence[CatalogueFile], *, scale: Scale = "operational", need_regions: bool = False
) -> Catalogue:
    """Merge one or more files. Each day's flares come from the first file that covers it.

    With `need_regions`, a file covers only its `days_with_regions`, and serves its other days as a last
    resort. On a day that no file serves, the flares that any file does list are kept.
    """
    owner: dict[pd.Timestamp, int] = {}
    covered: dict[pd.Timestamp, int] = {}
    for rank, file in reversed(list(enumerate(files))):
        owner |= dict.fromkeys(file.days, rank)
        covered |= dict.fromkeys(file.days_with_regions if need_regions else file.days, rank)
    owner |= covered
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
    sources = pd.Series([files[rank].kind for rank in owner.values()], pd.DatetimeIndex(list(owner)), object)
    return Catalogue(flares, pd.DatetimeIndex(sorted(covered)), scale, tuple(files), sources.sort_index())


def uncovered_days(
    files: Sequence[CatalogueFile], days: pd.DatetimeIndex, until: pd.Timestamp
) -> pd.DatetimeIndex:
    """Those of `days` that no file covers. The day of `until` need be covered only up to that time."""
    covered = [day for file in files for day in file.days]
    if any((end := file.listed_until) and end >= until and end.date() == until.date() for file in files):
        covered.append(until.normalize())
    return days[~days.isin(covered)]


def peak_time(flares: pd.DataFrame) -> pd.Series:
    """When each flare's class became known: its peak, or failing that its end, or its start."""
    return flares["peak"].fillna(flares["end"]).fillna(flares["start"])


def _without_repeats(flares: pd.DataFrame) -> pd.DataFrame:
    """Drop repeated lines, and reports of one peak by a second satellite or a second file.

    The second arises when two files put a flare's start on different sides of midnight.
    """
    flares = flares.assign(moment=peak_time(flares), unassigned=flares["region"].isna())
    flares = flares.sort_values(["moment", "rank", "unassigned"]).drop_duplicates(
        ["start", "moment", "listed_class"]
    )
    observer = flares.groupby(["rank", "satellite"], dropna=False).ngroup()
    repeat = (flares["moment"].diff() <= SAME_PEAK) & (observer.diff() != 0)
    flares = flares.assign(event=(~repeat).cumsum(), observer=observer).sort_index()
    flares = flares.sort_values(["rank", "unassigned"], kind="stable")
    # One observer's flares are all distinct, however close they are.
    chosen = flares["observer"] == flares.groupby("event")["observer"].transform("first")
    return flares[chosen].sort_index().drop(columns=["moment", "unassigned", "event", "observer"])
