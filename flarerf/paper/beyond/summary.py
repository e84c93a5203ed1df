"""The trials' results as tidy tables, one per section of the report."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flarerf.evaluation.bootstrap import bootstrap_interval
from flarerf.evaluation.scores import class_scores
from flarerf.paper.beyond.bench import GROUPED_PARTS, Bench, Trial
from flarerf.paper.beyond.candidates import CANDIDATES
from flarerf.paper.beyond.trials import confusion_of, log_flare_index
from flarerf.paper.experiments import BINARY_CLASSES, Outcome

MEAN = "mean"  # stands in the column `class` for the mean over the classes
MODELS = {
    "forest": "The paper's forest",
    "extra_trees": "Extra trees",
    "forest_history": "Forest with earlier flares",
    "history_alone": "Forest on earlier flares alone",
}
REGRESSIONS = {
    "persistence": "A line on yesterday's index",
    "forest": "Forest",
    "extra_trees": "Extra trees",
    "forest_history": "Forest with earlier flares",
    "extra_trees_history": "Extra trees with earlier flares",
}
SEARCHED = {"nested": "Chosen in the inner folds", **CANDIDATES}
PREDICTORS = {"magnetic": "Magnetic parameters", "both": "With earlier flares"}
Outcomes = dict[Trial, Outcome]


@dataclass(frozen=True)
class Beyond:
    """`tables` lacks the sections that were not asked for, and those that `bench.skipped` explains."""

    bench: Bench
    tables: dict[str, pd.DataFrame]


def summarise_trials(bench: Bench, outcomes: Outcomes, scores: pd.DataFrame) -> Beyond:
    """`scores` are those of the paper's own protocol."""
    tables = {}
    if bench.regions is not None:
        tables["grouped"] = _grouped(bench, outcomes, scores)
    if bench.extensions:
        variants = _variants(bench, outcomes)
        extra = variants["model"] == "extra_trees"
        tables["extra_trees"] = variants[extra | (variants["model"] == "forest")]
        tables["parameters"] = _parameters(bench, outcomes)
        if "history" not in bench.skipped:
            tables["history"] = variants[~extra]
        if "flare_index" not in bench.skipped:
            tables["flare_index"], tables["flare_index_predictions"] = _flare_index(bench, outcomes)
        tables["nested"] = _nested(bench, outcomes)
    return Beyond(bench, tables)


def _of(outcomes: Outcomes, part: str, scheme: str) -> list[Outcome]:
    return [outcome for trial, outcome in outcomes.items() if (trial.part, trial.scheme) == (part, scheme)]


def _tss(confusions: Any, classes: Any) -> pd.DataFrame:
    """Runs by classes, and their mean."""
    tss = pd.DataFrame(class_scores(confusions)["tss"], columns=list(classes))
    return tss.assign(**{MEAN: tss.mean(axis="columns")})


def _averaged(tss: pd.DataFrame, **keys: str) -> pd.DataFrame:
    figures = {"tss": tss.mean(), "sd": tss.std(), "standard_error": tss.sem(), "runs": len(tss)}
    return pd.DataFrame({**keys, "class": tss.columns, **figures})


def _grouped(bench: Bench, outcomes: Outcomes, scores: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for part in GROUPED_PARTS:
        classes = BINARY_CLASSES if part == "binary" else bench.study.samples.y.categories
        tss = _tss([outcome["forest"] for outcome in _of(outcomes, part, "grouped")], classes)
        random = scores[(scores["experiment"] == part) & (scores["score"] == "tss")].set_index("class")
        random.loc[MEAN] = random[["mean", "paper"]].mean()
        table = _averaged(tss, experiment=part).assign(random_folds=random["mean"], paper=random["paper"])
        tables.append(table.drop(index=MEAN) if part == "binary" else table)
    return pd.concat(tables, ignore_index=True)


def _variants(bench: Bench, outcomes: Outcomes) -> pd.DataFrame:
    tables = []
    for scheme in bench.schemes:
        runs = _of(outcomes, "variants", scheme)
        tss = {name: _tss([run[name] for run in runs], bench.study.samples.y.categories) for name in runs[0]}
        for name, own in tss.items():
            gain = own - tss["forest"]  # on the same folds, so much of the luck cancels
            table = _averaged(own, folds=scheme, model=name)
            tables.append(table.assign(gain=gain.mean(), gain_standard_error=gain.sem()))
    return pd.concat(tables, ignore_index=True)


def _parameters(bench: Bench, outcomes: Outcomes) -> pd.DataFrame:
    samples, runs = bench.study.samples, _of(outcomes, "parameters", bench.schemes[-1])
    cells = pd.MultiIndex.from_product(
        [samples.y.categories, samples.x.columns], names=["class", "parameter"]
    )
    tss, drops = (pd.DataFrame([np.ravel(run[key]) for run in runs], columns=cells) for key in runs[0])
    figures = {"tss": tss.mean(), "sd": tss.std(), "importance": drops.mean(), "importance_sd": drops.std()}
    return pd.DataFrame({**figures, "runs": len(runs)}).reset_index()


def _flare_index(bench: Bench, outcomes: Outcomes) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores, and the predictions of the first run on the strictest folds."""
    observed = pd.Series(log_flare_index(bench).values[bench.indexed_rows])
    rows = []
    for scheme in bench.schemes:
        for run in _of(outcomes, "flare_index", scheme):
            for name, predicted in pd.DataFrame(run).items():
                mse = ((predicted - observed) ** 2).mean()
                rho = pd.concat([observed, predicted], axis="columns").corr("spearman").to_numpy()[0, 1]
                rows.append([scheme, name, 1 - mse / (observed.var(ddof=0) or np.nan), np.sqrt(mse), rho])
    runs = pd.DataFrame(rows, columns=["folds", "model", "r2", "rmse", "spearman"])
    scores = runs.groupby(["folds", "model"], sort=False, as_index=False).agg(
        r2=("r2", "mean"),
        sd=("r2", "std"),
        rmse=("rmse", "mean"),
        spearman=("spearman", "mean"),
        runs=("r2", "size"),
    )
    first = _of(outcomes, "flare_index", bench.schemes[-1])[0]
    return scores, pd.DataFrame({"sample": bench.indexed_rows + 1, "observed": observed, **first})


def _nested(bench: Bench, outcomes: Outcomes) -> pd.DataFrame:
    return pd.concat(
        [table for scheme in bench.schemes for table in _searches(bench, scheme, outcomes)], ignore_index=True
    )


def _searches(bench: Bench, scheme: str, outcomes: Outcomes) -> Iterator[pd.DataFrame]:
    y, runs = bench.study.y, _of(outcomes, "nested", scheme)
    every = np.arange(len(y))

    def tss_on(rows: Any, answers: Any) -> pd.DataFrame:
        return _tss([confusion_of(y, rows, run[rows]) for run in answers], bench.study.samples.y.categories)

    for predictors in runs[0]:
        chosen = [name for run in runs for name in run[predictors]["chosen"]]
        for name in SEARCHED:
            answers = np.array([run[predictors]["answers"][name] for run in runs])
            table = _averaged(tss_on(every, answers), folds=scheme, predictors=predictors, model=name)
            table["low"], table["high"] = _interval(bench, answers) if name == "nested" else (np.nan, np.nan)
            table["share_chosen"] = np.nan if name == "nested" else chosen.count(name) / len(chosen)
            if bench.history:
                table["tss_class_not_seen"] = tss_on(every[~bench.history.class_seen], answers).mean()
            yield table


def _interval(bench: Bench, answers: Any) -> tuple[float, float]:
    """Of the mean TSS over the runs, whose `answers` are for every sample."""
    y = bench.study.y

    def mean_tss(rows: Any) -> float:
        return class_scores([confusion_of(y, rows, run[rows]) for run in answers])["tss"].mean()

    groups = np.arange(len(y)) if bench.regions is None else bench.regions
    low, high = bootstrap_interval(mean_tss, groups, seed=bench.study.protocol.seed)
    return low, high
