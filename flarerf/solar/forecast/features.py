"""What a model sees of a record, and which records it must not see."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.evaluation.probabilities import Floats
from flarerf.solar.parameters import QUALITY_LIMIT
from flarerf.solar.samples.daily import HISTORY_COLUMNS, class_ranks


class Span(NamedTuple):
    """`lowest` and `highest` lie far outside what HMI has seen. They catch fill values and wrong units."""

    knee: float | None  # above it, the scale is logarithmic
    lowest: float
    highest: float


# Stored models depend on this order and these knees.
KEYWORDS = {
    "TOTUSJH": Span(10, 0, 1e6),
    "TOTPOT": Span(1e21, 1e12, 1e27),
    "TOTUSJZ": Span(2e11, 1e6, 1e17),
    "ABSNJZH": Span(5, 0, 1e6),
    "SAVNCPP": Span(2e11, 0, 1e17),
    "USFLUX": Span(1e20, 1e12, 1e26),
    "AREA_ACR": Span(10, 0, 1e5),
    "MEANPOT": Span(100, 0, 1e7),
    "R_VALUE": Span(None, 0, 8),
    "SHRGT45": Span(1, 0, 100),
}
YESTERDAY = len(KEYWORDS) + HISTORY_COLUMNS.index("past_class_24h")  # its place among the features
FEATURE_COUNT = len(KEYWORDS) + len(HISTORY_COLUMNS)


def refusals(records: pd.DataFrame) -> NDArray[np.object_]:
    """For each record, why it cannot be forecast; or "" if it can."""
    reasons = np.full(len(records), "", object)
    for name, span in reversed(KEYWORDS.items()):
        values = records[name].to_numpy(float, na_value=np.nan)
        wild = (values < span.lowest) | (values > span.highest)
        allowed = f"{span.lowest:g} to {span.highest:g}"
        reasons[wild] = [f"{name} is {value:g}, outside {allowed}" for value in values[wild]]
    for name in reversed(KEYWORDS):  # last, as JSOC sets the other keywords of such a record to 0
        reasons[records[name].isna()] = f"{name} is missing"
    if "QUALITY" in records:
        quality = records["QUALITY"].to_numpy(float, na_value=np.nan)
        poor = quality >= QUALITY_LIMIT
        reasons[poor] = [f"QUALITY is {int(value):#010x}" for value in quality[poor]]
    return reasons


def features_of(records: pd.DataFrame) -> Floats:
    """Sound records' keywords and then their history, which is NaN where it is unknown."""
    columns = []
    for name, span in KEYWORDS.items():
        values = records[name].to_numpy(float)
        columns.append(values if span.knee is None else np.log1p(values / span.knee))
    history = records.reindex(columns=list(HISTORY_COLUMNS))
    for name in HISTORY_COLUMNS:
        if "class" in name:
            columns.append(class_ranks(history[name]))
        else:
            per_unit = 10 if "index" in name else 1  # so that a B1 flare counts
            columns.append(np.log1p(per_unit * history[name].to_numpy(float, na_value=np.nan)))
    # Steps of 1% are finer than the measurements, and keep the training values out of the thresholds.
    return np.column_stack(columns).round(2)
