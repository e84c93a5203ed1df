"""Real tables, from R's mlbench and caret, from scikit-learn, and from the folder `FLARERF_DATA`."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from benchmarks.shapes import Shape
from flarerf.forest.options import default_mtry
from validation.session import from_r, r_function


def _shape(table: pd.DataFrame, target: str, ntree: int, *, regression: bool = False) -> Shape:
    """The complete rows, of which a random fifth is held out. Text becomes factors."""
    # R and some peers take only plain names.
    table = table.dropna().set_axis(
        ["y" if name == target else f"x{at}" for at, name in enumerate(table)], axis=1
    )
    y = table.pop("y")
    y = y.to_numpy(float) if regression else pd.Categorical(y).remove_unused_categories()
    x = table.apply(lambda c: c.astype(float if c.dtype.kind in "biuf" else "category"))
    new = np.random.default_rng(0).random(len(x)) < 0.2
    if not regression:
        new[np.unique(y.codes, return_index=True)[1]] = False  # Every class must be trained on.
    mtry = default_mtry(x.shape[1], regression)
    return Shape(x[~new].reset_index(drop=True), y[~new], x[new].reset_index(drop=True), y[new], ntree, mtry)


def _from_r(data_set: str, target: str, ntree: int, code: str = "", **options: Any) -> Shape:
    load = f"function() {{ data({data_set}, package=c('mlbench', 'caret')); {code or data_set} }}"
    return _shape(from_r(r_function(load)()), target, ntree, **options)


def _bundled(name: str, ntree: int, **options: Any) -> Shape:
    return _shape(getattr(datasets, f"load_{name}")(as_frame=True).frame, "target", ntree, **options)


def _file(name: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(Path(os.environ["FLARERF_DATA"], name), **options)


def _sharp() -> Shape:
    table = _file("sharp_daily_2010-2019.csv", na_values="MISSING")
    flared = table["max_class_day"].isin(list("CMX"))
    return _shape(table.loc[:, "USFLUX":"AREA_ACR"].assign(y=flared), "y", 100)


def _adult() -> Shape:
    return _shape(_file("user-files/adult.data", header=None).add_prefix("V"), "V14", 100)


def _bikes() -> Shape:
    table = _file("user-files/seoul_bikes.csv", encoding="cp1252").iloc[:, 1:]
    return _shape(table, table.columns[0], 100, regression=True)


def _air() -> Shape:
    table = _file("user-files/air_quality.csv", sep=None, engine="python").iloc[:, 2:15]
    return _shape(table[table["CO(GT)"] != -200], "CO(GT)", 100, regression=True)


Tables = dict[str, Callable[[], Shape]]
_AS_NUMBERS = "cbind(as.data.frame(data.matrix(DNA[1:180])), DNA[181])"

# The core was profiled on these.
TUNED: Tables = {
    "LetterRecognition": partial(_from_r, "LetterRecognition", "lettr", 30),
    "DNA as numbers": partial(_from_r, "DNA", "Class", 100, _AS_NUMBERS),
    "Shuttle": partial(_from_r, "Shuttle", "Class", 30),
    "Satellite": partial(_from_r, "Satellite", "classes", 100),
    "Sonar": partial(_from_r, "Sonar", "Class", 500),
    "Vehicle": partial(_from_r, "Vehicle", "Class", 500),
    "Soybean": partial(_from_r, "Soybean", "Class", 500),
    "GermanCredit": partial(_from_r, "GermanCredit", "Class", 500),
    "Digits": partial(_bundled, "digits", 300),
    "Daily SHARP, at least C": _sharp,
    "Adult": _adult,
    "BostonHousing": partial(_from_r, "BostonHousing", "medv", 500, regression=True),
    "Diabetes": partial(_bundled, "diabetes", 500, regression=True),
    "Seoul bikes": _bikes,
}
# These were first timed when the core was finished.
UNSEEN: Tables = {
    "Vowel": partial(_from_r, "Vowel", "Class", 500),
    "PimaIndiansDiabetes": partial(_from_r, "PimaIndiansDiabetes", "diabetes", 500),
    "HouseVotes84": partial(_from_r, "HouseVotes84", "Class", 500),
    "Cell segmentation": partial(_from_r, "segmentationData", "Class", 200, "segmentationData[-(1:2)]"),
    "Breast cancer": partial(_bundled, "breast_cancer", 500),
    "Attrition": lambda: _shape(_file("user-files/attrition.csv"), "Attrition", 500),
    "Car prices": partial(_from_r, "cars", "Price", 500, regression=True),
    "Air quality": _air,
}
