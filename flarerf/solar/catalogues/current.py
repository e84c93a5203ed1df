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
from flarerf.solar.catalogues.catalogue import uncovered_days
from flarerf.solar.catalogues.formats import NCEI_REPORT, SWPC_EVENTS, CatalogueFile, read_catalogue_file
from flarerf.solar.catalogues.sources import FOLDERS, Archive
from flarerf.solar.downloads import download, is_transient
from flarerf.solar.regions import full_region, place_of

T = TypeVar("T")

_DAY = pd.Timedelta(days=1)
_RECENT = 30 * _DAY  # No current list is asked about an earlier day.
_DEGREES_A_DAY = 13.2  # the Sun's rotation, as seen from Earth
_LEAVING_LONGITUDE = 70  # A region that was listed this far west may have gone round the limb since.
_NOAA_COLUMNS = {f"{event.lower()}_flare_probability": f"chance_{event}" for event in "CMX"}


@dataclass(frozen=True, kw_only=True)
class Swpc:
    """A source that fails is named to `report`, and is done without. Its replies are never cached."""

    url: str | None = None
    """In place of SWPC's web services and its FTP server."""
    timeout: float = 60
    retries: int = 2
    report: Callable[[str], None]

    def __post_init__(self) -> None:
        remote.check_limits(self.timeout, self.retries)

    def flare_files(self, days: pd.DatetimeIndex, until: pd.Timestamp) -> list[CatalogueFile]:
        """The archive's files for `days`, joined to current lists until all before `until` is covered."""
        now = pd.Timestamp(remote.utc_now())
        days, until = days[days <= now], min(until, now)
        archive = Archive(
            need_regions=True, timeout=self.timeout, retries=self.retries, report=self.report, go_on=True
        )
        files = archive.files(days[days < now.normalize()], [SWPC_EVENTS])
        uncovered = partial(uncovered_days, files, days, until)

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

        None if the list cannot be had, lags, or does not reach back so far.
        """
        if time < remote.utc_now() - _RECENT:
            return None
        rows = self._read(f"{self._services()}json/solar_regions.json", _read_regions)
        if rows is None or rows["date"].min() > time:
            return None
        last_day = rows.loc[rows["date"] <= time, "date"].max()
        # A region can be listed twice, once with nulls.
        rows = rows[rows["date"] == last_day].groupby("region", as_index=False).last()
        if last_day < time.normalize() - _DAY:
            # A day without regions has no row, so the list lags only if its last ones cannot have left.
            self.report(f"NOAA's list of regions has nothing after {last_day:%F}")
            return None if regions_on_disc(rows, (time - last_day).days - 1) else rows[:0]
        return rows

    def _services(self) -> str:
        return remote.folder_address(self.url or FOLDERS["swpc-services"], "SWPC")

    def _read(self, url: str, reader: Callable[[Path], T]) -> T | None:
        if remote.is_offline() and not (self.url and remote.is_loopback(url)):
            return None
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, url.rpartition("/")[2])
            try:
                remote.with_retries(
                    partial(download, url, path, timeout=self.timeout), is_transient, self.retries
                )
                return reader(path)
            except FlarerfError as error:
                self.report(f"SWPC's current list failed: {str(error).replace(str(path), url)}")
                return None


def regions_on_disc(listed: pd.DataFrame, days_later: int = 0) -> list[int]:
    """Those of NOAA's regions that cannot have gone round the limb. One without a position counts."""
    leaving = listed["longitude"] + _DEGREES_A_DAY * days_later >= _LEAVING_LONGITUDE
    return listed.loc[~leaving, "region"].tolist()


def _read_regions(path: Path) -> pd.DataFrame:
    try:
        entries = json.loads(path.read_bytes())
        if not isinstance(entries, list) or not all("observed_date" in entry for entry in entries):
            raise TypeError
        listed = pd.DataFrame(entries).reindex(
            columns=["observed_date", "location", "region", "latitude", "longitude", *_NOAA_COLUMNS]
        )
        numbers = listed.iloc[:, 2:].astype(float)
        place = pd.DataFrame(map(place_of, listed["location"]), columns=["north", "west"], dtype=float)
        rows = (numbers[list(_NOAA_COLUMNS)] / 100).rename(columns=_NOAA_COLUMNS)
        rows = rows.where((rows >= 0) & (rows <= 1)).assign(
            date=pd.to_datetime(listed["observed_date"], format="ISO8601", utc=True)
            .dt.tz_localize(None)
            .dt.normalize(),
            region=full_region(numbers["region"]),
            latitude=numbers["latitude"].fillna(place["north"]),
            longitude=(-numbers["longitude"]).fillna(place["west"]),  # This list counts east as positive.
        )
        return rows.dropna(subset=["date", "region"]).astype({"region": "int64"})
    except (ValueError, TypeError):
        raise InputError(f"{path} is not a list of SWPC's regions") from None
