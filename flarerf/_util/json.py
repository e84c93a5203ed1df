"""Results as strict JSON, which has no NaN or infinity."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd


def json_value(value: Any) -> Any:
    """Plain lists and dicts, with None for missing and infinite values.

    A DataFrame becomes a list of rows, a Series or dataclass a dict, and a date ISO 8601 text.
    """
    match value:
        case float():
            return float(value) if math.isfinite(value) else None
        case str() | int() | None:
            return value
        case pd.DataFrame():
            return json_value(value.astype(object).to_dict("records"))
        case Mapping() | pd.Series():
            return {str(key): json_value(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(json_value, value))
        case np.ndarray() | np.generic() | pd.Index():
            return json_value(value.tolist())
    if is_dataclass(value):
        return {field.name: json_value(getattr(value, field.name)) for field in fields(value)}
    if pd.isna(value):
        return None
    return value.isoformat() if isinstance(value, date) else str(value)


def json_text(value: Any) -> str:
    """`json_value` as indented text that ends with a newline."""
    return json.dumps(json_value(value), indent=2, allow_nan=False) + "\n"
