"""Telling predictors from the columns that only identify or date a row.

A forest given those scores well by recognising rows, and fails on new ones.
"""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.forest.predictors import MAX_LEVELS
from flarerf.solar.parameters import NAMES
from flarerf.solar.regions import THOUSANDS
from flarerf.tables import find_column, looks_like_dates

IDENTIFIER, DATE, EMPTY, BOOKKEEPING = "identifier", "date or time", "empty", "not a magnetic parameter"

_IDENTIFIER_NAME = re.compile(
    r"id .*|(.* )?(ids?|uuid|guid|identifier)|row ?(id|names?)|harpnum|noaa ?ars?|#"
)
_DATE_NAME = re.compile(r"date .*|(.* )?(date|datetime|timestamp)|t (rec|obs)|m?jd")
# These may name measurements too: NO is a gas, and a region can be "north".
_THING = (
    "ar|case|customer|event|harp|key|noaa|obs|order|patch|patient|record|region|row|sample|serial|subject"
)
_NUMBER = "index|idx|no|nr|num|number"
_DOUBTFUL_NAME = re.compile(rf"((active|noaa) )?({_THING}) ?({_NUMBER}|code)?|{_NUMBER}")
_SOLAR_OBJECTS = {
    "region": re.compile(rf"((noaa )?(active )?region|(noaa ?)?ars?|noaa) ?({_NUMBER}|id|code)?"),
    "patch": re.compile(rf"(s?harp|patch) ?({_NUMBER}|id|code)?"),
}
_NUMBERED = rf"[^\d.,]*\d+([.,]0+)?|\d{{4,}}([,; ]+\d{{4,}})+|{THOUSANDS}"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
_YEAR_AND_MONTH = r"(19|20)\d\d[-/](0\d|1[0-2])"
_PACKED_DAY = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?"
_SAMPLE_ROWS = 1000
_FEWEST_ROWS_TO_JUDGE = 8


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.-]+", " ", name).strip().casefold()


def reasons_by_name(header: list[str]) -> dict[str, str]:
    """The columns that their names rule out, each with the reason."""
    # The other columns of a table from `flarerf build` give the answer away, or describe the record.
    built = all(find_column(header, name) for name in ("format", "flare_class", "label"))
    parameters = {find_column(header, name) for name in NAMES} if built else None
    reasons = {}
    for name in header:
        if _IDENTIFIER_NAME.fullmatch(_words(name)):
            reasons[name] = IDENTIFIER
        elif _DATE_NAME.fullmatch(_words(name)):
            reasons[name] = DATE
        elif parameters is not None and name not in parameters:
            reasons[name] = BOOKKEEPING
    return reasons


def may_name_identifiers(name: str) -> bool:
    return bool(_DOUBTFUL_NAME.fullmatch(_words(name)))


def solar_object(name: str) -> str | None:
    """Whether a column of this name would tell each row's "region" or its "patch"."""
    return next((kind for kind, pattern in _SOLAR_OBJECTS.items() if pattern.fullmatch(_words(name))), None)


def holds_packed_days(values: Any) -> bool:
    """Whether the numbers are like 20110215."""
    present = pd.Series(values).dropna()[:_SAMPLE_ROWS]
    return all(value > 1e7 and re.fullmatch(_PACKED_DAY, f"{value:.0f}") for value in present)


def holds_numbered_things(text: pd.Series) -> bool:
    """Whether the cells are mostly like 11158 or S01."""
    return share_matching(text, _NUMBERED) > 0.9


def share_matching(column: pd.Series, pattern: str) -> float:
    cells = column.dropna()[:_SAMPLE_ROWS].astype(str)
    return cells.str.fullmatch(pattern, case=False).sum() / max(1, len(cells))


def is_whole(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "iu" or (
        values.dtype.kind == "f" and bool((values == np.floor(values)).all())
    )


def reason_by_values(column: pd.Series) -> str | None:
    """Why these cells should not be a predictor, if there is a reason."""
    if column.dtype.kind in "iuf":
        return _reason_by_numbers(column.to_numpy())
    present = column.dropna()
    if present.empty:
        return EMPTY
    if column.dtype.kind == "b" or (isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered):
        return None
    if looks_like_dates(present) or share_matching(present, f"{_CLOCK}|{_YEAR_AND_MONTH}") > 0.5:
        return DATE
    distinct = present.nunique()
    unique = distinct == len(present) >= _FEWEST_ROWS_TO_JUDGE
    return IDENTIFIER if unique or distinct > max(MAX_LEVELS, len(present) / 2) else None


def _reason_by_numbers(values: NDArray[Any]) -> str | None:
    values = values[~np.isnan(values)]
    if not len(values):
        return EMPTY
    if not is_whole(values):
        return None
    lowest, highest = values.min().item(), values.max().item()
    if lowest > 1e7 and holds_packed_days(values):
        return DATE
    if len(values) < _FEWEST_ROWS_TO_JUDGE:
        return None
    gapless = highest - lowest == len(values) - 1 and len(np.unique(values)) == len(values)
    return IDENTIFIER if gapless or (values[1:] > values[:-1]).all() else None
