"""Finding the catalogue files for a span of days, in `FLARERF_DATA`, in the cache or at NOAA."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.catalogue_formats import (
    NCEI_REPORT,
    SWPC_EVENTS,
    XRS_REPORT,
    CatalogueFile,
    read_catalogue_file,
)
from flarerf.solar.downloads import NotPublishedError, UnavailableError, fetch, is_offline

Track = Callable[[Sequence[Any], str], Iterable[Any]]
"""Goes through a list while showing progress under a title."""

FOLDERS = {
    XRS_REPORT: "https://www.ngdc.noaa.gov/stp/space-weather/solar-data/solar-features/solar-flares/"
    "x-rays/goes/xrs/",
    NCEI_REPORT: "https://data.ngdc.noaa.gov/platforms/solar-space-observing-satellites/goes/multi/l2/"
    "data/xrsf-l2-flrpt_science/csv/",
    SWPC_EVENTS: "https://www.ngdc.noaa.gov/stp/space-weather/swpc-products/daily_reports/"
    "solar_event_reports/",
}
_XRS_SUFFIXES = {2015: "_modifiedreplacedmissingrows", 2017: "-ytd"}
_LAST_XRS_YEAR = 2017


def untracked(items: Sequence[Any], title: str) -> Iterable[Any]:
    return items


def find_catalogue_files(
    days: pd.DatetimeIndex, sources: Sequence[str], track: Track = untracked
) -> list[CatalogueFile]:
    """The files of each source in turn, for the days that the sources before it leave uncovered.

    A file that NOAA does not have, or that is not at hand offline, leaves its days uncovered. A failed
    download is an error, so that a table never depends on the state of the network.
    """
    if unknown := [source for source in sources if source not in FOLDERS]:
        raise InputError(f"no catalogue is named {unknown[0]!r}; choose from {', '.join(FOLDERS)}")
    files: list[CatalogueFile] = []
    for source in sources:
        for name, address, last_day in track(list(_wanted(source, days)), source):
            if file := _obtain(name, FOLDERS[source] + address, last_day):
                files.append(file)
        days = days[~days.isin([day for file in files for day in file.days])]
    return files


def _wanted(source: str, days: pd.DatetimeIndex) -> Iterator[tuple[str, str, datetime]]:
    """Each file's local name, its address within the source's folder, and the last day in it."""
    if source == SWPC_EVENTS:
        for day in days:
            yield f"swpc-events/{day:%Y%m%d}events.txt", f"{day:%Y/%m/%Y%m%d}events.txt", day
        return
    for year in days.year.unique():
        if source == NCEI_REPORT:
            name = f"sci_xrsf-l2-flrpt_geo_y{year}_v1-0-1.csv"
            yield f"ncei-science/{name}", name, datetime(year, 12, 31)
        elif year <= _LAST_XRS_YEAR:
            name = f"goes-xrs-report_{year}{_XRS_SUFFIXES.get(year, '')}.txt"
            yield f"goes-xrs-report/{name}", name, datetime(year, 12, 31)


def _obtain(name: str, url: str, last_day: datetime) -> CatalogueFile | None:
    def may_pass(error: Exception) -> bool:
        return type(error) is UnavailableError and not is_offline()

    download = partial(fetch, name, url, check=read_catalogue_file, max_age=remote.allowed_age(last_day))
    try:
        path = remote.with_retries(download, may_pass=may_pass, retries=remote.RETRIES)
    except InputError as error:
        raise UnavailableError(f"{url} did not give a flare catalogue ({error})") from None
    except UnavailableError as error:
        if isinstance(error, NotPublishedError) or is_offline():
            return None
        raise
    return read_catalogue_file(path)
