"""caret's `train(method = "rf")`: choose `mtry` by resampling, and fit all rows with it."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import MAX_INTEGER, flag, one_of, whole_number
from flarerf.caret.control import TRIAL_ROWS, WITHOUT_RESAMPLES, Control, as_control, spend_trial_draws
from flarerf.caret.fits import Job, Outcome, Study, run_job
from flarerf.caret.inputs import read_inputs, refuse_r_spellings
from flarerf.caret.summaries import (
    SMALLER_IS_BETTER,
    best_row,
    default_scores,
    default_summary,
    over_resamples,
)
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows
from flarerf.evaluation.holdout import refuse_options
from flarerf.evaluation.runner import Workers, run_jobs
from flarerf.forest.columns import r_label
from flarerf.forest.model import Forest
from flarerf.r.printing import format_number, format_numbers, table_lines
from flarerf.r.stream import RRandom, as_stream

_SEED_RANGE = 10**6
_COLUMNS_FOR_LOG_GRID = 500
_SIZES_SHOWN = 6


@dataclass(frozen=True, eq=False, repr=False)
class Train:
    """What `train` returns. It prints as caret's does."""

    results: pd.DataFrame  # for each `mtry`, the scores' means and standard deviations
    best_tune: dict[str, float]
    final_model: Forest
    metric: str
    maximize: bool
    resample: pd.DataFrame | None  # the best setting's scores in each resample
    pred: pd.DataFrame | None  # the test rows' predictions, with save_predictions or LOOCV
    control: Control
    index: dict[str, Rows]  # the training rows of each resample
    shape: tuple[int, int]  # the numbers of rows and predictors given

    def predict(self, new: Any, *, type: str = "raw", seed: int | RRandom | None = None) -> Any:
        """The final model's classes or numbers; with `type="prob"`, each class's share of the votes."""
        if one_of("type", type, ["raw", "prob"]) == "prob":
            return self.final_model.predict_proba(new)
        return self.final_model.predict(new, seed=seed)

    def __str__(self) -> str:
        return "\n".join([*self._data_lines(), *self._resampling_lines(), *self._result_lines()])

    def __repr__(self) -> str:
        return f"<Train: {self.control.method}, {len(self.results)} settings, mtry={self.best_tune['mtry']}>"

    def _data_lines(self) -> Iterator[str]:
        classes = self.final_model.classes
        counts = [*self.shape, *([] if classes is None else [len(classes)])]
        rows, columns, *class_count = (str(count).rjust(len(str(max(counts)))) for count in counts)
        # caret writes the singular for any count that it padded with a space.
        yield from ("Random Forest ", "", f"{rows} samples", f"{columns} predictor{'s' * (columns > '1')}")
        if classes is not None:
            yield f"{class_count[0]} classes: {', '.join(map(repr, map(r_label, classes)))} "
        yield from ("", "No pre-processing")

    def _resampling_lines(self) -> Iterator[str]:
        if self.control.method != "oob":
            yield f"Resampling: {self.control} "
        if self.index:
            sizes = [str(len(rows)) for rows in self.index.values()]
            sizes[_SIZES_SHOWN:] = ["..."] * (len(sizes) >= _SIZES_SHOWN)
            yield f"Summary of sample sizes: {', '.join(sizes)} "
        if self.control.sampling:
            yield f"Addtional sampling using {self.control.sampling}-sampling\n"  # The spelling is caret's.

    def _result_lines(self) -> Iterator[str]:
        if self.results.empty:
            return
        several, mtry = len(self.results) > 1, format_number(self.best_tune["mtry"])
        scores = _score_names(self.results)
        names = ["mtry", *scores] if several else scores
        columns = [format_numbers(self.results[name]) for name in names]
        yield "Resampling results" + " across tuning parameters" * several + ":\n"
        yield from table_lines(names, columns, [""] * len(self.results), left=True, spacing=2)
        yield ""
        if several:
            end = "largest" if self.maximize else "smallest"
            yield f"{self.metric} was used to select the optimal model using the {end} value."
            yield f"The final value used for the model was mtry = {mtry}."
        else:
            yield f"Tuning parameter 'mtry' was held constant at a value of {mtry}"


def train(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str = "fail",
    method: str = "rf",
    metric: str | None = None,
    maximize: bool | None = None,
    tr_control: Control | None = None,
    tune_grid: Any = None,
    tune_length: int | None = None,
    seed: int | RRandom | None = None,
    workers: Workers = None,
    progress: bool = True,
    **options: Any,
) -> Train:
    """Score each `mtry` over the resamples of `tr_control`, and fit the best on all rows.

    Args:
        x: A table, or a formula such as "y ~ .". A formula's factors become 0/1 columns, as in caret.
        y: The response for a table. Numbers, whole ones too, mean regression.
        data: The formula's table; `subset` and `na_action` are as in `random_forest`.
        method: Only "rf".
        metric: The score that chooses. By default the first: Accuracy, RMSE or ROC.
        maximize: Whether a higher score is better. By default it is, apart from RMSE, MAE and logLoss.
        tr_control: From `train_control`. By default 25 bootstrap samples.
        tune_grid: The values of `mtry`, as {"mtry": [2, 4]} or a DataFrame like it.
        tune_length: How many values to try without a grid. By default 3.
        seed: As in R's `set.seed`, or a stream, which is left where caret leaves it.
        workers: A number of threads (by default all cores), an executor, a Dask client or a scheduler's
            address. It never changes a result.
        progress: Show a progress bar, if standard error is a terminal.
        options: For `random_forest`, such as `ntree`.
    """
    one_of("method", method, ["rf"])
    refuse_r_spellings(train, options)
    if "mtry" in options:
        raise InputError('train chooses mtry; to fix it, give tune_grid={"mtry": [...]}')
    refuse_options(options, "task", "weights", "strata", "keep_forest")
    control, stream = as_control("tr_control", tr_control), as_stream(seed)
    given = read_inputs(x, y, data, subset, na_action, control.collation)
    classes = given.y.classes
    if control.class_probs and classes is not None and classes.isin(["pred", "obs", "rowIndex"]).any():
        raise InputError("with class_probs, no class may be named pred, obs or rowIndex; rename it")
    if control.summary_function is default_summary:  # A wrong metric can then be refused before the fits.
        metric = _chosen_metric(metric, default_scores(classes))
    with stream.exclusive():
        # caret draws the resamples from a stream of their own.
        side_seed = int(stream.sample(MAX_INTEGER, 1)[0]) + 1
        resamples = control.resamples(given.y, RRandom(side_seed, sample_kind=stream.sample_kind))
        study = Study(given.x, given.y, control, resamples, options, stream.sample_kind)
        grid = _default_grid(study, tune_length, stream) if tune_grid is None else _given_grid(tune_grid)
        if control.method == "none":
            _prepare_single_fit(study, grid, stream)
            outcomes = {}
        else:
            outcomes = _run_fits(study, grid, stream, workers, flag("progress", progress))
        results = _results(study, outcomes)
        metric = _chosen_metric(metric, _score_names(results)) if outcomes else metric or ""
        maximize = metric not in SMALLER_IS_BETTER if maximize is None else flag("maximize", maximize)
        mtry = results["mtry"].tolist()[best_row(results, metric, maximize)] if outcomes else grid[0]
        final_model = study.fit(np.arange(len(given.y)), mtry, stream)
    if isinstance(x, str):
        final_model = replace(
            final_model, formula=x, row_labels=None if control.sampling else given.row_labels
        )
    return Train(
        results=results.sort_values("mtry", ignore_index=True) if outcomes else results,
        best_tune={"mtry": mtry},
        final_model=final_model,
        metric=metric,
        maximize=maximize,
        resample=None if control.method in ("LOOCV", *WITHOUT_RESAMPLES) else _scores(outcomes, mtry),
        pred=_predictions(outcomes, mtry if control.save_predictions == "final" else None),
        control=control,
        index=resamples,
        shape=given.shape,
    )


def _given_grid(tune_grid: Any) -> list[float]:
    names = list(tune_grid) if isinstance(tune_grid, Mapping | pd.DataFrame) else None
    if names not in (["mtry"], [".mtry"]):
        raise InputError('tune_grid must hold mtry and nothing else, as in {"mtry": [2, 4]}')
    values = np.ravel(tune_grid[names[0]])
    if values.dtype.kind not in "iuf" or not len(values) or not np.isfinite(values).all():
        raise InputError("tune_grid must hold at least one mtry, and only numbers")
    return list(dict.fromkeys(values.tolist()))


def _default_grid(study: Study, length: int | None, stream: RRandom) -> list[float]:
    columns = len(study.x.schema.names)
    length = (1 if study.control.method == "none" else 3) if length is None else length
    length = whole_number("tune_length", length, highest=_SEED_RANGE)
    values: NDArray[Any]
    if study.control.search == "random":
        values = stream.sample(columns, length, replace=True) + 1
    elif length == 1:
        values = np.array([max(columns // 3, 1) if study.y.classes is None else math.isqrt(columns)])
    elif columns < _COLUMNS_FOR_LOG_GRID or columns <= length:
        values = np.linspace(2, columns, min(length, columns))
    else:
        values = np.array([2.0**power for power in np.linspace(1, math.log2(columns), length).tolist()])
    return list(dict.fromkeys(values.astype(int).tolist()))


def _prepare_single_fit(study: Study, grid: list[float], stream: RRandom) -> None:
    if len(grid) > 1:
        raise InputError('the method "none" fits one model, so it takes only one mtry')
    rows = len(study.y)
    among = rows if study.y.classes is None else min(TRIAL_ROWS, rows)
    spend_trial_draws(study.y, stream, among=among, probabilities=study.control.class_probs)
    stream.sample(rows, min(TRIAL_ROWS, rows))


def _run_fits(
    study: Study, grid: list[float], stream: RRandom, workers: Workers, progress: bool
) -> dict[Job, Outcome]:
    """Every resample with every `mtry`. The stream is then set to the seed of the final fit."""
    resamples: list[str | None] = [*study.resamples] or [None]
    settings = [(resample, mtry) for resample in resamples for mtry in grid]
    *seeds, last_seed = (stream.sample(_SEED_RANGE, len(settings) + 1) + 1).tolist()
    jobs = [Job(*setting, seed) for setting, seed in zip(settings, seeds, strict=True)]
    named = {f"{job.resample}, mtry {job.mtry}": job for job in jobs}
    outcomes = run_jobs(run_job, study, named, workers=workers, progress=progress)
    failures = {name: outcome.failure for name, outcome in outcomes.items() if outcome.failure}
    for name, failure in list(failures.items())[:1]:
        if len(failures) == len(jobs):
            raise failure
        warnings.warn(
            f"{len(failures)} of {len(jobs)} fits failed and are left out of the scores, as in caret; "
            f"in {name}: {failure}",
            stacklevel=3,
        )
    stream.state = RRandom(last_seed, sample_kind=stream.sample_kind).state
    return dict(zip(jobs, outcomes.values(), strict=True))


def _results(study: Study, outcomes: dict[Job, Outcome]) -> pd.DataFrame:
    """A row for each `mtry`, from the smallest; out of bag, in the grid's order."""
    if study.control.method in WITHOUT_RESAMPLES:
        return pd.DataFrame([outcome.scores | {"mtry": job.mtry} for job, outcome in outcomes.items()])

    def summary(mtry: float) -> Mapping[str, float]:
        if study.control.method != "LOOCV":
            return over_resamples(_scores(outcomes, mtry).drop(columns="Resample"))
        pooled = _predictions(outcomes, mtry)
        return {} if pooled is None else study.control.summary_function(pooled, study.y.classes)

    return pd.DataFrame([{"mtry": mtry, **summary(mtry)} for mtry in sorted({job.mtry for job in outcomes})])


def _scores(outcomes: dict[Job, Outcome], mtry: float) -> pd.DataFrame:
    jobs = [job for job in outcomes if job.mtry == mtry]
    return pd.DataFrame([outcomes[job].scores for job in jobs]).assign(
        Resample=[str(job.resample) for job in jobs]
    )


def _predictions(outcomes: dict[Job, Outcome], mtry: float | None) -> pd.DataFrame | None:
    """Those that were kept, for one `mtry` or else for all."""
    tables = {
        job: outcome.predictions
        for job, outcome in outcomes.items()
        if outcome.predictions is not None and mtry in (None, job.mtry)
    }
    if not tables:
        return None
    sizes = [len(table) for table in tables.values()]
    return pd.concat(tables.values(), ignore_index=True).assign(
        mtry=np.repeat([job.mtry for job in tables], sizes),
        Resample=np.repeat([str(job.resample) for job in tables], sizes),
    )


def _score_names(results: pd.DataFrame) -> list[str]:
    return [name for name in map(str, results) if name != "mtry" and not name.endswith("SD")]


def _chosen_metric(metric: str | None, scores: list[str]) -> str:
    if metric is None:
        return next((name for name in ("RMSE", "Accuracy") if name in scores), scores[0])
    if metric not in scores:
        hint = "; ROC needs class_probs=True and summary_function=caret.two_class_summary" * (metric == "ROC")
        raise InputError(f"metric must be one of the scores {', '.join(scores)}, not {metric!r}{hint}")
    return metric
