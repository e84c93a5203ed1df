"""Job results turned into tidy tables, each with the paper's figures in columns named `paper...`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarerf.evaluation.scores import class_scores
from flarerf.paper import printed
from flarerf.paper.extension_tables import Results, extension_tables
from flarerf.paper.protocol import Job
from flarerf.paper.study import Study
from flarerf.solar.classes import BASE_FLUX

# The tests that give a confusion matrix, with their titles.
SCORED = {
    "multiclass": "Four classes",
    "natural_ratio": "Natural class ratio",
    "unbalanced": "No undersampling",
    "binary": "B/C against M/X",
}
TSS_TOLERANCE = 0.02


@dataclass(frozen=True)
class Findings:
    """Everything that a run found."""

    study: Study
    class_means: pd.DataFrame  # Table 1
    correlations: pd.DataFrame  # Table 2
    pearson: pd.DataFrame  # the correlations of section 2's text
    confusions: pd.DataFrame  # Tables 3 and 4, and section 5
    scores: pd.DataFrame
    sample_list: pd.DataFrame  # Table 5
    importance: pd.DataFrame
    tuning: pd.DataFrame
    rfcv: pd.DataFrame
    tree: pd.DataFrame
    runs: dict[str, pd.DataFrame]  # by experiment, each job's confusion matrix
    beyond: dict[str, pd.DataFrame]  # by section, what the paper did not run

    @property
    def tss(self) -> pd.DataFrame:
        return self.scores[self.scores["score"] == "tss"]

    @property
    def largest_tss_difference(self) -> float | None:
        """How far the run is from the paper; None unless it used the authors' data."""
        return float(self.tss["difference"].abs().max()) if "difference" in self.scores else None


def summarise(study: Study, results: Results) -> Findings:
    """Average the jobs' results and set them beside the paper's."""
    runs = {experiment: _runs(study, results, experiment) for experiment in SCORED}
    scores, means = _scores(study, runs), _class_means(study)
    forest = results[Job("importance", 1, 1)]
    starred = np.isin(np.arange(len(study.samples.y)), study.reference_rows) & (study.samples.y == "C")
    return Findings(
        study=study,
        class_means=means,
        correlations=_correlations(study),
        pearson=_pearson(means),
        confusions=_confusions(study, runs),
        scores=scores,
        sample_list=study.samples.flares.assign(starred=starred),
        importance=_importance(study, forest["gini"]),
        tuning=_tuning(_records(results, "tuning")),
        rfcv=_records(results, "rfcv"),
        tree=pd.DataFrame(forest["tree"]),
        runs=runs,
        beyond=extension_tables(study, results, scores),
    )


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


def _pearson(means: pd.DataFrame) -> pd.DataFrame:
    """How each parameter's class means correlate with the classes' fluxes, for ours and for Table 1's."""
    table = means.assign(flux=means["class"].map(BASE_FLUX))[["parameter", "flux", "mean", "paper"]]
    r = table.groupby("parameter", sort=False).corr().xs("flux", level=1)
    return pd.DataFrame({"r": r["mean"], "paper": r["paper"]}).reset_index()


def _correlations(study: Study) -> pd.DataFrame:
    samples, paper = study.samples, printed.table2()
    rho = samples.x.assign(**{"AR Class": samples.y.codes}).iloc[study.reference_rows].corr("spearman")
    rows = [[a, b, rho.at[a, b], paper.at[a, b]] for a in rho.index for b in samples.x.columns]
    return pd.DataFrame(rows, columns=["row", "column", "rho", "paper"])


def _runs(study: Study, results: Results, experiment: str) -> pd.DataFrame:
    classes = study.classes(experiment)
    cells = [f"{observed}_as_{predicted}" for observed in classes for predicted in classes]
    rows = [
        [
            job.data_set,
            job.repeat,
            study.protocol.job_seed(job.experiment, job.data_set, job.repeat),
            *np.ravel(result[experiment]),
        ]
        for job, result in results.items()
        if experiment in result
    ]
    return pd.DataFrame(rows, columns=["data_set", "repeat", "seed", *cells])


def _confusions(study: Study, runs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    for experiment, table in runs.items():
        for predicted in study.classes(experiment):
            for observed in study.classes(experiment):
                counts = table[f"{observed}_as_{predicted}"]
                rows.append([experiment, predicted, observed, counts.mean(), counts.std()])
    paper = printed.confusions().rename(columns={"mean": "paper", "sd": "paper_sd"})
    keys = ["experiment", "predicted", "observed"]
    return pd.DataFrame(rows, columns=[*keys, "mean", "sd"]).merge(paper, how="left", on=keys)


def _scores(study: Study, runs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    for experiment, table in runs.items():
        classes = study.classes(experiment)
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


def _records(results: Results, experiment: str) -> pd.DataFrame:
    """Stack the columns that each repeat of an experiment returned."""
    repeats = {job.repeat: pd.DataFrame(own) for job, own in results.items() if job.experiment == experiment}
    return pd.concat(repeats, names=["repeat"]).reset_index("repeat").reset_index(drop=True)


def _tuning(records: pd.DataFrame) -> pd.DataFrame:
    best = records.index.isin(records.groupby("repeat")["error"].idxmin())
    settings = records.assign(best=best).groupby(["ntree", "mtry"], as_index=False)
    return settings.agg(error=("error", "mean"), sd=("error", "std"), times_best=("best", "sum"))
