"""Text to dates and times, with no guess at the order of day and month."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flarerf.errors import InputError
from flarerf.tables.cells import SAMPLE_ROWS, CellError, Cells, count, first, matches, try_cast

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NUMBERED_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
_NAMED_DAY = rf"\d{{4}}[- ]{_MONTH}[- ]\d\d?|\d\d?[- ]{_MONTH}[- ](?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}"
_CLOCK = (
    r"(?:(?:,? +|[T_])(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)?[ _]?(?:Z|UTC?|GMT|TAI|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_DATE = rf"(?P<day>{_NUMBERED_DAY}|{_NAMED_DAY}|\d{{8}}){_CLOCK}"
_CLEAR_FORMATS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y"]
_RIVAL_FORMATS = [["%m %d %Y", "%m %d %y"], ["%d %m %Y", "%d %m %y"], ["%y %m %d"]]


def looks_like_dates(column: pd.Series) -> bool:
    """Whether a column holds dates, even ones that `read_table` left as text because they are unclear."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return True
    return mostly_dates(pa.chunked_array([column.dropna()[:SAMPLE_ROWS].astype(str).tolist()], pa.string()))


def mostly_dates(cells: Cells) -> bool:
    return 2 * count(matches(cells, f"(?:{_NUMBERED_DAY}|{_NAMED_DAY}){_CLOCK}")) > len(cells)


def _parse(words: pd.Series, formats: list[str]) -> np.ndarray:
    days = np.full(len(words), np.datetime64("NaT", "D"))
    for spelling in formats:
        parsed = pd.to_datetime(words, format=spelling, errors="coerce").to_numpy("datetime64[D]")
        days = np.where(np.isnat(days), parsed, days)
    return days


def _days(texts: Cells) -> np.ndarray:
    codes, distinct = pd.factorize(texts.to_pandas())
    words = pd.Series(distinct, dtype=object).str.replace(r"[-/., ]+", " ", regex=True)
    words = words.str.replace(r"([A-Za-z]{3})[A-Za-z]+", r"\1", regex=True)
    words = words.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    clear = _parse(words, _CLEAR_FORMATS)
    readings = [np.where(np.isnat(clear), _parse(words, formats), clear) for formats in _RIVAL_FORMATS]
    best, *others = sorted(readings, key=lambda days: np.isnat(days).sum())
    if np.isnat(best).any():
        raise CellError(codes.tolist().index(np.isnat(best).argmax()), "is not a date")
    for other in others:
        if not np.isnat(other).any() and (other != best).any():
            at = (other != best).argmax()
            problem = f"could be {best[at]} or {other[at]}; write dates as YYYY-MM-DD"
            raise CellError(codes.tolist().index(at), problem)
    return np.append(best, np.datetime64("NaT", "D"))[codes]


def _seconds_of_day(parts: Cells) -> np.ndarray:
    def text(name: str) -> Cells:
        return pc.utf8_lower(pc.struct_field(parts, name).fill_null(""))

    def number(name: str) -> np.ndarray:
        return pc.utf8_lpad(text(name), 1, "0").cast(pa.float64()).to_numpy()

    hour, half = number("hour"), text("half").to_numpy()
    impossible = hour > np.where(half == "", 23, 12)
    if impossible.any():
        raise CellError(int(impossible.argmax()), "is not a time of day")
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    zone = np.where(text("sign").to_numpy() == "-", -1, 1) * (
        60 * number("zone_hour") + number("zone_minute")
    )
    return 60 * (60 * hour + number("minute") - zone) + number("second")


def to_dates(cells: Cells) -> Cells:
    """The column as timestamps without a zone. Times that state an offset are moved to UTC."""
    if (stamps := try_cast(cells, pa.timestamp("us"))) is not None:
        return stamps
    parts = pc.extract_regex(cells, f"(?i)^{_DATE}$")
    stray = pc.and_(parts.is_null(), cells.is_valid())
    if count(stray):
        raise CellError(first(stray), "is not a date; write dates as YYYY-MM-DD")
    clock = np.rint(_seconds_of_day(parts) * 1e6).astype("timedelta64[us]")
    return pa.chunked_array([pa.array(_days(pc.struct_field(parts, "day")) + clock, from_pandas=True)])


def typed_date(text: str, name: str, *, whole_days: bool = False) -> pd.Timestamp:
    """An option's date, spelled as in a table. Unless `whole_days`, a year or month means its first day."""
    spelled = text.strip()
    if not whole_days and re.fullmatch(r"\d{4}([-/.]\d\d?)?", spelled):
        spelled += "-01" * (1 + spelled.isdigit())
    try:
        return pd.Timestamp(to_dates(pa.chunked_array([[spelled]]))[0].as_py())
    except CellError as error:
        raise InputError(f"{name}: {text!r} {error}") from None
