"""Telling predictors from the columns that only identify or date a row.

A forest given those scores well by recognising rows, and fails on new ones.
"""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.forest.columns import MAX_LEVELS
from flarerf.tables import looks_like_dates

IDENTIFIER, DATE, EMPTY, MIXED_CODES = "identifier", "date or time", "empty", "mixed codes"
MANY_LEVELS = f"more than {MAX_LEVELS} levels"

_IDENTIFIER_NAME = re.compile(r"id .*|(.* )?(ids?|uuid|guid|identifier)|row ?(id|names?)|#")
_DATE_NAME = re.compile(r"date .*|(.* )?(date|datetime|timestamp)|m?jd")
_PERIOD_NAME = re.compile(r"((start|end|first|last) )?(day|week|month|quarter)")
_NUMBER = "index|idx|no|nr|num|number"
_PERSON_NAME = re.compile(
    rf"(customer|patient|subject) ?({_NUMBER}|code)?|(account|employee|member|phone|policy) ?({_NUMBER})"
)
# These may name measurements too: NO is a gas, and a song has a key.
_THING_NAME = re.compile(rf"(case|event|key|obs|order|record|row|sample|serial) ?({_NUMBER}|code)?|{_NUMBER}")
_NUMBERED = r"[^\d.,]*\d+([.,]0+)?"
_WITH_UNIT = r"[-+]?[$€£] ?[-+]?\d[\d.,]*|[-+]?\d[\d.,]*( ?[%$€£]| [^\d ]{1,4})"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
_YEAR_AND_MONTH = r"(19|20)\d\d[-/](0\d|1[0-2])"
_PACKED_DAY = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?"
_FIRST_SERIAL_DAY, _LAST_SERIAL_DAY = 25_569, 54_789  # Spreadsheets store 1970 and 2050 as these numbers.
_SAMPLE_ROWS = 1000
_FEWEST_ROWS_TO_JUDGE = 8
_LONGEST_SCALE = 30
_FEWEST_ROWS_PER_CLASS = 10


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.-]+", " ", name).strip().casefold()


def _sample(column: pd.Series) -> pd.Series:
    """Distinct values as text, chosen without regard to the order of the rows."""
    values = np.sort(pd.Series(column.dropna().unique()).astype(str).to_numpy(object))
    return pd.Series(values[:: len(values) // _SAMPLE_ROWS + 1], dtype=object)


def _share_matching(sample: pd.Series, pattern: str) -> float:
    return sample.str.fullmatch(pattern, case=False).sum() / max(1, len(sample))


def _outnumbers_a_scale(present: pd.Series) -> bool:
    return present.nunique() > min(_LONGEST_SCALE, len(present) / 2)


def reason_by_name(name: str) -> str | None:
    """Why a column of this name should not be a predictor, whatever it holds."""
    if _IDENTIFIER_NAME.fullmatch(words := _words(name)):
        return IDENTIFIER
    return DATE if _DATE_NAME.fullmatch(words) else None


def may_name_identifiers(name: str) -> bool:
    return bool(_PERSON_NAME.fullmatch(words := _words(name)) or _THING_NAME.fullmatch(words))


def holds_identifiers(text: pd.Series) -> bool:
    """Whether a column that `may_name_identifiers` has cells like 11158 or S01."""
    numbered = _share_matching(_sample(text), _NUMBERED) > 0.8
    return numbered and bool(
        _PERSON_NAME.fullmatch(_words(str(text.name))) or _outnumbers_a_scale(text.dropna())
    )


def holds_packed_days(values: Any) -> bool:
    """Whether the numbers are like 20110215."""
    return all(
        value > 1e7 and re.fullmatch(_PACKED_DAY, f"{value:.0f}")
        for value in pd.Series(values).dropna().unique()
    )


def is_whole(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "iu" or bool(values.dtype.kind == "f" and (values == np.floor(values)).all())


def are_amounts(whole: pd.Series) -> bool:
    """Whether whole numbers take too many values to be classes, whose codes would be consecutive."""
    values = whole.nunique()
    fewest_rows = 2 if whole.max() - whole.min() < values else _FEWEST_ROWS_PER_CLASS
    return values > MAX_LEVELS and len(whole) < fewest_rows * values


def unit_of(column: pd.Series) -> str | None:
    """The one unit of a text column whose cells are like "12%", "$4.50" or "3 kg"."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if (share := _share_matching(sample := _sample(column), _WITH_UNIT)) <= 0.5:
        return None
    # A short scale may end in a word, as in "1 BHK", "2 BHK", "Studio".
    if share < 1 and not _outnumbers_a_scale(column.dropna()):
        return None
    measured = sample[sample.str.fullmatch(rf"{_WITH_UNIT}|[-+]?\d[\d.,]* [^\d ]+")]
    units = measured.str.strip("-+0123456789., ").unique()
    return units[0] if len(units) == 1 else None


def reason_by_values(column: pd.Series) -> str | None:
    """Why these cells should not be a predictor, if there is a reason."""
    if column.dtype.kind in "iuf":
        return _reason_by_numbers(column.to_numpy(), str(column.name))
    present = column.dropna()
    if present.empty:
        return EMPTY
    if column.dtype.kind == "b" or (isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered):
        return None
    sample, distinct = _sample(present), present.nunique()
    if looks_like_dates(sample) or _share_matching(sample, f"{_CLOCK}|{_YEAR_AND_MONTH}") > 0.5:
        return DATE
    if 0.2 < _share_matching(sample, r"[-+]?[\d.,]+") < 1 and _outnumbers_a_scale(present):
        return MIXED_CODES
    if distinct == len(present) >= _FEWEST_ROWS_TO_JUDGE:
        return IDENTIFIER
    return MANY_LEVELS if distinct > MAX_LEVELS else None


def _reason_by_numbers(values: NDArray[Any], name: str) -> str | None:
    values = values[~np.isnan(values)]
    if not len(values):
        return EMPTY
    lowest, highest = values.min().item(), values.max().item()
    if lowest > 1e7 and is_whole(values) and holds_packed_days(values):
        return DATE
    if lowest >= _FIRST_SERIAL_DAY and highest <= _LAST_SERIAL_DAY and _PERIOD_NAME.fullmatch(_words(name)):
        return DATE
    # Row numbers count from 0 or 1, in whatever order the rows now are.
    if len(values) >= _FEWEST_ROWS_TO_JUDGE and lowest in (0, 1) and highest - lowest == len(values) - 1:
        return IDENTIFIER if is_whole(values) and len(np.unique(values)) == len(values) else None
    return None
