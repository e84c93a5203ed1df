"""The results of the experiments that the paper did not run, as one tidy table per section of the report."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from flarerf.evaluation.bootstrap import SumBootstrap
from flarerf.evaluation.probabilities import Floats, skill
from flarerf.evaluation.scores import class_scores
from flarerf.paper.candidates import CANDIDATES
from flarerf.paper.protocol import Job, Result
from flarerf.paper.study import Study, confusion

MEAN = "mean"  # In the column `class`, this stands for the mean over the classes.
MODELS = {
    "persistence": "Linear fit to the previous day's index",
    "forest": "Random forest",
    "extra_trees": "Extra trees",
    "forest_history": "Forest with earlier flares",
    "extra_trees_history": "Extra trees with earlier flares",
    "history_alone": "Forest on earlier flares alone",
}
SEARCHED = {"nested": "Chosen in the inner folds", **CANDIDATES}
PREDICTORS = {"magnetic": "Magnetic parameters", "both": "With earlier flares"}
Results = dict[Job, Result]


def extension_tables(study: Study, results: Results, scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables that were asked for and that the data allow. `scores` are those of the paper's protocol."""
    tables = {}
    if study.regions is not None:
        tables["grouped"] = _grouped(study, results, scores)
    if study.extensions:
        compared = pd.concat(_comparisons(study, results), ignore_index=True)
        tables["extra_trees"] = compared[compared["model"].isin(["forest", "extra_trees"])]
        tables["parameters"] = _parameters(study, results)
        if "history" not in study.skipped:
            tables["history"] = compared[compared["model"] != "extra_trees"]
        if "flare_index" not in study.skipped:
            tables["flare_index"], tables["flare_index_predictions"] = _flare_index(study, results)
        tables["nested"] = pd.concat(_searches(study, results), ignore_index=True)
    return tables


def _runs(results: Results, experiment: str, folds: str) -> list[Result]:
    return [result for job, result in results.items() if (job.experiment, job.folds) == (experiment, folds)]


def _tss(confusions: Any) -> Floats:
    """Each class's TSS along the last axis, and then their mean."""
    tss = class_scores(confusions)["tss"]
    return np.append(tss, np.ma.masked_invalid(tss).mean(axis=-1, keepdims=True).filled(np.nan), axis=-1)


def _run_tss(study: Study, predictions: Any, rows: Any = True) -> Floats:
    """`_tss` of each run's class codes, on those of `rows` that it tested."""
    return _tss([confusion(study.y, run, np.flatnonzero(rows & (run >= 0))) for run in predictions])


def _averaged(tss: Floats, classes: list[str], **keys: str) -> pd.DataFrame:
    runs = pd.DataFrame(tss)
    figures = {"tss": runs.mean(), "sd": runs.std(), "standard_error": runs.sem(), "runs": len(runs)}
    return pd.DataFrame({**keys, "class": [*classes, MEAN], **figures})


def _interval(study: Study, score: Callable[..., Any], *values: Any) -> Floats:
    """The 95% interval of a score of the sums of `values` over samples, from a bootstrap over regions."""
    groups = np.arange(len(study.y)) if study.regions is None else study.regions
    bootstrap = SumBootstrap(groups, seed=study.protocol.seed)
    return bootstrap.interval(score, *map(bootstrap.sums, values))


def _tss_interval(study: Study, predictions: Any, baseline: Any = None) -> Floats:
    """Of the mean of `_tss` over the runs, or of its gain over `baseline`'s on the same resamples."""
    codes = np.arange(len(study.classes()))

    def cells(runs: Any) -> Any:
        """Samples by runs by observed by predicted classes: the cell of each confusion matrix."""
        return (study.y.values[:, None] == codes)[:, None, :, None] & (runs.T[:, :, None, None] == codes)

    def mean_tss(confusions: Floats) -> Floats:
        tss = class_scores(confusions)["tss"].mean(axis=1)
        return np.column_stack([tss, tss.mean(axis=1)])

    if baseline is None:
        return _interval(study, mean_tss, cells(predictions))
    return _interval(study, lambda a, b: mean_tss(a) - mean_tss(b), cells(predictions), cells(baseline))


def _with_gain(table: pd.DataFrame, study: Study, predictions: Any, baseline: Any) -> pd.DataFrame:
    gain = pd.DataFrame(_run_tss(study, predictions) - _run_tss(study, baseline))
    low, high = _tss_interval(study, predictions, baseline)
    return table.assign(gain=gain.mean(), gain_standard_error=gain.sem(), gain_low=low, gain_high=high)


def _grouped(study: Study, results: Results, scores: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for experiment in ("multiclass", "binary"):
        tss = _tss([run["forest"] for run in _runs(results, f"grouped_{experiment}", "grouped")])
        table = _averaged(tss, study.classes(experiment), experiment=experiment)
        random = scores[(scores["experiment"] == experiment) & (scores["score"] == "tss")]
        for name, column in [("random_folds", random["mean"]), ("paper", random["paper"])]:
            table[name] = [*column, column.mean()]
        tables.append(table[:-1] if experiment == "binary" else table)  # Two classes have the same TSS.
    return pd.concat(tables, ignore_index=True)


def _comparisons(study: Study, results: Results) -> Iterator[pd.DataFrame]:
    for folds in study.fold_kinds:
        runs = _runs(results, "models", folds)
        predictions = {model: np.array([run[model] for run in runs]) for model in runs[0]}
        for model, own in predictions.items():
            table = _averaged(_run_tss(study, own), study.classes(), folds=folds, model=model)
            yield _with_gain(table, study, own, predictions["forest"])


def _parameters(study: Study, results: Results) -> pd.DataFrame:
    runs = _runs(results, "parameters", study.fold_kinds[-1])
    cells = pd.MultiIndex.from_product([study.classes(), study.samples.x.columns])
    tss, drops = (pd.DataFrame([np.ravel(run[key]) for run in runs], columns=cells) for key in runs[0])
    figures = {"tss": tss.mean(), "sd": tss.std(), "importance": drops.mean(), "importance_sd": drops.std()}
    return pd.DataFrame({**figures, "runs": len(runs)}).reset_index(names=["class", "parameter"])


def _flare_index(study: Study, results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores, and the predictions of the first run on the strictest folds."""
    assert study.history
    rows = study.history.indexed_rows
    observed = pd.Series(study.history.log_flare_index[rows])
    scores = []
    for folds in study.fold_kinds:
        runs = _runs(results, "flare_index", folds)
        predictions = {model: pd.DataFrame([run[model] for run in runs]).T for model in runs[0]}
        errors = {model: own.sub(observed, axis="index") ** 2 for model, own in predictions.items()}
        for model, own in predictions.items():
            r2 = pd.Series(skill(errors[model].mean(), observed.var(ddof=0)))
            saved = (errors["forest"] - errors[model]).mean(axis="columns")
            terms = np.zeros((len(study.y), 4))
            terms[rows] = np.column_stack([saved, np.ones(len(rows)), observed, observed**2])
            rho = own.assign(observed=observed).corr("spearman")["observed"].iloc[:-1]
            figures = [r2.mean(), r2.std(), np.sqrt(errors[model].mean()).mean(), rho.mean(), len(runs)]
            gain = [_r2_gain(terms.sum(axis=0)), *_interval(study, _r2_gain, terms)]
            scores.append([folds, model, *figures, *gain])
    columns = ["folds", "model", "r2", "sd", "rmse", "spearman", "runs", "gain", "gain_low", "gain_high"]
    first = pd.DataFrame({"sample": rows + 1, "observed": observed, **runs[0]})
    return pd.DataFrame(scores, columns=columns), first


def _r2_gain(sums: Floats) -> Floats:
    """From the squared error that a model saves, the count, and the sums of the target and of its square."""
    saved, count, total, squares = sums.T
    return saved / (squares - total**2 / count)


def _searches(study: Study, results: Results) -> Iterator[pd.DataFrame]:
    for folds in study.fold_kinds:
        runs = _runs(results, "nested", folds)
        magnetic = np.array([run["magnetic"]["predictions"]["nested"] for run in runs])
        for predictors in runs[0]:
            chosen = [model for run in runs for model in run[predictors]["chosen"]]
            for model in SEARCHED:
                own = np.array([run[predictors]["predictions"][model] for run in runs])
                keys = {"folds": folds, "predictors": predictors, "model": model}
                table = _averaged(_run_tss(study, own), study.classes(), **keys)
                if model == "nested":
                    table["low"], table["high"] = _tss_interval(study, own)
                    table = _with_gain(table, study, own, magnetic)
                else:
                    table["share_chosen"] = chosen.count(model) / len(chosen)
                if study.history:
                    tss = _run_tss(study, own, ~study.history.class_seen)
                    table["tss_class_not_seen"] = pd.DataFrame(tss).mean()
                yield table
