"""caret's `rfe` with `rfFuncs`: recursive feature elimination, scored by resampling."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.checks import flag, one_of, whole_number
from flarerf._util.progress import progress_bar
from flarerf.caret.control import Control, as_control, held_out, spend_trial_draws
from flarerf.caret.inputs import Inputs, read_inputs, refuse_r_spellings
from flarerf.caret.summaries import (
    SMALLER_IS_BETTER,
    best_row,
    default_scores,
    default_summary,
    over_resamples,
)
from flarerf.evaluation.folds import Rows
from flarerf.evaluation.holdout import refuse_options
from flarerf.forest.fit import random_forest
from flarerf.forest.model import Forest
from flarerf.forest.predictors import Predictors, Schema
from flarerf.r.arithmetic import r_mean, r_mean_by_row
from flarerf.r.collation import r_sorted
from flarerf.r.printing import format_numbers, table_lines
from flarerf.r.stream import RRandom, as_stream

_NAMES_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Rfe:
    """What `rfe` returns. It prints as caret's does."""

    results: pd.DataFrame  # for each number of `Variables`, the scores' means and standard deviations
    opt_variables: list[Any]  # the chosen columns, from the most important
    fit: Forest  # on all rows of those columns
    variables: pd.DataFrame  # the columns that each resample kept at each size, with their importances
    control: Control
    schema: Schema  # of all the columns

    @property
    def optsize(self) -> int:
        return len(self.opt_variables)

    def predict(self, new: Any, *, seed: int | RRandom | None = None) -> Any:
        """The last forest's classes or numbers, for a table like the one that `rfe` was given."""
        if self.schema.variables is not None or not isinstance(new, pd.DataFrame) or not self.schema.named:
            positions = self.schema.names.get_indexer(pd.Index(self.opt_variables))
            new = Predictors(self.schema.encode(new), self.schema).take_columns(positions)
        return self.fit.predict(new, seed=seed)

    def __str__(self) -> str:
        columns = [format_numbers(column, 4, "NA") for _, column in self.results.items()]
        columns.append(["*" * (size == self.optsize) for size in self.results["Variables"]])
        top = self.opt_variables[:_NAMES_SHOWN]
        parts = [
            "\nRecursive feature selection",
            f"Outer resampling method: {self.control} ",
            "Resampling performance over subset size:",
            "\n".join(table_lines([*self.results, "Selected"], columns, [""] * len(self.results))),
            f"The top {len(top)} variables (out of {self.optsize}):\n   {', '.join(map(str, top))}\n",
        ]
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return f"<Rfe: {self.control.method}, {self.optsize} of {len(self.schema.names)} columns chosen>"


def rfe(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str = "fail",
    sizes: Any = (4, 8, 16),
    metric: str | None = None,
    maximize: bool | None = None,
    rfe_control: Control | None = None,
    seed: int | RRandom | None = None,
    progress: bool = True,
    **options: Any,
) -> Rfe:
    """Find how many of the most important columns predict best, and fit a forest to them.

    All the columns are always tried, as well as the top ones in each of the `sizes`. The other arguments are
    as in `train`. caret draws every fit from the one stream, so they run one after another.
    """
    refuse_r_spellings(rfe, options)
    refuse_options(options, "task", "weights", "strata", "keep_forest", "importance")
    control, stream = as_control("rfe_control", rfe_control), as_stream(seed)
    given = read_inputs(x, y, data, subset, na_action, control.collation)
    names, classes = given.x.schema.names, given.y.classes
    metrics = default_scores(classes)
    metric = metrics[0] if metric is None else one_of("metric", metric, metrics)
    maximize = metric not in SMALLER_IS_BETTER if maximize is None else flag("maximize", maximize)
    sizes = {min(whole_number("each size", size), len(names)) for size in np.ravel(sizes).tolist()}
    sizes = sorted(sizes | {len(names)})
    options |= {"importance": True, "seed": stream}

    predictions: dict[int, list[pd.DataFrame]] = {size: [] for size in sizes}
    kept = []
    with stream.exclusive():
        resamples = control.resamples(given.y, stream)
        spend_trial_draws(given.y, stream, among=len(given.y), probabilities=True)
        with progress_bar("Resamples", len(resamples), shown=flag("progress", progress)) as update:
            for name, rows in resamples.items():
                for importances, predicted in _eliminate(given, rows, sizes, options):
                    predictions[len(importances)].append(predicted)
                    columns = {"Overall": importances.to_numpy(), "var": importances.index}
                    kept.append(pd.DataFrame(columns | {"Variables": len(importances), "Resample": name}))
                update(advance=1)
        results = pd.DataFrame(
            [{"Variables": size, **_summary(predictions[size], classes, control)} for size in sizes]
        )
        variables = pd.concat(kept, ignore_index=True)
        chosen = mean_importances(variables, control.collation).index[
            : sizes[best_row(results, metric, maximize)]
        ]
        fit = random_forest(given.x.take_columns(names.get_indexer(chosen)), given.y, **options)
    return Rfe(results, chosen.tolist(), fit, variables, control, given.x.schema)


def mean_importances(variables: pd.DataFrame, collation: str) -> pd.Series:
    """Each column's mean importance, from the highest. Equal ones are in the order of their names."""
    means = variables.groupby("var")["Overall"].agg(lambda values: r_mean(values.dropna()))
    by_text = {str(name): name for name in means.index}
    by_name = means.loc[[by_text[text] for text in r_sorted(by_text, collation)]]
    return by_name.sort_values(ascending=False, kind="stable").rename_axis(None)


def _eliminate(
    given: Inputs, rows: Rows, sizes: list[int], options: dict[str, Any]
) -> Iterator[tuple[pd.Series, pd.DataFrame]]:
    """For each size from the largest: the importances of the columns kept, and the test rows' predictions."""
    test = held_out(rows, len(given.y))
    x, y, new = given.x.take_rows(rows), given.y.take_rows(rows), given.x.take_rows(test)
    observed, order, ranked = given.y.take_rows(test).decoded(), np.arange(sizes[-1]), None
    for size in reversed(sizes):
        forest = random_forest(x.take_columns(order[:size]), y, **options)
        predicted = forest.predict(new.take_columns(order[:size]))
        if ranked is None:
            by_class = forest.importance().iloc[:, : 1 if y.classes is None else len(y.classes)]
            importances = pd.Series(r_mean_by_row(by_class), by_class.index)
            order = np.argsort(-importances.to_numpy(), kind="stable")
            ranked = importances.iloc[order]
        yield ranked.iloc[:size], pd.DataFrame({"pred": predicted, "obs": observed})


def _summary(tables: list[pd.DataFrame], classes: pd.Index | None, control: Control) -> dict[str, float]:
    if control.method == "LOOCV":
        return default_summary(pd.concat(tables), classes)
    return over_resamples(pd.DataFrame([default_summary(table, classes) for table in tables]))
