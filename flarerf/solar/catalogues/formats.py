"""NOAA's flare catalogues, each file read into the same columns, with the days that it covers."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar.classes import CLASS_PATTERN, flux_of, scale_of_satellite
from flarerf.tables import find_column, read_header, read_table

XRS_REPORT, NCEI_REPORT, SWPC_EVENTS, FLARE_LIST = (
    "goes-xrs-report",
    "ncei-report",
    "swpc-events",
    "flare-list",
)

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
_XRS_GAPS = [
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
XRS_LATE_ROWS = ("2015-09-23", "2015-09-30")  # a gap that only NCEI's modified 2015 file fills
_LIST_COLUMNS = {
    "start": ("start", "start_time"),
    "listed_class": ("goes_class", "flare_class", "label", "class"),
    "satellite": ("satellite", "obs"),
    "region": ("region", "noaa_ar", "AR"),
    "peak": ("peak", "peak_time"),
    "end": ("end", "end_time"),
    "longitude": ("longitude",),
}


@dataclass(frozen=True, eq=False)
class CatalogueFile:
    """One file's flares, none left out. Times are UT, and longitudes are degrees west."""

    path: Path
    kind: str
    flares: pd.DataFrame
    days: pd.DatetimeIndex
    """The days on which no row means no flare."""
    has_positions: bool = True
    listed_until: pd.Timestamp | None = None
    """For a list that was made during its day: that day is covered up to this time."""


def read_catalogue_file(path: Path) -> CatalogueFile:
    """Read a goes-xrs-report, an NCEI flare report, SWPC's daily events or a table of flares."""
    with path.open("rb") as file:
        top = file.read(200).removeprefix(b"\xef\xbb\xbf").lstrip()
    if top.startswith(b"31777"):
        return _read_xrs_report(path)
    if top.startswith(b":Product:"):
        return _read_swpc_events(path)
    header = read_header(path)
    return _read_ncei_report(path, header) if find_column(header, "xrsb_irrad") else _read_list(path, header)


def full_region(numbers: pd.Series) -> pd.Series:
    """NOAA region numbers of the SDO era, which catalogues cut to four digits. Zero is no region."""
    return numbers.where(numbers >= 10_000, numbers + 10_000).where(numbers > 0)


def _typed(flares: pd.DataFrame) -> pd.DataFrame:
    flares = flares.reindex(columns=list(_COLUMNS)).astype(_COLUMNS)
    flares["listed_flux"] = flares["listed_flux"].fillna(flares["listed_class"].map(flux_of).astype(float))
    flares["region"] = full_region(flares["region"])
    for name in ("peak", "end"):  # given as times of day, which may be past midnight
        flares[name] = flares[name].mask(flares[name] < flares["start"], flares[name] + timedelta(days=1))
    return flares


def _spanned_days(flares: pd.DataFrame) -> pd.DatetimeIndex:
    """From the first flare to the last. A file may stop partway through a day, unless it ends a year."""
    if flares.empty:
        return pd.DatetimeIndex([])
    days = pd.date_range(flares["start"].min().normalize(), flares["start"].max().normalize())
    return days if days[-1].is_year_end else days[:-1]


def _lines(path: Path) -> list[str]:
    # DOS ended some files with Ctrl-Z.
    return path.read_text("utf-8-sig", errors="replace").replace("\x1a", "").split("\n")


def _at(day: datetime, clock: str) -> datetime | None:
    parts = re.fullmatch(r"([01]\d|2[0-4])([0-5]\d)", clock)
    return day + timedelta(hours=int(parts[1]), minutes=int(parts[2])) if parts else None


def _longitude(position: str) -> int | None:
    parts = re.fullmatch(r"[NS]\d\d([EW])(\d\d)", position)
    return int(parts[2]) * (-1 if parts[1] == "E" else 1) if parts else None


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
                "longitude": _longitude(line[28:34]),
            }
            if not (row["start"] and re.fullmatch(CLASS_PATTERN, listed_class)):
                raise ValueError
        except (ValueError, IndexError):
            raise InputError(f"{path}: line {number} is not a goes-xrs-report row: {line[:85]!r}") from None
        rows.append(row)
    flares = _typed(pd.DataFrame(rows))
    days = _spanned_days(flares)
    has_late_rows = flares["start"].dt.normalize().isin(pd.date_range(*XRS_LATE_ROWS)[1:-1]).any()
    for gap in _XRS_GAPS if has_late_rows else [*_XRS_GAPS, XRS_LATE_ROWS]:
        days = days.difference(pd.date_range(*gap))
    return CatalogueFile(path, XRS_REPORT, flares, days, bool(flares["longitude"].notna().any()))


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
    rows, legible = [], True
    for line in events:
        if line[43:46] != "XRA":
            continue
        start, peak, end = (_at(day, line[at : at + 4]) for at in (11, 18, 28))
        listed_class = re.match(CLASS_PATTERN, line[58:])
        satellite = re.fullmatch(r"G(\d\d)", line[34:37])
        if not (listed_class and satellite and (start or peak or end)):
            legible = False  # which leaves the day to another source
            continue
        seen = optical.get(line[:4], "")
        region = next((text for text in (line[76:80], seen[76:80]) if text.strip().isdigit()), "0")
        rows.append(
            {
                "start": start or peak or end,
                "peak": peak,
                "end": end,
                "listed_class": listed_class[0],
                "listed_scale": scale_of_satellite(int(satellite[1])),
                "satellite": satellite[0],
                "region": int(region),
                "longitude": _longitude(seen[48:54]),
            }
        )
    sound = legible and (bool(events) or any("NO EVENT REPORTS" in line for line in lines))
    days = pd.DatetimeIndex([day] if sound and created.normalize() > day else [])
    until = created if sound and created.normalize() == day else None
    return CatalogueFile(path, SWPC_EVENTS, _typed(pd.DataFrame(rows)), days, listed_until=until)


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
        longitude=flares["longitude"].fillna(flares["xrs_longitude"]),
        listed_flux=flares["listed_flux"].where(flares["listed_flux"] > 0),
        listed_scale="science",
    )
    return _from_table(path, NCEI_REPORT, flares)


def _read_list(path: Path, header: list[str]) -> CatalogueFile:
    if find_column(header, "listed_scale"):
        raise InputError(f"{path} is a merged flare table, which hides its unknown days; give its sources")
    found = {name: find_column(header, *spellings) for name, spellings in _LIST_COLUMNS.items()}
    own = {name: spelling for name, spelling in found.items() if spelling}
    if absent := [name for name in ("start", "listed_class", "region", "satellite") if name not in own]:
        raise InputError(
            f"{path} is not one of NOAA's catalogues, and as a table of flares it has no column named "
            + " or ".join(map(repr, _LIST_COLUMNS[absent[0]]))
        )

    def spelled(*names: str) -> list[str]:
        return [own[name] for name in names if name in own]

    flares = read_table(
        path,
        columns=own.values(),
        dates=spelled("start", "peak", "end"),
        numbers=spelled("region", "longitude"),
        text=spelled("listed_class", "satellite"),
    ).set_axis(list(own), axis="columns")
    number = flares["satellite"].astype(str).str.extract(r"(\d+)", expand=False)
    _require(number.notna(), path, "a satellite such as G15, which sets the class scale")
    flares["listed_scale"] = number.astype(int).map(scale_of_satellite)
    return _from_table(path, FLARE_LIST, flares)


def _from_table(path: Path, kind: str, flares: pd.DataFrame) -> CatalogueFile:
    classes = flares["listed_class"].astype(str).str.upper().str.replace(" ", "").str.replace(",", ".")
    _require(classes.str.fullmatch(CLASS_PATTERN).fillna(False), path, "a class such as M1.2")
    _require(flares["start"].notna(), path, "a start time")
    _require(flares["region"].fillna(0) % 1 == 0, path, "a whole region number")
    flares = _typed(flares.assign(listed_class=classes))
    return CatalogueFile(path, kind, flares, _spanned_days(flares), bool(flares["longitude"].notna().any()))


def _require(valid: pd.Series, path: Path, what: str) -> None:
    if not valid.all():
        raise InputError(f"{path}: flare {int(valid.argmin()) + 1} needs {what}")
