"""Finding the catalogue files for a span of days, in `FLARERF_DATA`, in the cache or at NOAA."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.catalogues.catalogue import Catalogue, merge_catalogues
from flarerf.solar.catalogues.formats import (
    NCEI_REPORT,
    SWPC_EVENTS,
    XRS_REPORT,
    CatalogueFile,
    read_catalogue_file,
)
from flarerf.solar.classes import Scale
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
SAMPLE_SOURCES = (XRS_REPORT, NCEI_REPORT, SWPC_EVENTS)
# A flare without a region leaves its patch looking quiet, and SWPC names the most regions.
DAILY_SOURCES = (SWPC_EVENTS, NCEI_REPORT, XRS_REPORT)
# A region's class and history reach beyond the span, for as long as it takes to cross the disc.
_MARGIN = pd.Timedelta(days=14)
_XRS_SUFFIXES = {2015: "_modifiedreplacedmissingrows", 2017: "-ytd"}
_LAST_XRS_YEAR = 2017


def untracked(items: Sequence[Any], title: str) -> Iterable[Any]:
    return items


def load_catalogue(
    days: pd.DatetimeIndex,
    *,
    paths: Sequence[Path] = (),
    sources: Sequence[str] = SAMPLE_SOURCES,
    scale: Scale = "operational",
    margin: pd.Timedelta = _MARGIN,
    track: Track = untracked,
) -> Catalogue:
    """The flares in and around `days`: from `paths` (files or folders) if any are given, else from NOAA's."""
    if paths:
        found = [file for path in paths for file in (_files_in(path) if path.is_dir() else [path])]
        files = [read_catalogue_file(file) for file in track(found, "Catalogue files")]
    else:
        around = pd.date_range(days[0] - margin, min(days[-1] + margin, pd.Timestamp(remote.utc_now())))
        files = find_catalogue_files(around, sources, track)
    if not any(file.days.isin(days).any() for file in files):
        cause = "; FLARERF_OFFLINE forbids downloads" if is_offline() and not paths else ""
        raise InputError(f"no flare catalogue covers a day from {days[0]:%F} to {days[-1]:%F}{cause}")
    return merge_catalogues(files, scale=scale)


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in (".txt", ".csv"))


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
