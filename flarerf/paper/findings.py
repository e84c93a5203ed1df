"""Job results turned into tidy tables, each with the paper's figures in columns named `paper...`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flarerf.evaluation.scores import class_scores
from flarerf.paper import printed
from flarerf.paper.beyond.bench import Bench, Trial
from flarerf.paper.beyond.summary import Beyond, summarise_trials
from flarerf.paper.experiments import BINARY_CLASSES, Study, reference_rows
from flarerf.paper.protocol import Job

EXPERIMENTS = {
    "multiclass": "Four classes",
    "natural_ratio": "Natural class ratio",
    "unbalanced": "No undersampling",
    "binary": "B/C against M/X",
}
TSS_TOLERANCE = 0.02
Outcomes = dict[Job, dict[str, Any]]


@dataclass(frozen=True)
class Findings:
    """Everything that a run found."""

    study: Study
    class_means: pd.DataFrame  # Table 1
    correlations: pd.DataFrame  # Table 2
    confusions: pd.DataFrame  # Tables 3 and 4, and section 5
    scores: pd.DataFrame
    sample_list: pd.DataFrame  # Table 5
    importance: pd.DataFrame
    tuning: pd.DataFrame
    rfcv: pd.DataFrame
    tree: pd.DataFrame
    runs: dict[str, pd.DataFrame]  # by experiment, each job's confusion matrix
    beyond: Beyond

    @property
    def tss(self) -> pd.DataFrame:
        return self.scores[self.scores["score"] == "tss"]

    @property
    def largest_tss_difference(self) -> float | None:
        """How far the run is from the paper; None unless it used the authors' data."""
        return float(self.tss["difference"].abs().max()) if "difference" in self.scores else None

    @property
    def reference_size(self) -> int:
        return len(reference_rows(self.study))

    def classes(self, experiment: str) -> list[str]:
        return _classes(self.study, experiment)


def summarise(bench: Bench, outcomes: Outcomes, trials: dict[Trial, Any]) -> Findings:
    """Average the jobs' results and set them beside the paper's."""
    study = bench.study
    runs = {experiment: _runs(study, outcomes, experiment) for experiment in EXPERIMENTS}
    scores = _scores(study, runs)
    forest = outcomes[Job("importance", 1, 1)]
    starred = np.isin(np.arange(len(study.samples.y)), reference_rows(study)) & (study.samples.y == "C")
    return Findings(
        study=study,
        class_means=_class_means(study),
        correlations=_correlations(study),
        confusions=_confusions(study, runs),
        scores=scores,
        sample_list=study.samples.flares.assign(starred=starred),
        importance=_importance(study, forest["gini"]),
        tuning=_tuning(_records(outcomes, "tuning")),
        rfcv=_records(outcomes, "rfcv"),
        tree=pd.DataFrame(forest["tree"]),
        runs=runs,
        beyond=summarise_trials(bench, trials, scores),
    )


def _classes(study: Study, experiment: str) -> list[str]:
    return list(BINARY_CLASSES if experiment == "binary" else study.samples.y.categories)


def _class_means(study: Study) -> pd.DataFrame:
    samples, table1 = study.samples, printed.table1()
    rows = []
    for name in samples.x.columns:
        paper = table1.loc[name]
        for letter in samples.y.categories:
            values = samples.x[name][samples.y == letter] / paper["scale"]
            ours = [name, paper["unit"], letter, values.mean(), values.std()]
            rows.append([*ours, paper[f"{letter}_mean"], paper[f"{letter}_sd"]])
    return pd.DataFrame(rows, columns=["parameter", "unit", "class", "mean", "sd", "paper", "paper_sd"])


def _correlations(study: Study) -> pd.DataFrame:
    samples, paper = study.samples, printed.table2()
    rho = samples.x.assign(**{"AR Class": samples.y.codes}).iloc[reference_rows(study)].corr("spearman")
    rows = [[a, b, rho.at[a, b], paper.at[a, b]] for a in rho.index for b in samples.x.columns]
    return pd.DataFrame(rows, columns=["row", "column", "rho", "paper"])


def _runs(study: Study, outcomes: Outcomes, experiment: str) -> pd.DataFrame:
    classes = _classes(study, experiment)
    cells = [f"{observed}_as_{predicted}" for observed in classes for predicted in classes]
    rows = [
        [
            job.data_set,
            job.repeat,
            study.protocol.job_seed(job.experiment, job.data_set, job.repeat),
            *np.ravel(outcome[experiment]),
        ]
        for job, outcome in outcomes.items()
        if experiment in outcome
    ]
    return pd.DataFrame(rows, columns=["data_set", "repeat", "seed", *cells])


def _confusions(study: Study, runs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    for experiment, table in runs.items():
        for predicted in _classes(study, experiment):
            for observed in _classes(study, experiment):
                counts = table[f"{observed}_as_{predicted}"]
                rows.append([experiment, predicted, observed, counts.mean(), counts.std()])
    paper = printed.confusions().rename(columns={"mean": "paper", "sd": "paper_sd"})
    keys = ["experiment", "predicted", "observed"]
    return pd.DataFrame(rows, columns=[*keys, "mean", "sd"]).merge(paper, how="left", on=keys)


def _scores(study: Study, runs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    for experiment, table in runs.items():
        classes = _classes(study, experiment)
        counts = table.filter(like="_as_").to_numpy().reshape(-1, len(classes), len(classes))
        # Repeats on one data set are not independent, so the standard error counts data sets.
        units = table["repeat" if experiment == "unbalanced" else "data_set"]
        for score, values in class_scores(counts).items():
            for label, column in pd.DataFrame(values, columns=classes).items():
                error = column.groupby(units).mean().sem()
                rows.append([experiment, score, label, column.mean(), column.std(), error, column.count()])
    keys = ["experiment", "score", "class"]
    paper = printed.scores().query("study == @printed.STUDY").drop(columns="study")
    scores = pd.DataFrame(rows, columns=[*keys, "mean", "sd", "standard_error", "runs"]).merge(
        paper.rename(columns={"value": "paper", "spread": "paper_spread"}), how="left", on=keys
    )
    if study.samples.source == "authors":
        scores["difference"] = scores["mean"] - scores["paper"]
    return scores


def _importance(study: Study, gini: list[float]) -> pd.DataFrame:
    table = pd.DataFrame({"gini": gini}, index=study.samples.x.columns.rename("parameter"))
    return table.assign(paper=printed.table1()["gini"], fisher_score=printed.fisher_scores()).reset_index()


def _records(outcomes: Outcomes, experiment: str) -> pd.DataFrame:
    """Stack the columns that each repeat of an experiment returned."""
    repeats = {job.repeat: pd.DataFrame(out) for job, out in outcomes.items() if job.experiment == experiment}
    return pd.concat(repeats, names=["repeat"]).reset_index("repeat").reset_index(drop=True)


def _tuning(records: pd.DataFrame) -> pd.DataFrame:
    best = records.index.isin(records.groupby("repeat")["error"].idxmin())
    settings = records.assign(best=best).groupby(["ntree", "mtry"], as_index=False)
    return settings.agg(error=("error", "mean"), sd=("error", "std"), times_best=("best", "sum"))
