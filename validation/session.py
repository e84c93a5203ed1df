"""R, running in this process. Numbers cross in binary, never as text."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@cache
def _r() -> Any:
    from rpy2 import rinterface

    rinterface.initr()
    rinterface.baseenv["source"](str(Path(__file__).with_name("answers.R")), chdir=True)
    return rinterface


def call(function: str, *arguments: Any) -> Any:
    """Call a function of answers.R."""
    return from_r(_r().globalenv.find(function)(*map(to_r, arguments)))


def r_function(code: str) -> Any:
    """The function that this R code defines. It takes and gives R's own values."""
    return _r().evalr(code)


def to_r(value: Any) -> Any:
    r = _r()
    if value is None:
        return r.NULL
    if isinstance(value, dict):
        return _with(r.ListSexpVector([to_r(item) for item in value.values()]), names=list(map(str, value)))
    if isinstance(value, pd.DataFrame):
        return r.baseenv["list2DF"](to_r({name: column.array for name, column in value.items()}))
    if not isinstance(value, str) and getattr(getattr(value, "dtype", None), "kind", "") == "O":
        labels = pd.Categorical(value)
        codes = r.IntSexpVector.from_memoryview(
            memoryview(
                np.where(labels.codes < 0, -(2**31), labels.codes.astype(np.int32) + 1).astype(np.int32)
            )
        )
        kinds = ["ordered", "factor"] if labels.ordered else ["factor"]
        return _with(codes, levels=list(map(str, labels.categories)), **{"class": kinds})
    array = np.asarray(value)
    if array.dtype.kind == "U":
        return r.StrSexpVector(array.ravel().tolist())
    if array.dtype.kind == "b":
        return r.BoolSexpVector(array.ravel().tolist())
    numbers = r.FloatSexpVector.from_memoryview(memoryview(array.astype(np.float64).ravel("F")))
    if array.ndim == 2:
        numbers.do_slot_assign("dim", r.IntSexpVector(array.shape))
    return numbers


def _with(value: Any, **attributes: list[str]) -> Any:
    texts = {name: _r().StrSexpVector(texts) for name, texts in attributes.items()}
    return _r().baseenv["structure"](value, **texts)


def from_r(value: Any) -> Any:
    r = _r()
    if isinstance(value, r.StrSexpVector):
        return list(value)
    kinds = list(value.rclass)
    if isinstance(value, r.ListSexpVector):
        items = dict(zip(value.do_slot("names"), map(from_r, value), strict=True))
        return pd.DataFrame(items) if "data.frame" in kinds else items
    # Not through memoryview(), which in rpy2 3.5 miscounts references until Python crashes.
    numbers = np.array(r.baseenv["as.double"](r.baseenv["unclass"](value)), np.float64)
    if "factor" in kinds:
        codes = np.nan_to_num(numbers).astype(int) - 1
        return pd.Categorical.from_codes(codes, list(value.do_slot("levels")), "ordered" in kinds)
    return numbers.reshape(list(value.do_slot("dim")), order="F") if "matrix" in kinds else numbers
