"""`tune_rf`: a search for the `mtry` with the lowest out-of-bag error."""

import math
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.checks import flag, is_number, whole_number
from flarerf.errors import InputError
from flarerf.forest.fit import random_forest
from flarerf.forest.model import Forest
from flarerf.forest.options import default_mtry
from flarerf.forest.predictors import as_predictors
from flarerf.forest.response import encode_response
from flarerf.r.stream import RRandom, as_stream


def tune_rf(
    x: Any,
    y: Any,
    mtry_start: int | None = None,
    *,
    ntree_try: int = 50,
    step_factor: float = 2,
    improve: float = 0.05,
    do_best: bool = False,
    task: str | None = None,
    seed: int | RRandom | None = None,
    **options: Any,
) -> pd.DataFrame | Forest:
    """Step `mtry` down and then up by `step_factor`, while the error falls by at least the share `improve`.

    Returns the columns `mtry` and `OOBError`, or with `do_best` a forest of 500 trees with the best `mtry`.
    `options` are for `random_forest`.
    """
    lenient = options.get("na_action", "fail") != "fail"
    table, response, stream = (
        as_predictors(x, allow_missing=lenient),
        encode_response(y, task),
        as_stream(seed),
    )
    columns, do_best = table.cells.shape[1], flag("do_best", do_best)
    for name, instead in [("mtry", "mtry_start"), ("ntree", "ntree_try")]:
        if name in options:
            raise InputError(f"{name} cannot be given here; use {instead}")
    if not (is_number(improve) and improve >= 0):
        raise InputError(f"improve must be a number that is not negative, not {improve!r}")
    if not (is_number(step_factor) and 1 < step_factor < math.inf):
        raise InputError(f"step_factor must be a number above 1, not {step_factor!r}")
    start = default_mtry(columns, response.classes is None) if mtry_start is None else mtry_start
    start, ntree_try = whole_number("mtry_start", start), whole_number("ntree_try", ntree_try)
    errors = {}

    def try_out(mtry: int) -> np.float64:
        settings: dict[str, Any] = options | {"mtry": mtry, "ntree": ntree_try, "keep_forest": False}
        curve = random_forest(table, response, seed=stream, **settings).out_of_bag.errors
        assert curve is not None
        errors[mtry] = curve[-1, 0]
        return curve[-1, 0]

    to_beat = try_out(start)
    for down in (True, False):
        mtry, gain = start, math.inf
        while gain >= improve:
            last = mtry
            mtry = math.ceil(mtry / step_factor) if down else min(columns, math.floor(mtry * step_factor))
            if mtry == last:
                break
            error = try_out(mtry)
            with np.errstate(divide="ignore", invalid="ignore"):
                gain = float(1 - error / to_beat)
            if gain > improve:
                to_beat = error
    found = pd.DataFrame(sorted(errors.items()), columns=["mtry", "OOBError"])
    if not do_best:
        return found
    best = found["mtry"].tolist()[found["OOBError"].fillna(np.inf).argmin()]
    return random_forest(table, response, mtry=best, seed=stream, **options)
