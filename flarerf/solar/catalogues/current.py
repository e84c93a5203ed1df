"""SWPC's current lists: the flares that its archive does not have yet, and its own regional forecasts."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd

from flarerf.errors import FlarerfError, InputError
from flarerf.solar import remote
from flarerf.solar.catalogues.formats import NCEI_REPORT, SWPC_EVENTS, CatalogueFile, read_catalogue_file
from flarerf.solar.catalogues.sources import FOLDERS, Archive
from flarerf.solar.downloads import UnavailableError, download
from flarerf.solar.regions import full_region

T = TypeVar("T")

_DAY = pd.Timedelta(days=1)
_RECENT = 30 * _DAY  # No current list is asked about an earlier day.
_NOAA_COLUMNS = {f"{event.lower()}_flare_probability": f"chance_{event}" for event in "CMX"}


@dataclass(frozen=True, kw_only=True)
class Swpc:
    """A source that fails is named to `report`, and is done without. Its replies are never cached."""

    url: str | None = None
    """In place of SWPC's web services and its FTP server."""
    timeout: float = 60
    retries: int = 2
    report: Callable[[str], None]

    def flare_files(self, days: pd.DatetimeIndex, until: pd.Timestamp) -> list[CatalogueFile]:
        """The archive's files for `days`, joined to current lists until all before `until` is covered."""
        now = pd.Timestamp(remote.utc_now())
        days, until = days[days <= now], min(until, now)
        archive = Archive(need_regions=True, retries=self.retries, report=self.report, go_on=True)
        files = archive.files(days[days < now.normalize()], [SWPC_EVENTS])

        def uncovered() -> pd.DatetimeIndex:
            covered = [day for file in files for day in file.days]
            if any(file.listed_until and file.listed_until >= until for file in files):
                covered.append(until.normalize())
            return days[~days.isin(covered)]

        def add(url: str) -> bool:
            if (uncovered() >= now - _RECENT).any() and (file := self._read(url, read_catalogue_file)):
                files.append(file)
                return True
            return False

        add(f"{self._services()}text/solar-geophysical-event-reports.txt")
        add(f"{self._services()}json/edited_events.json")
        for day in () if self.url else uncovered()[::-1]:
            if day < now.normalize() and not add(f"{FOLDERS['swpc-recent']}{day:%Y%m%d}events.txt"):
                break
        return files + archive.files(uncovered().difference([now.normalize()]), [NCEI_REPORT])

    def regions(self, time: pd.Timestamp) -> pd.DataFrame | None:
        """NOAA's regions and its probabilities for them, by its report of that day or else the day before.

        None if the list cannot be had, or does not reach back so far.
        """
        if time < remote.utc_now() - _RECENT:
            return None
        rows = self._read(f"{self._services()}json/solar_regions.json", _read_regions)
        if rows is None or rows["date"].min() > time:
            return None
        rows = rows[rows["date"].between(time.normalize() - _DAY, time)]
        rows = rows[rows["date"] == rows["date"].max()]
        return rows.groupby("region", as_index=False).last()  # A region can be listed twice, once with nulls.

    def _services(self) -> str:
        return remote.folder_address(self.url or FOLDERS["swpc-services"], "SWPC")

    def _read(self, url: str, reader: Callable[[Path], T]) -> T | None:
        if remote.is_offline() and not (self.url and remote.is_loopback(url)):
            return None
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, url.rpartition("/")[2])
            try:
                remote.with_retries(
                    partial(download, url, path, timeout=self.timeout),
                    is_transient=lambda error: type(error) is UnavailableError,
                    retries=self.retries,
                )
                return reader(path)
            except FlarerfError as error:
                self.report(f"SWPC's current list failed: {str(error).replace(str(path), url)}")
                return None


def _read_regions(path: Path) -> pd.DataFrame:
    try:
        entries = json.loads(path.read_bytes())
        if not isinstance(entries, list):
            raise TypeError
        listed = pd.DataFrame(entries).reindex(
            columns=["observed_date", "region", "latitude", "longitude", *_NOAA_COLUMNS]
        )
        numbers = listed.iloc[:, 1:].astype(float)
        rows = (numbers[list(_NOAA_COLUMNS)] / 100).rename(columns=_NOAA_COLUMNS)
        rows = rows.where((rows >= 0) & (rows <= 1)).assign(
            date=pd.to_datetime(listed["observed_date"], format="ISO8601", utc=True)
            .dt.tz_localize(None)
            .dt.normalize(),
            region=full_region(numbers["region"]),
            latitude=numbers["latitude"],
            longitude=-numbers["longitude"],  # This list alone counts east as positive.
        )
        return rows.dropna(subset=["date", "region"]).astype({"region": "int64"})
    except (ValueError, TypeError):
        raise InputError(f"{path} is not a list of SWPC's regions") from None
