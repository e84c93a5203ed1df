"""What each trial beyond the paper does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flarerf.evaluation.folds import Rows
from flarerf.evaluation.holdout import predict_rows
from flarerf.evaluation.logistic import chance_of, fit_logistic
from flarerf.evaluation.scores import class_scores, count_confusions
from flarerf.forest.fit import random_forest
from flarerf.forest.predictors import Predictors
from flarerf.forest.response import Response
from flarerf.paper.beyond.bench import Bench, Trial
from flarerf.paper.beyond.candidates import CANDIDATES, predict_candidates, scaled
from flarerf.paper.experiments import Outcome, data_set_rows
from flarerf.paper.protocol import MTRY
from flarerf.r.stream import RRandom

Splits = list[tuple[Rows, Rows]]
INNER_FOLDS = 5
# Each variant's table of predictors, and whether its trees are extremely randomised.
VARIANTS = {
    "forest": ("magnetic", False),
    "extra_trees": ("magnetic", True),
    "forest_history": ("both", False),
    "extra_trees_history": ("both", True),
    "history_alone": ("history", False),
}
TRIAL_COSTS = {
    "multiclass": 10,
    "binary": 5,
    "variants": 40,
    "parameters": 8,
    "flare_index": 70,
    "nested": 120,
}


def run_trial(bench: Bench, trial: Trial) -> Outcome:
    """Run one trial on one core. The outcome is plain JSON."""
    return _PARTS[trial.part](bench, trial, RRandom(bench.seed(trial)))


def small_ntree(bench: Bench) -> int:
    """The size of the many forests of the regression and the nested search."""
    return max(2, bench.study.protocol.ntree // 4)


def confusion_of(y: Response, rows: Rows, predicted: Rows) -> Rows:
    return count_confusions(y.values[rows], predicted, int(y.values.max()) + 1)


def _in_row_order(splits: Splits, answers: list[Any]) -> Any:
    return np.concatenate(answers)[np.argsort(np.concatenate([test for _, test in splits]))]


def _held_out(bench: Bench, variant: str, y: Response, splits: Splits, **options: Any) -> Any:
    """A variant's answer for each tested row."""
    table, extra = VARIANTS[variant]
    answers = []
    for train, test in splits:
        own = {"splits": "random", "replace": False, "sampsize": len(train)} if extra else {}
        answers.append(predict_rows(bench.tables[table], y, train, test, threads=1, **own, **options))
    return _in_row_order(splits, answers)


def _undersampled(bench: Bench, trial: Trial, stream: RRandom) -> Outcome:
    """The paper's data set and forest, and any variants of it on the very same folds."""
    study = bench.study
    experiment, y = ("binary", study.binary) if trial.part == "binary" else ("multiclass", study.y)
    rows = data_set_rows(study, experiment, trial.number)
    splits = bench.splits(y, rows, trial.scheme, stream)
    variants = ["forest", "extra_trees", "forest_history", "history_alone"]
    outcome = {}
    for name in variants if trial.part == "variants" else variants[:1]:
        if VARIANTS[name][0] in bench.tables:
            mtry = None if name == "history_alone" else MTRY
            predicted = _held_out(bench, name, y, splits, ntree=study.protocol.ntree, mtry=mtry, seed=stream)
            outcome[name] = confusion_of(y, rows, predicted).tolist()
    return outcome


def _parameters(bench: Bench, trial: Trial, stream: RRandom) -> Outcome:
    """By parameter and class: the TSS that the parameter reaches alone, and its permutation importance."""
    study = bench.study
    cells, codes = study.x.cells, study.y.values
    classes = np.arange(codes.max() + 1)
    alarms = np.zeros((len(codes), cells.shape[1], len(classes)), bool)
    for train, test in bench.splits(study.y, np.arange(len(codes)), trial.scheme, stream):
        tables = scaled(cells[train], cells[test])
        for column in range(cells.shape[1]):
            # With the square, a middle class can lie between two thresholds.
            known, new = (table[:, [column]] ** [1, 2] for table in tables)
            for code in np.unique(codes[train]):
                events = codes[train] == code
                chances = chance_of(fit_logistic(known, events, ridge=1), new)
                alarms[test, column, code] = chances > events.mean()
    tss = [alarms[codes == c, :, c].mean(axis=0) - alarms[codes != c, :, c].mean(axis=0) for c in classes]

    rows = data_set_rows(study, "multiclass", trial.number)
    x, y = study.x.take_rows(rows), study.y.take_rows(rows)
    forest = random_forest(
        x, y, ntree=study.protocol.ntree, mtry=MTRY, importance=True, seed=stream, threads=1
    )
    drops = forest.importance(scale=False).to_numpy()[:, classes]
    return {"tss": np.array(tss).tolist(), "importance": drops.T.tolist()}


def log_flare_index(bench: Bench) -> Response:
    index = bench.history.flare_index if bench.history else np.ones(0)
    # Rounding hides the last bits, which differ between maths libraries.
    return Response(np.log10(np.where(index > 0, index, 1)).round(9), None)


def _flare_index(bench: Bench, trial: Trial, stream: RRandom) -> Outcome:
    y = log_flare_index(bench)
    splits = bench.splits(y, bench.indexed_rows, trial.scheme, stream)
    yesterday = bench.tables["history"].cells[:, bench.tables["history"].schema.names == "past_index_24h"]
    line = np.insert(yesterday, 0, 1, axis=1)
    answers = {
        "persistence": _in_row_order(
            splits,
            [
                line[test] @ np.linalg.lstsq(line[train], y.values[train], rcond=None)[0]
                for train, test in splits
            ],
        )
    }
    for name in ("forest", "extra_trees", "forest_history", "extra_trees_history"):
        answers[name] = _held_out(bench, name, y, splits, ntree=small_ntree(bench), seed=stream)
    return {name: predicted.round(4).tolist() for name, predicted in answers.items()}


def _nested(bench: Bench, trial: Trial, stream: RRandom) -> Outcome:
    """For each table of predictors: every candidate's answers, and those of the inner folds' winners."""
    y = bench.study.y
    splits = bench.splits(y, np.arange(len(y)), trial.scheme, stream)
    outcome = {}
    for table in filter(bench.tables.__contains__, ("magnetic", "both")):
        folds = [search(bench, bench.tables[table], y, *split, trial.scheme, stream) for split in splits]
        answers = {
            name: _in_row_order(splits, [fold[name] for _, fold in folds]).tolist()
            for name in ("nested", *CANDIDATES)
        }
        outcome[table] = {"chosen": [winner for winner, _ in folds], "answers": answers}
    return outcome


def search(
    bench: Bench, x: Predictors, y: Response, train: Rows, test: Rows, scheme: str, stream: RRandom
) -> tuple[str, dict[str, Rows]]:
    """The candidate that wins on folds of `train`, and the answers for `test`, with its own as "nested"."""
    options: dict[str, Any] = {"ntree": small_ntree(bench), "stream": stream}
    inner = bench.splits(y, train, scheme, stream, INNER_FOLDS)
    folds = [predict_candidates(x, y, *split, **options) for split in inner]

    def inner_tss(name: str) -> float:
        predicted = _in_row_order(inner, [fold[name] for fold in folds])
        return float(np.nansum(class_scores(confusion_of(y, train, predicted))["tss"]))

    winner = max(CANDIDATES, key=inner_tss)
    answers = predict_candidates(x, y, train, test, **options)
    return winner, answers | {"nested": answers[winner]}


_PARTS: dict[str, Callable[[Bench, Trial, RRandom], Outcome]] = {
    "multiclass": _undersampled,
    "binary": _undersampled,
    "variants": _undersampled,
    "parameters": _parameters,
    "flare_index": _flare_index,
    "nested": _nested,
}
