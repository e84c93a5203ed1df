"""What the columns of a solar table mean. Every command knows them by the same names."""

import re
from dataclasses import dataclass

import pandas as pd

from flarerf.solar.classes import LABEL_ORDER, TYPED_SIZE
from flarerf.solar.parameters import NAMES
from flarerf.solar.regions import THOUSANDS, listed_numbers
from flarerf.tables import find_column

_NUMBER = " ?(index|idx|no|nr|num|number|id|code)"
# For each role, patterns of a name's lower-case words. A column that fits an earlier one is preferred.
_NAMES = {
    "region": (
        "noaa ?ars",
        f"((noaa )?(active )?region|(noaa ?)?ars?)({_NUMBER})?",
        "noaa",
        f"(ar )?noaa({_NUMBER})?",
    ),
    "patch": ("harpnum", f"(s?harp|patch)({_NUMBER})?"),
    "time": ("t ?rec", "t ?obs", "time ?stamp", "date ?time", "date", "time", "flare date"),
    "longitude": ("lon fwt", "longitude", "lon"),
    "latitude": ("lat fwt", "latitude", "lat"),
}
# Only JSOC's own keywords rule a column out by name alone: elsewhere a "region" can be "north".
_NOT_PREDICTORS = {"harpnum|noaa ?ars?": "identifier", "t (rec|obs)": "date or time"}
_NUMBERED = rf"[^\d.,]*\d+([.,]0+)?|\d{{4,}}([,; ]+\d{{4,}})+|{THOUSANDS}"
_LOWEST_REGION = 100
_SAMPLE_ROWS = 1000


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.-]+", " ", name).strip().casefold()


def columns_named(header: list[str], role: str) -> list[str]:
    """The columns that are named like a "region", "patch", "time", "longitude" or "latitude", best first."""
    words = {name: _words(name) for name in header}
    fits = (name for pattern in _NAMES[role] for name in header if re.fullmatch(pattern, words[name]))
    return list(dict.fromkeys(fits))


def solar_column(header: list[str], role: str) -> str | None:
    """The best of `columns_named`, if there is one. Two columns of that name are an error."""
    return find_column(header, *columns_named(header, role)[:1])


def counts_regions(cells: pd.Series) -> bool:
    """Whether a column named like a region holds only small numbers, as JSOC's count NOAA_NUM does."""
    named_so = columns_named([str(cells.name)], "region")
    return bool(named_so) and 0 < listed_numbers(cells.dropna().astype(str)).max() < _LOWEST_REGION


@dataclass(frozen=True)
class SolarColumns:
    """All that `fit`, `predict` and `evaluate` know about the Sun."""

    not_predictors: dict[str, str]
    """The columns that their names rule out, each with the reason."""
    objects: dict[str, str]
    """The columns that may number each row's "region" or its "patch"."""
    class_order: str = LABEL_ORDER

    @staticmethod
    def object_numbers(cells: pd.Series) -> pd.Series | None:
        """The numbers in a named column of text, under their cells' index; None if it holds other things."""
        sample = cells.dropna()[:_SAMPLE_ROWS].astype(str)
        numbered = sample.str.fullmatch(_NUMBERED, case=False).sum() > 0.9 * len(sample)
        return listed_numbers(cells) if numbered and not counts_regions(cells) else None

    @staticmethod
    def class_letters(column: pd.Series) -> pd.Series | None:
        """Each row's letter, if the column holds GOES classes with sizes, such as M1.5."""
        if column.dtype.kind != "O" or not re.search("flare|goes", str(column.name), re.IGNORECASE):
            return None
        labels = pd.Series(column.dropna().unique()).astype(str)
        if labels.str.fullmatch(f"N|[ABCMX]{TYPED_SIZE}", case=False).all() and (labels.str.len() > 1).any():
            return column.str[0].str.upper()
        return None


def solar_columns(header: list[str]) -> SolarColumns:
    reasons = {}
    # The other columns of a table from `flarerf build` give the answer away, or describe the record.
    if all(find_column(header, name) for name in ("format", "flare_class", "label")):
        parameters = {find_column(header, name) for name in NAMES}
        reasons = {name: "not a magnetic parameter" for name in header if name not in parameters}
    for pattern, reason in _NOT_PREDICTORS.items():
        reasons |= {name: reason for name in header if re.fullmatch(pattern, _words(name))}
    objects = {name: role for role in ("region", "patch") for name in columns_named(header, role)}
    return SolarColumns(reasons, {name: objects[name] for name in header if name in objects})
