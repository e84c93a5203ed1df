"""The jobs for the future work that the paper's section 5 proposes."""

from typing import Any

import numpy as np

from flarerf.evaluation.folds import Rows
from flarerf.evaluation.holdout import Splits, cross_predict, gather
from flarerf.evaluation.logistic import fit_logistic, probability_of
from flarerf.evaluation.scores import class_scores
from flarerf.forest.fit import random_forest
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response
from flarerf.paper.candidates import CANDIDATES, predict_candidates, scaled
from flarerf.paper.protocol import MTRY, Job, Result
from flarerf.paper.study import Study, confusion
from flarerf.r.stream import RRandom

INNER_FOLDS = 5
# Each model's set of predictors, and whether its trees are extremely randomised.
_MODELS = {
    "forest": ("magnetic", False),
    "extra_trees": ("magnetic", True),
    "forest_history": ("both", False),
    "extra_trees_history": ("both", True),
    "history_alone": ("history", False),
}


def _cross_predict(study: Study, model: str, y: Response, splits: Splits, **options: Any) -> Any:
    predictors, extra_trees = _MODELS[model]
    if extra_trees:
        options |= {"splits": "random", "replace": False, "sampsize": len}
    return cross_predict(study.predictors[predictors], y, splits, **study.protocol.forest_options(**options))


def compare_models(study: Study, job: Job, stream: RRandom) -> Result:
    """Each model's class codes for one of the paper's data sets, on the same folds; -1 for other rows."""
    splits = study.splits(study.y, study.undersampled_rows("multiclass", job.data_set), job.folds, stream)
    models = ["forest", "extra_trees", *(["forest_history", "history_alone"] if study.history else [])]
    return {
        model: _cross_predict(
            study, model, study.y, splits, mtry=None if model == "history_alone" else MTRY, seed=stream
        ).tolist()
        for model in models
    }


def rank_parameters(study: Study, job: Job, stream: RRandom) -> Result:
    """By class and parameter: the TSS that the parameter reaches alone, and its permutation importance."""
    cells, codes = study.x.cells, study.y.values
    classes = np.arange(codes.max() + 1)
    alarms = np.zeros((len(codes), cells.shape[1], len(classes)), bool)
    for train, test in study.splits(study.y, np.arange(len(codes)), job.folds, stream):
        tables = scaled(cells[train], cells[test])
        for column in range(cells.shape[1]):
            # With the square, a middle class can lie between two thresholds.
            known, new = (table[:, [column]] ** [1, 2] for table in tables)
            for code in np.unique(codes[train]):
                events = codes[train] == code
                probabilities = probability_of(fit_logistic(known, events, ridge=1), new)
                alarms[test, column, code] = probabilities > events.mean()
    tss = [alarms[codes == c, :, c].mean(axis=0) - alarms[codes != c, :, c].mean(axis=0) for c in classes]

    rows = study.undersampled_rows("multiclass", job.data_set)
    options = study.protocol.forest_options(mtry=MTRY, importance=True, seed=stream)
    forest = random_forest(study.x.take_rows(rows), study.y.take_rows(rows), **options)
    drops = forest.importance(scale=False).to_numpy()[:, classes]
    return {"tss": np.array(tss).tolist(), "importance": drops.T.tolist()}


def regress_flare_index(study: Study, job: Job, stream: RRandom) -> Result:
    """Each model's predictions of the logarithm of the flare index, for the samples that have one."""
    assert study.history
    y, rows = Response(study.history.log_flare_index, None), study.history.indexed_rows
    splits = study.splits(y, rows, job.folds, stream)
    design = np.insert(study.history.predictors[["past_index_24h"]].to_numpy(), 0, 1, axis=1)
    lines = (design[test] @ np.linalg.lstsq(design[train], y.values[train])[0] for train, test in splits)
    predictions = {"persistence": gather(y, splits, lines)}
    for model in ("forest", "extra_trees", "forest_history", "extra_trees_history"):
        predictions[model] = _cross_predict(
            study, model, y, splits, ntree=study.protocol.small_ntree, seed=stream
        )
    return {model: predicted[rows].round(4).tolist() for model, predicted in predictions.items()}


def nested_validation(study: Study, job: Job, stream: RRandom) -> Result:
    """For each set of predictors: every candidate's class codes, and those of the inner folds' winners."""
    splits = study.splits(study.y, np.arange(len(study.y)), job.folds, stream)
    result = {}
    for name in ["magnetic", "both"] if study.history else ["magnetic"]:
        folds = [search(study, study.predictors[name], study.y, *pair, job.folds, stream) for pair in splits]
        predictions = {
            model: gather(study.y, splits, (fold[model] for _, fold in folds)).tolist()
            for model in ("nested", *CANDIDATES)
        }
        result[name] = {"chosen": [winner for winner, _ in folds], "predictions": predictions}
    return result


def search(
    study: Study, x: Predictors, y: Response, train: Rows, test: Rows, kind: str, stream: RRandom
) -> tuple[str, dict[str, Rows]]:
    """The candidate that wins on folds of `train`, and all predictions for `test`, its own as "nested"."""
    options = study.protocol.forest_options(ntree=study.protocol.small_ntree, seed=stream)
    inner = study.splits(y, train, kind, stream, INNER_FOLDS)
    folds = [predict_candidates(x, y, *split, **options) for split in inner]

    def inner_tss(name: str) -> float:
        predicted = gather(y, inner, (fold[name] for fold in folds))
        return float(np.nansum(class_scores(confusion(y, predicted, train))["tss"]))

    winner = max(CANDIDATES, key=inner_tss)
    predictions = predict_candidates(x, y, train, test, **options)
    return winner, predictions | {"nested": predictions[winner]}
