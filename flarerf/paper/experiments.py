"""What each job does. `validation/paper.R` does the same in R, draw for draw."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from flarerf.evaluation.folds import Rows, create_folds
from flarerf.evaluation.holdout import encode_table, predict_rows
from flarerf.evaluation.representative import representative_tree
from flarerf.evaluation.scores import count_confusions
from flarerf.evaluation.selection import rfcv
from flarerf.evaluation.tuning import tune
from flarerf.forest.fit import random_forest
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response
from flarerf.paper.protocol import FOLDS, MTRY, TUNED_MTRY, Job, Protocol
from flarerf.paper.samples import Samples
from flarerf.r.stream import RRandom

BINARY_CLASSES = ("BC", "MX")
# Rough relative running times, for the progress bar.
COSTS = {"multiclass": 10, "binary": 5, "unbalanced": 20, "importance": 2, "tuning": 55, "rfcv": 50}
Outcome = dict[str, Any]


class Study:
    """The samples, encoded once, and the settings: all that jobs share."""

    def __init__(self, samples: Samples, protocol: Protocol) -> None:
        self.samples, self.protocol = samples, protocol
        self.x, self.y = encode_table(samples.x, samples.y)
        self.binary = Response(samples.y.isin(["M", "X"]).astype(np.int32), pd.Index(BINARY_CLASSES))

    def identity(self) -> dict[str, Any]:
        """Everything that a job's result depends on, besides its name."""
        samples = self.samples
        labels = "".join(np.asarray(samples.y)).encode()
        return {
            "samples": hashlib.sha256(self.x.cells.astype("<f8").tobytes() + labels).hexdigest(),
            "parameters": list(samples.x.columns),
            "starred": samples.starred is not None,
            "seed": self.protocol.seed,
            "ntree": self.protocol.ntree,
            "mtry": MTRY,
            "tuned_mtry": TUNED_MTRY,
            "folds": FOLDS,
        }


def run_job(study: Study, job: Job) -> Outcome:
    """Run one job on one core. The outcome is plain JSON."""
    stream = RRandom(study.protocol.job_seed(job.experiment, job.data_set, job.repeat))
    return _EXPERIMENTS[job.experiment](study, job, stream)


def data_set_rows(study: Study, experiment: str, data_set: int) -> Rows:
    """All rows, but with class C, or the larger of two, drawn down to the size of the largest other class."""
    if experiment == "binary":
        codes = study.binary.values
        drawn = codes == np.bincount(codes).argmax()
    else:
        codes, drawn = study.y.values, np.asarray(study.samples.y == "C")
    pool = np.flatnonzero(drawn)
    size = min(len(pool), int(np.bincount(codes[~drawn]).max()))
    chosen = pool[RRandom(study.protocol.job_seed(experiment, data_set, 0)).sample(len(pool), size)]
    return np.union1d(np.flatnonzero(~drawn), chosen)


def reference_rows(study: Study) -> Rows:
    """The one data set of the paper's section 4.1: Table 5's stars, or else the first that is drawn."""
    if study.samples.starred is None:
        return data_set_rows(study, "multiclass", 1)
    return np.flatnonzero(study.samples.starred | (study.samples.y != "C"))


def _cross_validate(study: Study, y: Response, rows: Rows, extra: Rows, stream: RRandom) -> Rows:
    """Predict `rows` fold by fold. The `extra` rows are dealt out to the test folds and never trained on."""
    folds = create_folds(y.take_rows(rows), FOLDS, seed=stream)
    extra = extra[stream.sample(len(extra))]
    predicted = np.full(len(y), -1)
    for number, fold in enumerate(folds):
        # The fold's own rows come first, so that the extra ones cannot change how its ties fall.
        test = np.append(rows[fold], extra[number :: len(folds)])
        predicted[test] = predict_rows(
            study.x,
            y,
            np.delete(rows, fold),
            test,
            ntree=study.protocol.ntree,
            mtry=MTRY,
            seed=stream,
            threads=1,
        )
    return predicted


def _confusion(y: Response, predicted: Rows, rows: Rows | slice = slice(None)) -> list[list[int]]:
    return count_confusions(y.values[rows], predicted[rows], int(y.values.max()) + 1).tolist()


def _multiclass(study: Study, job: Job, stream: RRandom) -> Outcome:
    rows = data_set_rows(study, job.experiment, job.data_set)
    predicted = _cross_validate(study, study.y, rows, np.delete(np.arange(len(study.y)), rows), stream)
    return {
        "multiclass": _confusion(study.y, predicted, rows),
        "natural_ratio": _confusion(study.y, predicted),
    }


def _binary(study: Study, job: Job, stream: RRandom) -> Outcome:
    rows = data_set_rows(study, job.experiment, job.data_set)
    predicted = _cross_validate(study, study.binary, rows, np.arange(0), stream)
    return {"binary": _confusion(study.binary, predicted, rows)}


def _unbalanced(study: Study, job: Job, stream: RRandom) -> Outcome:
    predicted = _cross_validate(study, study.y, np.arange(len(study.y)), np.arange(0), stream)
    return {"unbalanced": _confusion(study.y, predicted)}


def _reference_set(study: Study) -> tuple[Predictors, Response]:
    rows = reference_rows(study)
    return study.x.take_rows(rows), study.y.take_rows(rows)


def _importance(study: Study, job: Job, stream: RRandom) -> Outcome:
    x, y = _reference_set(study)
    forest = random_forest(x, y, ntree=study.protocol.ntree, mtry=MTRY, seed=stream, threads=1)
    tree = forest.get_tree(representative_tree(forest, x, threads=1), label_var=True)
    return {"gini": forest.importance()["MeanDecreaseGini"].tolist(), "tree": _describe_nodes(tree, x, y)}


def _describe_nodes(tree: pd.DataFrame, x: Predictors, y: Response) -> list[Outcome]:
    """Each node, with the number of rows of each class that reach it."""
    labels = pd.Series(y.decoded())
    nodes = []
    reaching = {1: np.arange(len(x))}
    for number, left, right, name, threshold, _, answer in tree.itertuples():
        rows = reaching.pop(number)
        if left:
            goes_left = x.cells[rows, x.schema.names.get_loc(name)] <= threshold
            reaching[left], reaching[right] = rows[goes_left], rows[~goes_left]
        nodes.append(
            {
                "node": number,
                "left": left,
                "right": right,
                "parameter": name if left else None,
                "threshold": threshold if left else None,
                "prediction": None if left else answer,
                **{
                    f"rows_{label}": count
                    for label, count in labels.iloc[rows].value_counts(sort=False).items()
                },
            }
        )
    return nodes


def _tuning(study: Study, job: Job, stream: RRandom) -> Outcome:
    x, y = _reference_set(study)
    ntree = [study.protocol.default_ntree, study.protocol.ntree]
    search = tune(x, y, mtry=TUNED_MTRY, ntree=ntree, cross=FOLDS, best_model=False, seed=stream, threads=1)
    return {name: search.performances[name].tolist() for name in ("mtry", "ntree", "error")}


def _rfcv(study: Study, job: Job, stream: RRandom) -> Outcome:
    x, y = _reference_set(study)
    ntree = study.protocol.default_ntree
    selection = rfcv(x, y, cv_fold=FOLDS, scale="step", step=-1, ntree=ntree, seed=stream, threads=1)
    return {"n_var": selection.n_var, "error": selection.error_cv.tolist()}


_EXPERIMENTS: dict[str, Callable[[Study, Job, RRandom], Outcome]] = {
    "multiclass": _multiclass,
    "binary": _binary,
    "unbalanced": _unbalanced,
    "importance": _importance,
    "tuning": _tuning,
    "rfcv": _rfcv,
}
