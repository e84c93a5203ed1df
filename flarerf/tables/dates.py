"""Text to dates and times, with no guess at the order of day and month."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flarerf._util.problems import ReadError
from flarerf.tables.cells import Cells, count, first, matches, try_cast

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NUMBERED_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
_NAMED_DAY = rf"\d{{4}}[- ]{_MONTH}[- ]\d\d?|\d\d?[- ]{_MONTH}[- ](?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}"
_TIME = r"(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?)"
_CLOCK = rf"(?:(?:,? +|[T_]){_TIME}[ _]?(?:Z|UTC?|GMT|TAI|(?P<offset>[-+]\d\d:?(?:\d\d)?))?)?"
_DATE = rf"(?P<day>{_NUMBERED_DAY}|{_NAMED_DAY}|\d{{8}}){_CLOCK}"
_CLEAR_FORMATS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y"]
_AMBIGUOUS_FORMATS = [["%m %d %Y", "%m %d %y"], ["%d %m %Y", "%d %m %y"], ["%y %m %d"]]


def looks_like_dates(column: pd.Series) -> bool:
    """Whether a column holds dates, even ones that `read_table` left as text because they are unclear."""
    cells = column.dropna()[:1000].astype(str).tolist()
    return column.dtype.kind == "M" or mostly_dates(pa.chunked_array([cells], pa.string()))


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
    readings = [np.where(np.isnat(clear), _parse(words, formats), clear) for formats in _AMBIGUOUS_FORMATS]
    best, *others = sorted(readings, key=lambda days: np.isnat(days).sum())
    if np.isnat(best).any():
        raise ReadError("is not a date", row=codes.tolist().index(np.isnat(best).argmax()))
    for other in others:
        if not np.isnat(other).any() and (other != best).any():
            row = codes.tolist().index(at := (other != best).argmax())
            raise ReadError(f"could be {best[at]} or {other[at]}; write dates as YYYY-MM-DD", row=row)
    return np.append(best, np.datetime64("NaT", "D"))[codes]


def _times_of_day(parts: Cells) -> np.ndarray:
    texts = pc.binary_join_element_wise(*(pc.struct_field(parts, name) for name in ("time", "offset")), "")
    codes, distinct = pd.factorize(texts.fill_null("").to_pandas())
    times = pd.to_datetime("1970-01-01 " + distinct, format="mixed", utc=True, errors="coerce")
    if times.hasnans:
        raise ReadError("is not a time of day", row=codes.tolist().index(times.isna().argmax()))
    return (times.tz_localize(None) - pd.Timestamp(0)).to_numpy("timedelta64[us]")[codes]


def to_dates(cells: Cells) -> Cells:
    """The column as timestamps without a zone. Times that state an offset are moved to UTC."""
    if (stamps := try_cast(cells, pa.timestamp("us"))) is not None:
        return stamps
    parts = pc.extract_regex(cells, f"(?i)^{_DATE}$")
    if count(stray := pc.and_(parts.is_null(), cells.is_valid())):
        raise ReadError("is not a date; write dates as YYYY-MM-DD", row=first(stray))
    stamps = _days(pc.struct_field(parts, "day")) + _times_of_day(parts)
    return pa.chunked_array([pa.array(stamps, from_pandas=True)])
