"""NOAA's flare catalogues, each file read into the same columns, with the days that it covers."""

import json
import re
import warnings
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf._util.text import counted, some
from flarerf.errors import InputError
from flarerf.solar.classes import CLASS_PATTERN, flux_of, scale_of_dates, scale_of_satellite
from flarerf.solar.columns import solar_column
from flarerf.solar.regions import full_region, listed_numbers, place_of, signed_longitude
from flarerf.tables import find_column, read_header, read_table

XRS_REPORT = "goes-xrs-report"
NCEI_REPORT = "ncei-report"
SWPC_EVENTS = "swpc-events"
FLARE_LIST = "flare-list"

_DAY = timedelta(days=1)
_TIME = "datetime64[us]"
_COLUMNS: dict[str, Any] = {
    "start": _TIME,
    "peak": _TIME,
    "end": _TIME,
    "listed_class": object,
    "listed_flux": float,
    "listed_scale": object,
    "satellite": object,
    "region": float,
    "longitude": float,
}
# Days on which goes-xrs-report is silent, or falls silent, although SWPC lists flares.
_XRS_UNCOVERED = [
    ("2010-10-01", "2010-10-01"),
    ("2012-03-22", "2012-03-22"),
    ("2012-03-24", "2012-04-01"),
    ("2012-09-11", "2012-09-14"),
    ("2012-10-23", "2012-10-25"),
    ("2012-11-02", "2012-11-14"),
    ("2015-05-22", "2015-06-05"),
    ("2016-05-03", "2016-05-16"),
    ("2017-03-06", "2017-03-07"),
    ("2017-05-18", "2017-05-18"),
]
XRS_LATE_ROWS = ("2015-09-23", "2015-09-30")  # Only NCEI's modified 2015 file has these days.
_LIST_COLUMNS = {
    "start": ("start", "start_time", "event_starttime"),
    "listed_class": ("goes_class", "flare_class", "fl_goescls", "label", "class"),
    "satellite": ("satellite", "obs"),
    "peak": ("peak", "peak_time", "event_peaktime"),
    "end": ("end", "end_time", "event_endtime"),
}


@dataclass(frozen=True, eq=False)
class CatalogueFile:
    """One file's flares, none left out. Times are UT, and longitudes are degrees west."""

    path: Path
    kind: str
    flares: pd.DataFrame
    days: pd.DatetimeIndex
    """The days on which no row means no flare."""
    listed_until: pd.Timestamp | None = None
    """For a list that may stop partway through its last day: that day is covered up to this time."""

    @property
    def has_positions(self) -> bool:
        return self.kind == SWPC_EVENTS or bool(self.flares["longitude"].notna().any())

    @property
    def days_with_regions(self) -> pd.DatetimeIndex:
        """The `days` on which a region without a row can be called quiet.

        That rules out a year in which the file leaves over a third of its flares of at least C without a
        region, where SWPC leaves a sixth at most; and a year from which the small flares were removed.
        """
        if self.kind == SWPC_EVENTS:  # A day's few flares can all lie behind the limb.
            return self.days
        unfit = []
        for year, flares in self.flares.groupby(self.flares["start"].dt.year):
            letters = flares["listed_class"].str[0]
            unassigned = flares.loc[letters >= "C", "region"].isna()
            if unassigned.sum() > max(2, len(unassigned) / 3) or (len(flares) >= 10 and letters.min() >= "M"):
                unfit.append(year)
        return self.days[~self.days.year.isin(unfit)]


def read_catalogue_file(path: Path) -> CatalogueFile:
    """Read a goes-xrs-report, an NCEI flare report, SWPC's events as text or JSON, or a table of flares."""
    with path.open("rb") as file:
        top = file.read(200).removeprefix(b"\xef\xbb\xbf").lstrip()
    if top.startswith(b"31777"):
        return _read_xrs_report(path)
    if top.startswith(b":Product:"):
        return _read_swpc_events(path)
    if re.match(rb"\[\s*[{\]]", top):
        return _read_swpc_json(path)
    header = read_header(path)
    return _read_ncei_report(path, header) if find_column(header, "xrsb_irrad") else _read_list(path, header)


def _typed(flares: pd.DataFrame) -> pd.DataFrame:
    flares = flares.reindex(columns=list(_COLUMNS)).astype(_COLUMNS)
    flares["listed_flux"] = flares["listed_flux"].fillna(flares["listed_class"].map(flux_of).astype(float))
    flares["region"] = full_region(flares["region"])
    flares["longitude"] = signed_longitude(flares["longitude"])
    for name in ("peak", "end"):  # Some files give only the time of day, which may be past midnight.
        flares[name] = flares[name].mask(flares[name] < flares["start"], flares[name] + _DAY)
    return flares


def _spanned_days(flares: pd.DataFrame) -> pd.DatetimeIndex:
    """From the first flare to the last. A file may stop partway through a day, unless it ends a year."""
    if flares.empty:
        return pd.DatetimeIndex([])
    days = pd.date_range(flares["start"].min().normalize(), flares["start"].max().normalize())
    days = days[days.year.isin(flares["start"].dt.year)]  # Users join the files of the years that they need.
    return days if days[-1].is_year_end else days[:-1]


def _lines(path: Path) -> list[str]:
    # DOS ended some files with Ctrl-Z.
    return path.read_text("utf-8-sig", errors="replace").replace("\x1a", "").split("\n")


def _at(day: datetime, clock: str) -> datetime | None:
    parts = re.fullmatch(r"([01]\d|2[0-4])([0-5]\d)", clock)
    return day + timedelta(hours=int(parts[1]), minutes=int(parts[2])) if parts else None


def _read_xrs_report(path: Path) -> CatalogueFile:
    rows = []
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            day = datetime.strptime(line[5:11], "%y%m%d")
            listed_class = f"{line[59]}{int(line[60:63]) / 10}"
            row = {
                "start": _at(day, line[13:17]),
                "end": _at(day, line[18:22]),
                "peak": _at(day, line[23:27]),
                "listed_class": listed_class,
                "listed_scale": "operational",
                "satellite": line[67:71].strip(),
                "region": int(line[80:85].strip() or 0),
                "longitude": place_of(line[28:34])[1],
            }
            if not (row["start"] and re.fullmatch(CLASS_PATTERN, listed_class)):
                raise ValueError
        except (ValueError, IndexError):
            raise InputError(f"{path}: line {number} is not a goes-xrs-report row: {line[:85]!r}") from None
        rows.append(row)
    flares = _typed(pd.DataFrame(rows))
    days = _spanned_days(flares)
    has_late_rows = flares["start"].dt.normalize().isin(pd.date_range(*XRS_LATE_ROWS)[1:-1]).any()
    for period in _XRS_UNCOVERED if has_late_rows else [*_XRS_UNCOVERED, XRS_LATE_ROWS]:
        days = days.difference(pd.date_range(*period))
    return CatalogueFile(path, XRS_REPORT, flares, days)


def _read_swpc_events(path: Path) -> CatalogueFile:
    lines = _lines(path)
    stated = dict(re.findall(r"^:(\w+): *(\d{4} \w+ \d\d(?: \d{4})?)", "\n".join(lines), re.MULTILINE))
    try:
        day = datetime.strptime(stated["Date"], "%Y %m %d")
        created = pd.Timestamp(stated["Created"])
    except (KeyError, ValueError):
        raise InputError(f"{path}: an SWPC event list needs its :Created: and :Date: lines") from None
    events = [line for line in lines if line[:4].strip().isdigit()]
    optical = {line[:4]: line for line in reversed(events) if line[43:46] == "FLA"}
    rows = []
    for line in events:
        if line[43:46] != "XRA":
            continue
        start, peak, end = (_at(day, line[at : at + 4]) for at in (11, 18, 28))
        seen = optical.get(line[:4], "")
        region = next((text for text in (line[76:80], seen[76:80]) if text.strip().isdigit()), "0")
        times = {"start": start or peak or end or day, "peak": peak, "end": end}
        size = line[58:] if start or peak or end else ""
        rows.append(times | _swpc_flare(size, line[34:37], int(region), seen[48:54]))
    has_content = events or any("NO EVENT REPORTS" in line for line in lines)
    return _swpc_file(path, rows, day, min(created, pd.Timestamp(day + _DAY)) if has_content else day)


def _read_swpc_json(path: Path) -> CatalogueFile:
    """SWPC's edited_events.json. It can lag by days, so it covers only the span of its own events."""
    try:
        events = pd.DataFrame(json.loads(path.read_bytes()))
        times = {
            name: pd.to_datetime(events[f"{key}_datetime"], format="ISO8601", utc=True, errors="coerce")
            for name, key in (("start", "begin"), ("peak", "max"), ("end", "end"))
        }
        times = {name: column.dt.tz_localize(None) for name, column in times.items()}
        times["start"] = times["start"].fillna(times["peak"]).fillna(times["end"])
        regions = pd.to_numeric(events["region"]).fillna(0)
        rows = [
            {name: column[at] for name, column in times.items()}
            | _swpc_flare(str(events["particulars1"][at]), str(events["observatory"][at]), regions[at], "")
            for at in events.index[(events["type"] == "XRA") & times["start"].notna()]
        ]
        return _swpc_file(path, rows, times["start"].min().ceil("D"), times["start"].max())
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a list of SWPC's events, or holds none") from None


def _swpc_flare(size: str, observatory: str, region: float, position: str) -> dict[str, Any]:
    """A flare's columns other than its times. Without a legible class and satellite, it has no class."""
    listed_class, satellite = re.match(CLASS_PATTERN, size), re.fullmatch(r"G(\d\d)", observatory)
    if not (listed_class and satellite):
        return {}
    return {
        "listed_class": listed_class[0],
        "listed_scale": scale_of_satellite(int(satellite[1])),
        "satellite": observatory,
        "region": region,
        "longitude": place_of(position)[1],
    }


def _swpc_file(path: Path, rows: list[dict[str, Any]], first_day: datetime, until: datetime) -> CatalogueFile:
    """A flare without a class is still rising, or illegible. Its day is unknown from its start onwards."""
    classless = pd.DatetimeIndex([row["start"] for row in rows if "listed_class" not in row])
    last_day = pd.Timestamp(until).normalize()
    days = pd.date_range(first_day, last_day - _DAY).difference(classless.normalize())
    until = min([until, *classless[classless >= last_day]])
    flares = _typed(pd.DataFrame([row for row in rows if "listed_class" in row]))
    unfinished = pd.Timestamp(until) if first_day <= last_day < until else None
    return CatalogueFile(path, SWPC_EVENTS, flares, days, listed_until=unfinished)


def _read_ncei_report(path: Path, header: list[str]) -> CatalogueFile:
    times = {"start_time": "start", "time": "peak", "end_time": "end"}
    text = {"flare_class": "listed_class", "xrsb_irrad_source": "satellite"}
    numbers = {"xrsb_irrad": "listed_flux", "active_region": "region", "flare_loc_swpc_hgs_lon": "longitude"}
    numbers["flare_loc_xrs_hgs_lon"] = "xrs_longitude"
    names = times | text | numbers
    flares = read_table(path, columns=names, dates=times, text=text, numbers=numbers).rename(columns=names)
    flares = flares.assign(
        start=flares["start"].fillna(flares["peak"]),
        # For small flares the X-ray sensor's own position can be on the wrong side of the Sun.
        longitude=signed_longitude(flares["longitude"]).fillna(flares["xrs_longitude"]),
        listed_flux=flares["listed_flux"].where(flares["listed_flux"] > 0),
        listed_scale="science",
    )
    return _from_table(path, NCEI_REPORT, flares)


def _read_list(path: Path, header: list[str]) -> CatalogueFile:
    if find_column(header, "listed_scale"):
        raise InputError(f"{path} is a merged flare table, which hides its unknown days; give its sources")
    found = {name: find_column(header, *spellings) for name, spellings in _LIST_COLUMNS.items()}
    found |= {role: solar_column(header, role) for role in ("region", "longitude")}
    own = {name: spelling for name, spelling in found.items() if spelling}
    if absent := [
        name.removeprefix("listed_") for name in ("start", "listed_class", "region") if name not in own
    ]:
        raise InputError(
            f"{path} is not one of NOAA's catalogues, and as a table of flares it has no column named "
            + " and none named ".join(map(repr, absent))
        )

    def spelled(*names: str) -> list[str]:
        return [own[name] for name in names if name in own]

    flares = read_table(
        path,
        columns=own.values(),
        dates=spelled("start", "peak", "end"),
        numbers=spelled("longitude"),
        text=spelled("listed_class", "satellite", "region"),
    ).set_axis(list(own), axis="columns")
    regions = listed_numbers(flares["region"])
    _require(~flares.index.to_series().isin(regions.index[regions.index.duplicated()]), path, "one region")
    satellites = flares.get("satellite", pd.Series("", flares.index)).astype(str).str.extract(r"(\d+)")[0]
    scales = satellites.dropna().astype(int).map(scale_of_satellite).reindex(flares.index).astype(object)
    flares = flares.assign(region=regions, listed_scale=scales.fillna(scale_of_dates(flares["start"])))
    return _from_table(path, FLARE_LIST, flares)


def _from_table(path: Path, kind: str, flares: pd.DataFrame) -> CatalogueFile:
    _require(flares["start"].notna(), path, "a start time")
    _require(flares["region"].fillna(0) % 1 == 0, path, "a whole region number")
    classes = flares["listed_class"].astype(str).str.upper().str.replace(" ", "").str.replace(",", ".")
    valid = classes.str.fullmatch(CLASS_PATTERN).fillna(False).astype(bool)
    if valid.mean() <= 0.5:
        _require(valid, path, "a class such as M1.2")
    if len(odd := flares[~valid].fillna({"listed_class": ""})):
        named = [f"{size!r} at {start:%F %R}" for size, start in odd[["listed_class", "start"]].to_numpy()]
        warnings.warn(
            f"{path}: left out {counted(len(odd), 'flare')} without a GOES class ({some(named, 3)}); "
            "the flares of such a day count as unknown",
            stacklevel=1,
        )
    days = _spanned_days(flares).difference(pd.DatetimeIndex(odd["start"]).normalize())
    flares = _typed(flares.assign(listed_class=classes)[valid].reset_index(drop=True))
    last = flares["start"].max()
    until = last if len(flares) and not (odd["start"] >= last.normalize()).any() else None
    return CatalogueFile(path, kind, flares, days, until)


def _require(valid: pd.Series, path: Path, what: str) -> None:
    if not valid.all():
        raise InputError(f"{path}: flare {int(valid.argmin()) + 1} needs {what}")
