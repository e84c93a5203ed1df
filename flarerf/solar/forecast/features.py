"""What a model sees of a record, and which records it must not see."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.evaluation.probabilities import Floats
from flarerf.solar.columns import solar_column
from flarerf.solar.parameters import QUALITY_LIMIT
from flarerf.solar.regions import signed_longitude
from flarerf.solar.samples.daily import HISTORY_COLUMNS, class_ranks


class Keyword(NamedTuple):
    """`lowest` and `highest` lie far outside what HMI has seen. They catch fill values and wrong units."""

    linear_below: float | None  # Above this value, the model sees the keyword's logarithm.
    lowest: float
    highest: float
    typical: float  # about the median of the numbered regions of 2010 to 2022


# Stored models depend on this order, and on `linear_below`.
KEYWORDS = {
    "TOTUSJH": Keyword(10, 0, 1e6, 450),
    "TOTPOT": Keyword(1e21, 1e12, 1e27, 6e22),
    "TOTUSJZ": Keyword(2e11, 1e6, 1e17, 9.4e12),
    "ABSNJZH": Keyword(5, 0, 1e6, 32),
    "SAVNCPP": Keyword(2e11, 0, 1e17, 1.9e12),
    "USFLUX": Keyword(1e20, 1e12, 1e26, 7.3e21),
    "AREA_ACR": Keyword(10, 0, 1e5, 300),
    "MEANPOT": Keyword(100, 0, 1e7, 3800),
    "R_VALUE": Keyword(None, 0, 8, 3.3),
    "SHRGT45": Keyword(1, 0, 100, 15),
}
FEATURES = (*KEYWORDS, *HISTORY_COLUMNS, "east limb", "west limb")
HISTORY_FEATURES = [FEATURES.index(name) for name in HISTORY_COLUMNS]
LIMB_FEATURES = [FEATURES.index(name) for name in ("east limb", "west limb")]
# Longitude counts only beyond this many degrees, so a record without one is treated as on the disc.
_LIMB_BEGINS = 50


def feature_columns(*, history: bool, limb: bool) -> list[int]:
    """The places among `FEATURES` of those that a model uses."""
    return [*range(len(KEYWORDS)), *HISTORY_FEATURES * history, *LIMB_FEATURES * limb]


def numbers_of(records: pd.DataFrame, name: str) -> Floats:
    """A column's values, all of them NaN if the records lack it."""
    try:
        return records.reindex(columns=[name])[name].to_numpy(float, na_value=np.nan)
    except ValueError:
        raise InputError(f"{name} holds text in place of numbers; read_records reads such a table") from None


def patches_of(records: pd.DataFrame) -> pd.Series:
    """What tells each record's patch from the others: its number, or else its regions. It may be missing."""
    names = records.reindex(columns=["HARPNUM", "NOAA_ARS"]).astype(object)
    return names["HARPNUM"].where(names["HARPNUM"].notna(), names["NOAA_ARS"].replace("", None))


def quality_of(records: pd.DataFrame) -> Floats:
    """QUALITY as an unsigned number, though a signed column holds 0x80000000 (no data) as a negative one."""
    return numbers_of(records, "QUALITY") % 2**32


def longitudes_of(records: pd.DataFrame) -> Floats:
    """Degrees west, under any of the column's names; NaN where they are unknown."""
    name = solar_column(list(map(str, records)), "longitude") or "LON_FWT"
    return signed_longitude(pd.Series(numbers_of(records, name))).to_numpy()


def refusals(records: pd.DataFrame) -> NDArray[np.object_]:
    """For each record, why it cannot be forecast; or "" if it can."""
    reasons = np.full(len(records), "", object)
    for name, keyword in reversed(KEYWORDS.items()):
        values = numbers_of(records, name)
        wild = (values < keyword.lowest) | (values > keyword.highest)
        allowed = f"{keyword.lowest:g} to {keyword.highest:g}"
        reasons[wild] = [f"{name} is {value:g}, outside {allowed}" for value in values[wild]]
    for name in reversed(KEYWORDS):  # This reason wins, as JSOC sets such a record's other keywords to 0.
        reasons[records[name].isna()] = f"{name} is missing"
    quality = quality_of(records)
    poor = quality >= QUALITY_LIMIT
    reasons[poor] = [f"QUALITY is {int(value):#010x}" for value in quality[poor]]
    return reasons


def features_of(records: pd.DataFrame) -> Floats:
    """The `FEATURES` of records that can be forecast. History is NaN where it is unknown."""
    columns = []
    for name, keyword in KEYWORDS.items():
        values = records[name].to_numpy(float)
        columns.append(values if keyword.linear_below is None else np.log1p(values / keyword.linear_below))
    history = records.reindex(columns=list(HISTORY_COLUMNS))
    for name in HISTORY_COLUMNS:
        if "class" in name:
            columns.append(class_ranks(history[name]))
        else:
            per_unit = 10 if "index" in name else 1  # A B1 flare's index is 0.1.
            columns.append(np.log1p(per_unit * numbers_of(history, name)))
    longitude = longitudes_of(records)
    columns += [np.nan_to_num(side * longitude - _LIMB_BEGINS).clip(0, 60) / 30 for side in (-1, 1)]
    # Steps of 1% are finer than the measurements, and keep the training values out of the thresholds.
    return np.column_stack(columns).round(2)
