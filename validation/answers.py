"""flarerf's answers to a case, in the form in which answers.R gives R's."""

import inspect
import warnings
from typing import Any

import numpy as np
import pandas as pd

import flarerf as fr
import validation.script_answers  # noqa: F401  (importing it registers its jobs)
from validation.case import Answers, Case
from validation.forest_answers import JOBS


def answers_of_flarerf(case: Case) -> Answers:
    stream, job = fr.RRandom(case.seed, sample_kind=case.sample_kind), JOBS[case.job]
    sorting = {"collation": case.collation} if "collation" in inspect.signature(job).parameters else {}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = job(case.x, case.y, case.options | {"seed": stream}, **case.extras, **sorting)
    found.setdefault("stream", stream.state)
    return {name: _plain(value) for name, value in found.items() if value is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return [value]
    if isinstance(value, pd.DataFrame) and any(dtype.kind == "O" for dtype in value.dtypes):
        return np.column_stack([_plain(column.array) for _, column in value.items()])
    if getattr(getattr(value, "dtype", None), "kind", "") == "O":
        codes = pd.Categorical(value).codes
        return np.where(codes < 0, np.nan, codes + 1.0)
    return np.asarray(value, np.float64)
