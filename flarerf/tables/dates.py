"""Text to dates and times, with no guess at the order of day and month."""

from functools import cache

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flarerf._util.problems import ReadError
from flarerf.tables.cells import Cells, count, first, matches, try_cast

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NUMBERED_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
_NAMED_DAY = rf"\d{{4}}[- ]{_MONTH}[- ]\d\d?|\d\d?[- ]{_MONTH}[- ](?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}"
_TIME = r"(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?[-+]\d\d:?(?:\d\d)?)?)"
_CLOCK = rf"(?:(?:,? +|[T_]){_TIME}[ _]?(?:Z|UTC?|GMT|TAI)?)?"
DATE = rf"(?P<day>{_NUMBERED_DAY}|{_NAMED_DAY}|\d{{8}}){_CLOCK}"
_CLEAR_FORMATS = ["%Y %m %d", "%Y%m%d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y"]
_AMBIGUOUS_FORMATS = [["%m %d %Y", "%m %d %y"], ["%d %m %Y", "%d %m %y"], ["%y %m %d"]]


def looks_like_dates(column: pd.Series) -> bool:
    """Whether a column holds dates, even ones that `read_table` left as text because they are unclear."""
    cells = pa.array(column.dropna()[:1000].astype(str), pa.string())
    dated = count(matches(cells, f"(?:{_NUMBERED_DAY}|{_NAMED_DAY}){_CLOCK}"))
    return column.dtype.kind == "M" or 2 * dated > len(cells)


def _readings(texts: Cells) -> list[Cells]:
    """The days that the texts stand for in each order of day, month and year; null where they do not fit."""
    codes = pc.index_in(texts, distinct := pc.unique(texts).drop_null())
    words = distinct.to_pandas().str.findall(r"\d+|\b[A-Za-z]{3}").str.join(" ")  # As in "Mar 4 2011".
    parse = cache(lambda spelling: pd.to_datetime(words, format=spelling, errors="coerce").to_numpy("M8[D]"))
    return [pc.coalesce(*map(parse, _CLEAR_FORMATS + order)).take(codes) for order in _AMBIGUOUS_FORMATS]


def _times_of_day(texts: Cells) -> pa.Array:
    codes, distinct = pd.factorize(texts.fill_null("").to_pandas())
    times = pd.to_datetime("1970-01-01 " + distinct, format="mixed", utc=True, errors="coerce")
    if times.hasnans:
        raise ReadError("is not a time of day", row=codes.tolist().index(times.isna().argmax()))
    return pa.array((times.tz_localize(None) - pd.Timestamp(0)).to_numpy("timedelta64[us]")[codes])


def to_dates(cells: Cells) -> Cells:
    """The column as timestamps without a zone. Times that state an offset are moved to UTC."""
    if (stamps := try_cast(cells, ["timestamp[us]"])) is not None:
        return stamps
    days, times = pc.extract_regex(cells, f"(?i)^{DATE}$").flatten()
    best, *others = sorted(_readings(days), key=lambda reading: reading.null_count)
    if count(stray := pc.and_(best.is_null(), cells.is_valid())):
        raise ReadError("is not a date; write dates as YYYY-MM-DD", row=first(stray))
    for other in others:
        if other.null_count == best.null_count and (row := first(pc.not_equal(best, other))) >= 0:
            raise ReadError(f"could be {best[row]} or {other[row]}; write dates as YYYY-MM-DD", row=row)
    return pc.add(best.cast("timestamp[us]"), _times_of_day(times))
