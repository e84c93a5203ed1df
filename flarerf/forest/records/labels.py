"""Column names, row labels, levels and classes as JSON values, each keeping its type."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from flarerf.errors import InputError

_PLAIN = (str, int, float, bool, type(None))


def index_to_json(index: pd.Index) -> dict[str, Any]:
    return {"labels": list(map(_to_json, index.tolist())), "names": list(map(_to_json, index.names))}


def index_from_json(stored: Any) -> pd.Index:
    labels, names = (list(map(_from_json, stored[key])) for key in ("labels", "names"))
    index = pd.Index(labels, dtype=object, tupleize_cols=len(names) > 1).set_names(names)
    with suppress(UnicodeError):  # pandas' own text type cannot hold every str
        index = index if len(names) > 1 else pd.Index(labels, name=index.name, tupleize_cols=False)
    return index


def _to_json(label: Any) -> Any:
    match label:
        case pd.api.typing.NAType():
            return None
        case str() | int() | float() | None:
            return label
        case np.bool_() | np.integer() | np.floating():
            return label.item()
        case tuple():
            return list(map(_to_json, label))
        case pd.Interval():
            return {"interval": [_to_json(label.left), _to_json(label.right), label.closed]}
        case pd.Period():
            return {"period": [label.ordinal, label.freqstr]}
        case datetime():
            moment = pd.Timestamp(label)
            return {"timestamp": (moment.tz_convert("UTC") if moment.tz else moment).isoformat()}
        case date():
            return {"date": label.isoformat()}
        case timedelta():
            return {"duration": pd.Timedelta(label).isoformat()}
        case Decimal():
            return {"decimal": str(label)}
    raise InputError(
        f"a model file cannot hold the label {label!r}, of type {type(label).__name__}; use text"
    )


def _from_json(stored: Any) -> Any:
    if isinstance(stored, _PLAIN):
        return stored
    match stored:
        case list():
            return tuple(map(_from_json, stored))
        case {"interval": [left, right, closed]}:
            return pd.Interval(_from_json(left), _from_json(right), closed)
        case {"period": [int(ordinal), str(frequency)]}:
            return pd.Period(ordinal=ordinal, freq=frequency)
        case {"timestamp": str(text)}:
            return pd.Timestamp(text)
        case {"date": str(text)}:
            return date.fromisoformat(text)
        case {"duration": str(text)}:
            return pd.Timedelta(text)
        case {"decimal": str(text)}:
            return Decimal(text)
    raise ValueError("a label is of no known kind")
