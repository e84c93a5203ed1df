"""The fits behind `train`. Each carries its own seed, so they can run in any order on any worker."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flarerf.caret.control import Control, held_out
from flarerf.caret.partitions import balanced_rows
from flarerf.caret.summaries import agreement
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows
from flarerf.forest.fit import random_forest
from flarerf.forest.model import Forest
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response
from flarerf.r.stream import RRandom


@dataclass(frozen=True, eq=False)
class Study:
    """What all fits share."""

    x: Predictors
    y: Response
    control: Control
    resamples: dict[str, Rows]
    options: dict[str, Any]  # of random_forest
    sample_kind: str

    def fit(self, rows: Rows, mtry: float, stream: RRandom, **options: Any) -> Forest:
        if self.control.sampling:
            rows = rows[balanced_rows(self.y.take_rows(rows), self.control.sampling, stream)]
        x, y = self.x.take_rows(rows), self.y.take_rows(rows)
        return random_forest(x, y, mtry=mtry, seed=stream, **self.options | options)


@dataclass(frozen=True)
class Job:
    resample: str | None  # None to score all rows out of bag
    mtry: float
    seed: int


@dataclass(frozen=True, eq=False)
class Outcome:
    scores: dict[str, float]  # empty where the rows are pooled and scored later, or the fit failed
    predictions: pd.DataFrame | None = None
    failure: InputError | None = None


def run_job(study: Study, job: Job) -> Outcome:
    control, stream = study.control, RRandom(job.seed, sample_kind=study.sample_kind)
    if job.resample is None:
        forest = study.fit(np.arange(len(study.y)), job.mtry, stream, keep_forest=False, threads=1)
        return Outcome(_out_of_bag_scores(forest))
    training = study.resamples[job.resample]
    if not len(test := held_out(training, len(study.y))):
        return Outcome({}, failure=InputError("it trains on every row, so none is left to test"))
    try:
        forest = study.fit(training, job.mtry, stream, threads=1, _predictions_only=True)
    except InputError as error:  # caret goes on without a resample that lacks a class, for example.
        return Outcome({}, failure=error)
    new = study.x.take_rows(test)
    columns = {"pred": forest.predict(new, threads=1), "obs": study.y.take_rows(test).decoded()}
    if control.class_probs and study.y.classes is not None:
        columns |= zip(study.y.classes, forest.predict_proba(new, threads=1).to_numpy().T, strict=True)
    table = pd.DataFrame(columns | {"rowIndex": test})
    if control.method == "LOOCV":
        return Outcome({}, table)
    scores = dict(control.summary_function(table, study.y.classes))
    return Outcome(scores, None if control.save_predictions == "none" else table)


def _out_of_bag_scores(forest: Forest) -> dict[str, float]:
    if forest.classes is None:
        return {"RMSE": math.sqrt(forest.mse[-1]), "Rsquared": forest.rsq[-1]}
    return agreement(forest.confusion.to_numpy()[:, :-1]) | {"Accuracy": 1 - forest.err_rate.iloc[-1, 0]}
