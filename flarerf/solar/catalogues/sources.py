"""Finding the catalogue files for a span of days, in `FLARERF_DATA`, in the cache or at NOAA."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf._util.progress import track
from flarerf._util.text import counted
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
from flarerf.solar.downloads import (
    TIMEOUT_SECONDS,
    NotPublishedError,
    UnavailableError,
    cache_folder,
    fetch,
    supplied_folder,
)

FOLDERS = {
    XRS_REPORT: "https://www.ngdc.noaa.gov/stp/space-weather/solar-data/solar-features/solar-flares/"
    "x-rays/goes/xrs/",
    NCEI_REPORT: "https://data.ngdc.noaa.gov/platforms/solar-space-observing-satellites/goes/multi/l2/"
    "data/xrsf-l2-flrpt_science/csv/",
    SWPC_EVENTS: "https://www.ngdc.noaa.gov/stp/space-weather/swpc-products/daily_reports/"
    "solar_event_reports/",
    "swpc-services": "https://services.swpc.noaa.gov/",
    "swpc-recent": "ftp://ftp.swpc.noaa.gov/pub/indices/events/",
}
SAMPLE_SOURCES = (XRS_REPORT, NCEI_REPORT, SWPC_EVENTS)
# A flare without a region leaves its patch looking quiet, and SWPC names the most regions.
DAILY_SOURCES = (SWPC_EVENTS, NCEI_REPORT, XRS_REPORT)
# A region's class and history reach beyond the span, for as long as it takes to cross the disc.
_MARGIN = pd.Timedelta(days=14)
_XRS_SUFFIXES = {2015: "_modifiedreplacedmissingrows", 2017: "-ytd"}
_LAST_XRS_YEAR = 2017
_NCEI_NAME = re.compile(r"sci_xrsf-l2-flrpt_geo_y(\d{4})_v(\d+)-(\d+)-(\d+)\.csv")
_SWPC_ARCHIVE_LAG = pd.Timedelta(days=4)


def load_catalogue(
    days: pd.DatetimeIndex,
    *,
    paths: Sequence[Path] = (),
    sources: Sequence[str] = SAMPLE_SOURCES,
    scale: Scale = "operational",
    need_regions: bool = False,
) -> Catalogue:
    """The flares in and around `days`: from `paths` (files or folders) if any are given, else from NOAA's.

    With `need_regions`, a later source is preferred where an earlier one leaves many flares without a region.
    """
    if paths:
        files = read_catalogue_files(paths)
    else:
        around = pd.date_range(days[0] - _MARGIN, min(days[-1] + _MARGIN, pd.Timestamp(remote.utc_now())))
        files = Archive(need_regions=need_regions).files(around, sources)
    if not any(file.days.isin(days).any() for file in files):
        cause = "; FLARERF_OFFLINE forbids downloads" if remote.is_offline() and not paths else ""
        raise InputError(f"no flare catalogue covers a day from {days[0]:%F} to {days[-1]:%F}{cause}")
    return merge_catalogues(files, scale=scale, need_regions=need_regions)


def read_catalogue_files(paths: Sequence[Path]) -> list[CatalogueFile]:
    """Read each file, and the text, CSV and JSON files within each folder."""
    found = []
    for path in paths:
        inside = [file for file in path.rglob("[!.]*") if file.suffix.lower() in (".txt", ".csv", ".json")]
        if path.is_dir() and not inside:
            raise InputError(f"the folder {path} holds no .txt, .csv or .json file of flares")
        found += sorted(inside) or [path]
    return [read_catalogue_file(file) for file in track(found, "Catalogue files")]


@dataclass(frozen=True, kw_only=True)
class Archive:
    """NOAA's archives. A file that they lack, or that is not at hand offline, leaves its days uncovered."""

    need_regions: bool = False
    timeout: float = TIMEOUT_SECONDS
    retries: int = remote.RETRIES
    report: Callable[[str], None] = warnings.warn
    """Is told of each source that lacks files."""
    go_on: bool = False
    """Report a failed download too. By default it is an error, so that no table depends on the network."""

    def files(self, days: pd.DatetimeIndex, sources: Sequence[str]) -> list[CatalogueFile]:
        """The files of each source in turn, for the days that the sources before it leave uncovered."""
        if unknown := [source for source in sources if source not in SAMPLE_SOURCES]:
            raise InputError(f"no catalogue is named {unknown[0]!r}; choose from {', '.join(SAMPLE_SOURCES)}")
        files = []
        for source in sources:
            try:
                for file in self._files_of(source, days) if len(days) else ():
                    files.append(file)
                    days = days.difference(file.days_with_regions if self.need_regions else file.days)
            except UnavailableError as error:
                if not self.go_on:
                    raise
                self.report(f"{source} failed: {error}")
        return files

    def _files_of(self, source: str, days: pd.DatetimeIndex) -> Iterator[CatalogueFile]:
        absent = []
        for name, address, last_day in track(list(self._wanted(source, days)), source):
            url = FOLDERS[source] + address
            try:
                path = self._fetch(name, url, check=read_catalogue_file, max_age=remote.allowed_age(last_day))
            except InputError as error:
                raise UnavailableError(f"{url} did not give a flare catalogue ({error})") from None
            if path:
                yield read_catalogue_file(path)
            elif source != SWPC_EVENTS or last_day < remote.utc_now() - _SWPC_ARCHIVE_LAG:
                absent.append(url)
        if absent and not remote.is_offline():
            self.report(f"{source} lacks {counted(len(absent), 'file')}, beginning with {absent[0]}")

    def _wanted(self, source: str, days: pd.DatetimeIndex) -> Iterator[tuple[str, str, datetime]]:
        """Each file's local name, its address within the source's folder, and the last day in it."""
        if source == SWPC_EVENTS:
            for day in days:
                yield f"swpc-events/{day:%Y%m%d}events.txt", f"{day:%Y/%m/%Y%m%d}events.txt", day
            return
        for year in days.year.unique():
            if source == NCEI_REPORT:
                name = self._ncei_name(year)
                yield f"ncei-science/{name}", name, datetime(year, 12, 31)
            elif year <= _LAST_XRS_YEAR:
                name = f"goes-xrs-report_{year}{_XRS_SUFFIXES.get(year, '')}.txt"
                yield f"goes-xrs-report/{name}", name, datetime(year, 12, 31)

    def _ncei_name(self, year: int) -> str:
        """NCEI renames its files with each version, so take the newest that a folder lists."""
        for listing in self._ncei_listings():
            if names := [name for name in _NCEI_NAME.finditer(listing) if int(name[1]) == year]:
                return max(names, key=lambda name: tuple(map(int, name.groups())))[0]
        return f"sci_xrsf-l2-flrpt_geo_y{year}_v1-0-1.csv"

    def _ncei_listings(self) -> Iterator[str]:
        """Those of the user's folder, of NCEI's and of the cache."""

        def names_in(folder: Path | None) -> str:
            return " ".join(path.name for path in folder.glob("ncei-science/*.csv")) if folder else ""

        yield names_in(supplied_folder())
        if not remote.is_offline():
            page = self._fetch("ncei-science/index.html", FOLDERS[NCEI_REPORT], max_age=remote.SHORT_LIFE)
            yield page.read_text("latin-1") if page else ""
        yield names_in(cache_folder())

    def _fetch(self, name: str, url: str, **options: Any) -> Path | None:
        """None if the server has no such file, or if there is no copy offline."""
        with suppress(UnavailableError if remote.is_offline() else NotPublishedError):
            return fetch(name, url, timeout=self.timeout, retries=self.retries, **options)
        return None
