"""Every experiment and its jobs. `validation/paper.R` repeats the paper's own in R, draw for draw."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarerf.evaluation.holdout import cross_predict
from flarerf.evaluation.representative import representative_tree
from flarerf.evaluation.selection import rfcv
from flarerf.evaluation.tuning import tune
from flarerf.forest.fit import random_forest
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response
from flarerf.paper import extensions
from flarerf.paper.protocol import EXPERIMENT_NUMBERS, FOLDS, MTRY, TUNED_MTRY, Job, Result
from flarerf.paper.study import Study, confusion
from flarerf.r.stream import RRandom

_GROUPED_DATA_SETS = 15  # for each of the protocol's repeats


@dataclass(frozen=True)
class Experiment:
    run: Callable[[Study, Job, RRandom], Result]
    cost: int  # a job's rough relative running time, for the progress bar


def list_jobs(study: Study) -> list[Job]:
    """Every job that was asked for and that the data allow, longest first so that workers end together."""
    protocol, kinds = study.protocol, study.fold_kinds
    # For each experiment: its data sets, the repeats on each, and the kinds of folds.
    plan = {
        "multiclass": (protocol.data_sets, protocol.repeats, ["random"]),
        "binary": (protocol.data_sets, protocol.repeats, ["random"]),
        "unbalanced": (1, protocol.unbalanced_repeats, ["random"]),
        "importance": (1, 1, ["random"]),
        "tuning": (1, protocol.tuning_repeats, ["random"]),
        "rfcv": (1, protocol.rfcv_repeats, ["random"]),
        "grouped_multiclass": (_GROUPED_DATA_SETS * protocol.repeats, 1, kinds[1:]),
        "grouped_binary": (_GROUPED_DATA_SETS * protocol.repeats, 1, kinds[1:]),
    }
    if study.extensions:
        plan["models"], plan["parameters"] = (10, 1, kinds), (10, 1, kinds[-1:])
        plan["flare_index"], plan["nested"] = (3, 1, kinds), (5, 1, kinds)
    jobs = [
        Job(experiment, data_set + 1, repeat + 1, folds)
        for experiment, (data_sets, repeats, own_kinds) in plan.items()
        if experiment not in study.skipped
        for folds in own_kinds
        for data_set in range(min(data_sets, protocol.data_sets))
        for repeat in range(repeats)
    ]
    return sorted(jobs, key=job_cost, reverse=True)


def job_cost(job: Job) -> int:
    return EXPERIMENTS[job.experiment].cost


def job_name(study: Study, job: Job) -> str:
    """The job's key in a checkpoint. It covers the data that the job uses and the study's identity omits."""
    if job.experiment in EXPERIMENT_NUMBERS:
        return f"{job.experiment}/{job.data_set}/{job.repeat}"
    run = f"{job.experiment.removeprefix('grouped_')}/{job.folds}/{job.data_set}"
    if job.experiment.startswith("grouped_"):
        return f"beyond-1-{study.digests['regions']}/{run}"
    return f"extension-{study.digests['history']}/{run}"


def run_job(study: Study, job: Job) -> Result:
    """Run one job on one core."""
    stream = study.protocol.stream(study.protocol.job_seed(*astuple(job)))
    return EXPERIMENTS[job.experiment].run(study, job, stream)


def _multiclass(study: Study, job: Job, stream: RRandom) -> Result:
    """The C rows that the data set leaves out are spread over the test folds, and never trained on."""
    rows = study.undersampled_rows("multiclass", job.data_set)
    splits, unused = study.splits(study.y, rows, job.folds, stream), np.delete(np.arange(len(study.y)), rows)
    unused = unused[stream.sample(len(unused))]
    # A fold's own rows come first, so that the added ones cannot change how its tied votes fall.
    splits = [(train, np.append(test, unused[at :: len(splits)])) for at, (train, test) in enumerate(splits)]
    predicted = cross_predict(
        study.x, study.y, splits, **study.protocol.forest_options(mtry=MTRY, seed=stream)
    )
    return {"multiclass": confusion(study.y, predicted, rows), "natural_ratio": confusion(study.y, predicted)}


def _ten_fold(experiment: str, key: str, study: Study, job: Job, stream: RRandom) -> Result:
    """The confusion matrix of the paper's forest on `experiment`'s rows and classes, under `key`."""
    y, every = study.response(experiment), np.arange(len(study.y))
    rows = every if experiment == "unbalanced" else study.undersampled_rows(experiment, job.data_set)
    splits = study.splits(y, rows, job.folds, stream)
    predicted = cross_predict(study.x, y, splits, **study.protocol.forest_options(mtry=MTRY, seed=stream))
    return {key: confusion(y, predicted, rows)}


def _reference_set(study: Study) -> tuple[Predictors, Response]:
    return study.x.take_rows(study.reference_rows), study.y.take_rows(study.reference_rows)


def _importance(study: Study, job: Job, stream: RRandom) -> Result:
    x, y = _reference_set(study)
    forest = random_forest(x, y, **study.protocol.forest_options(mtry=MTRY, seed=stream))
    tree = forest.get_tree(representative_tree(forest, x, threads=1), label_var=True)
    return {"gini": forest.importance()["MeanDecreaseGini"].tolist(), "tree": _describe_nodes(tree, x, y)}


def _describe_nodes(tree: pd.DataFrame, x: Predictors, y: Response) -> list[Result]:
    """Each node, with the number of rows of each class that reach it."""
    labels = pd.Series(y.decoded())
    nodes: list[Result] = []
    reaching = {1: np.arange(len(x))}
    for number, left, right, name, threshold, _, answer in tree.itertuples():
        rows = reaching.pop(number)
        counts = labels.iloc[rows].value_counts(sort=False)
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
                **{f"rows_{label}": count for label, count in counts.items()},
            }
        )
    return nodes


def _tuning(study: Study, job: Job, stream: RRandom) -> Result:
    grid = {"mtry": TUNED_MTRY, "ntree": [study.protocol.default_ntree, study.protocol.ntree]}
    options = study.protocol.forest_options(cross=FOLDS, best_model=False, seed=stream)
    del options["ntree"]
    search = tune(*_reference_set(study), ranges=grid, **options)
    return {name: search.performances[name].tolist() for name in ("mtry", "ntree", "error")}


def _rfcv(study: Study, job: Job, stream: RRandom) -> Result:
    options = study.protocol.forest_options(ntree=study.protocol.default_ntree, seed=stream)
    selection = rfcv(*_reference_set(study), cv_fold=FOLDS, scale="step", step=-1, **options)
    return {"n_var": selection.n_var, "error": selection.error_cv.tolist()}


EXPERIMENTS = {
    "multiclass": Experiment(_multiclass, 10),
    "binary": Experiment(partial(_ten_fold, "binary", "binary"), 5),
    "unbalanced": Experiment(partial(_ten_fold, "unbalanced", "unbalanced"), 20),
    "importance": Experiment(_importance, 2),
    "tuning": Experiment(_tuning, 55),
    "rfcv": Experiment(_rfcv, 50),
    "grouped_multiclass": Experiment(partial(_ten_fold, "multiclass", "forest"), 10),
    "grouped_binary": Experiment(partial(_ten_fold, "binary", "forest"), 5),
    "models": Experiment(extensions.compare_models, 40),
    "parameters": Experiment(extensions.rank_parameters, 8),
    "flare_index": Experiment(extensions.regress_flare_index, 70),
    "nested": Experiment(extensions.nested_validation, 120),
}
