"""The scores and tables that follow from the outcomes of a cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.evaluation.scores import class_scores, count_confusions
from flarerf.forest.response import Response
from flarerf.modelling.crossvalidation import Outcome
from flarerf.modelling.fitting import describe_training
from flarerf.modelling.prediction import proba_name
from flarerf.modelling.training import Training

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "mean_tss": "Mean TSS",
    "rmse": "Root mean squared error",
    "mae": "Mean absolute error",
    "r2": "R²",
    "recall": "Recall",
    "precision": "Precision",
    "tss": "TSS",
}


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each repeat is scored on all of its test rows together, and the repeats are then averaged."""

    training: Training
    outcomes: list[Outcome]
    seed: int

    @cached_property
    def repeats(self) -> list[list[Outcome]]:
        return [list(group) for _, group in groupby(self.outcomes, lambda outcome: outcome.split.repeat)]

    @property
    def folds(self) -> int:
        return max(map(len, self.repeats))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Per score: its mean and SD over repeats, and the baseline's mean."""
        ours, naive = (
            pd.DataFrame([self.score(repeat, baseline=baseline) for repeat in self.repeats])
            for baseline in (False, True)
        )
        return pd.DataFrame({"mean": ours.mean(), "sd": ours.std(), "baseline": naive.mean()})

    @cached_property
    def confusion(self) -> NDArray[np.float64]:
        """The mean counts of a repeat, with observed classes down."""
        return self._confusion(self.outcomes, baseline=False) / len(self.repeats)

    @cached_property
    def by_class(self) -> pd.DataFrame:
        classes = self.training.y.classes
        tables = [pd.DataFrame(class_scores(self._confusion(repeat, False))) for repeat in self.repeats]
        return (
            pd.concat(tables).groupby(level=0).mean().set_axis(pd.Index([] if classes is None else classes))
        )

    @cached_property
    def importance(self) -> pd.DataFrame:
        """The mean over the forests, most important first."""
        tables = [outcome.importance for outcome in self.outcomes if outcome.importance is not None]
        if not tables:
            return pd.DataFrame()
        mean = pd.concat(tables).groupby(level=0, sort=False).mean()
        return mean.sort_values(mean.columns[0], ascending=False, kind="stable")

    def score(self, outcomes: list[Outcome], *, baseline: bool = False) -> dict[str, float]:
        if self.training.y.classes is None:
            observed, predicted = self.pairs(outcomes, baseline)
            mse, variance = np.mean((predicted - observed) ** 2), observed.var()
            r2 = 1 - mse / variance if np.ptp(observed) and variance else np.nan
            return {"rmse": np.sqrt(mse), "mae": np.abs(predicted - observed).mean(), "r2": r2}
        confusion = self._confusion(outcomes, baseline)
        means = pd.DataFrame(class_scores(confusion)).mean()
        accuracy = confusion.trace() / confusion.sum()
        return {"accuracy": accuracy, "balanced_accuracy": means["recall"], "mean_tss": means["tss"]}

    def pairs(self, outcomes: list[Outcome], baseline: bool = False) -> tuple[NDArray[Any], NDArray[Any]]:
        """The observed and the predicted values of their test rows."""
        observed = self.training.y.values[np.concatenate([outcome.split.test for outcome in outcomes])]
        answers = [np.full(len(o.predicted), o.baseline) if baseline else o.predicted for o in outcomes]
        return observed, np.concatenate(answers)

    def _confusion(self, outcomes: list[Outcome], baseline: bool) -> NDArray[np.int64]:
        return count_confusions(*self.pairs(outcomes, baseline), self.training.y.values.max() + 1)

    def predictions(self) -> pd.DataFrame:
        """A line for each tested row of each repeat. Repeats, folds and the file's data rows count from 1."""
        splits, classes = [outcome.split for outcome in self.outcomes], self.training.y.classes
        sizes = [len(split.test) for split in splits]
        observed, predicted = (Response(values, classes).decoded() for values in self.pairs(self.outcomes))
        table = pd.DataFrame(
            {
                "repeat": np.repeat([split.repeat + 1 for split in splits], sizes),
                "row": self.training.rows[np.concatenate([split.test for split in splits])] + 1,
                "fold": np.repeat([split.fold + 1 for split in splits], sizes),
                "observed": observed,
                "predicted": predicted,
            }
        )
        if classes is not None:
            shares = np.vstack([outcome.shares for outcome in self.outcomes if outcome.shares is not None])
            table = table.join(pd.DataFrame(shares, columns=list(map(proba_name, classes))))
        return table.sort_values(["repeat", "row"], ignore_index=True)

    def describe(self) -> dict[str, Any]:
        about = describe_training(self.training) | {
            "seed": self.seed,
            "folds": self.folds,
            "repeats": len(self.repeats),
            "options": next((outcome.options for outcome in self.outcomes if outcome.options), None),
            "scores": self.scores.to_dict("index"),
            "importance": self.importance.to_dict(),
        }
        if self.training.y.classes is not None:
            about |= {"by_class": self.by_class.to_dict("index"), "confusion": self.confusion}
        return about
