"""The scores and tables that follow from the outcomes of a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.evaluation.bootstrap import bootstrap_interval
from flarerf.evaluation.folds import Rows
from flarerf.forest.response import Response
from flarerf.workflows.crossvalidation import Outcome
from flarerf.workflows.fitting import describe_training
from flarerf.workflows.prediction import proba_name
from flarerf.workflows.scoring import Answers
from flarerf.workflows.splitting import Design
from flarerf.workflows.training import Training


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each repeat is scored on all of its test rows together, and the repeats are then averaged."""

    training: Training
    design: Design
    outcomes: list[Outcome]
    seed: int
    resamples: int  # of the bootstrap; 0 for no intervals

    @cached_property
    def repeats(self) -> list[list[Outcome]]:
        return [list(group) for _, group in groupby(self.outcomes, lambda outcome: outcome.split.repeat)]

    @property
    def folds(self) -> int:
        return max(map(len, self.repeats))

    @cached_property
    def tested_rows(self) -> Rows:
        """The same in every repeat."""
        return np.sort(np.concatenate([outcome.split.test for outcome in self.repeats[0]]))

    @cached_property
    def answers(self) -> list[Answers]:
        """Each repeat's, for `tested_rows`."""
        return [self.gather(repeat) for repeat in self.repeats]

    def gather(self, outcomes: Sequence[Outcome], *, baseline: bool = False) -> Answers:
        """The forests' answers for their test rows, or the baseline's, in the table's order."""
        rows = np.concatenate([outcome.split.test for outcome in outcomes])
        order, sizes = np.argsort(rows), [len(outcome.split.test) for outcome in outcomes]
        observed = self.training.y.values[rows[order]]
        climatology = np.repeat([outcome.climatology for outcome in outcomes], sizes, axis=0)[order]
        if baseline:
            usual = np.repeat([outcome.baseline for outcome in outcomes], sizes)[order]
            return Answers(observed, usual, climatology, climatology)
        predicted = np.concatenate([outcome.predicted for outcome in outcomes])[order]
        return Answers(observed, predicted, np.vstack([o.shares for o in outcomes])[order], climatology)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Per score: its mean and SD over repeats, the mean's interval, and the baseline's mean."""
        ours = pd.DataFrame([answers.scores()[0] for answers in self.answers])
        naive = pd.DataFrame([self.gather(repeat, baseline=True).scores()[0] for repeat in self.repeats])
        if "roc_area" in naive:
            naive["roc_area"] = 0.5  # it ranks no row of a fold above another
        low, high = self._intervals[:, : ours.shape[1]]
        return pd.DataFrame(
            {"mean": ours.mean(), "sd": ours.std(), "low": low, "high": high, "baseline": naive.mean()}
        )

    @cached_property
    def by_class(self) -> pd.DataFrame:
        classes = self.training.y.classes
        if classes is None:
            return pd.DataFrame()
        means = pd.concat([pd.DataFrame(answers.scores()[1]) for answers in self.answers]).groupby(level=0)
        low, high = self._intervals[:, -len(classes) :]
        return means.mean().assign(tss_low=low, tss_high=high).set_axis(classes)

    @cached_property
    def _intervals(self) -> NDArray[np.float64]:
        """Of the overall scores, and then of each class's TSS."""

        def mean_scores(rows: Rows) -> NDArray[np.float64]:
            scores = (answers.scores(rows) for answers in self.answers)
            return np.mean([[*overall.values(), *own.get("tss", ())] for overall, own in scores], axis=0)

        groups = self.design.groups[self.tested_rows]
        if not (self.resamples and np.ptp(groups)):
            return np.full((2, len(mean_scores(np.arange(len(groups))))), np.nan)
        return bootstrap_interval(mean_scores, groups, resamples=self.resamples, seed=self.seed)

    @cached_property
    def confusion(self) -> NDArray[np.float64]:
        """The mean counts of a repeat, with observed classes down."""
        return np.mean([answers.confusion() for answers in self.answers], axis=0)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """The mean over the forests, most important first."""
        tables = [outcome.importance for outcome in self.outcomes if outcome.importance is not None]
        if not tables:
            return pd.DataFrame()
        mean = pd.concat(tables).groupby(level=0, sort=False).mean()
        return mean.sort_values(mean.columns[0], ascending=False, kind="stable")

    def predictions(self) -> pd.DataFrame:
        """A line for each tested row of each repeat. Repeats, folds and the file's data rows count from 1."""
        classes, tables = self.training.y.classes, []
        for number, (outcomes, answers) in enumerate(zip(self.repeats, self.answers, strict=True), 1):
            fold = np.zeros(len(self.training.y), np.int64)
            for outcome in outcomes:
                fold[outcome.split.test] = outcome.split.fold + 1
            columns = {
                "repeat": number,
                "row": self.training.rows[self.tested_rows] + 1,
                "fold": fold[self.tested_rows],
                "observed": Response(answers.observed, classes).decoded(),
                "predicted": Response(answers.predicted, classes).decoded(),
            }
            names = [] if classes is None else list(map(proba_name, classes))
            tables.append(pd.DataFrame(columns).join(pd.DataFrame(answers.shares, columns=names)))
        return pd.concat(tables, ignore_index=True)

    def describe(self) -> dict[str, Any]:
        about = describe_training(self.training) | {
            "seed": self.seed,
            "folds": self.folds,
            "repeats": len(self.repeats),
            "grouped_by": self.design.group_columns,
            "groups": self.design.groups.max() + 1,
            "time": self.design.time_column,
            "rows_tested": len(self.tested_rows),
            "options": next((outcome.options for outcome in self.outcomes if outcome.options), None),
            "scores": self.scores.to_dict("index"),
            "importance": self.importance.to_dict(),
        }
        if self.training.y.classes is not None:
            about |= {"by_class": self.by_class.to_dict("index"), "confusion": self.confusion}
        return about
