"""The scores and tables that follow from the outcomes of a cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from flarerf.evaluation.bootstrap import SumBootstrap
from flarerf.evaluation.folds import Rows
from flarerf.evaluation.probabilities import Floats
from flarerf.forest.response import Response
from flarerf.workflows.crossvalidation import Outcome
from flarerf.workflows.dataset import Dataset
from flarerf.workflows.events import Event
from flarerf.workflows.prediction import proba_name
from flarerf.workflows.scoring import Answers, Scores
from flarerf.workflows.splitting import Design


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each repeat is scored on all of its test rows together, and the repeats are then averaged."""

    dataset: Dataset
    design: Design
    outcomes: list[Outcome]
    seed: int
    resamples: int  # With 0 resamples of the bootstrap there are no intervals.
    event: Event | None = None

    @cached_property
    def repeats(self) -> list[list[Outcome]]:
        return [list(group) for _, group in groupby(self.outcomes, lambda outcome: outcome.split.repeat)]

    @property
    def folds(self) -> int:
        return max(map(len, self.repeats))

    @cached_property
    def tested_rows(self) -> Rows:
        """These are the same in every repeat."""
        return np.sort(np.concatenate([outcome.split.test for outcome in self.repeats[0]]))

    @cached_property
    def answers(self) -> list[Answers]:
        """Each repeat's answers for `tested_rows`."""
        return [self._gather(repeat) for repeat in self.repeats]

    @cached_property
    def event_answers(self) -> list[Answers]:
        """The same for the event, as two classes of which the second is an alarm."""
        if not (event := self.event):
            return []
        answers = []
        for outcomes, whole in zip(self.repeats, self.answers, strict=True):
            probability, rate = event.probabilities(whole.shares), event.probabilities(whole.climatology)
            levels = np.array([outcome.alarm_level for outcome in outcomes])
            answers.append(
                replace(
                    whole,
                    observed=(whole.observed >= event.lowest).astype(np.intp),
                    predicted=(probability > levels[whole.fold]).astype(np.intp),
                    shares=np.transpose([1 - probability, probability]),
                    climatology=np.transpose([1 - rate, rate]),
                )
            )
        return answers

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Per score: its mean and SD over repeats, the mean's interval, and the baseline's mean."""
        baselines = [
            answers.baseline_scores(np.array([outcome.baseline for outcome in outcomes]))
            for outcomes, answers in zip(self.repeats, self.answers, strict=True)
        ]
        ours = self._summary.loc["overall"]
        return ours.assign(baseline=pd.DataFrame(baselines, dtype=float).mean())

    @cached_property
    def by_class(self) -> pd.DataFrame:
        classes = self.dataset.y.classes
        if classes is None:
            return pd.DataFrame()
        means = pd.concat([pd.DataFrame(answers.scores()[1]) for answers in self.answers]).groupby(level=0)
        low, high = self._summary.loc["tss", ["low", "high"]].to_numpy().T
        return means.mean().assign(tss_low=low, tss_high=high).set_axis(classes)

    @cached_property
    def event_scores(self) -> pd.DataFrame:
        def chosen(_: Scores, by_class: Scores) -> dict[Any, Floats]:
            own = {name: values[..., 1] for name, values in by_class.items()}
            own["false_alarm_ratio"] = 1 - own["precision"]
            names = ["tss", "hss", "brier_skill", "roc_area", "recall", "false_alarm_ratio"]
            return {name: own[name] for name in names}

        return self._summarise(self.event_answers, chosen)

    @cached_property
    def event_counts(self) -> dict[str, float]:
        """The mean counts of a repeat."""
        counts = np.mean([answers.confusion() for answers in self.event_answers], axis=0).ravel()[::-1]
        return dict(zip(["hits", "misses", "false_alarms", "correct_negatives"], counts, strict=True))

    @cached_property
    def confusion(self) -> Floats:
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
        classes, tables = self.dataset.y.classes, []
        names = [] if classes is None else list(map(proba_name, classes))
        for at, answers in enumerate(self.answers):
            columns = {
                "repeat": at + 1,
                "row": self.dataset.rows[self.tested_rows] + 1,
                "fold": answers.fold + 1,
                "observed": Response(answers.observed, classes).decoded(),
                "predicted": Response(answers.predicted, classes).decoded(),
            }
            table = pd.DataFrame(columns).join(pd.DataFrame(answers.shares, columns=names))
            if self.event:
                table[proba_name(f"at_least_{self.event.label}")] = self.event_answers[at].shares[:, 1]
                table["alarm"] = self.event_answers[at].predicted == 1
            tables.append(table)
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def _bootstrap(self) -> SumBootstrap:
        return SumBootstrap(self.design.groups[self.tested_rows], seed=self.seed)

    def _gather(self, outcomes: Sequence[Outcome]) -> Answers:
        """The forests' answers for their test rows, in the table's order."""
        order = np.argsort(np.concatenate([outcome.split.test for outcome in outcomes]))
        return Answers(
            observed=self.dataset.y.values[self.tested_rows],
            predicted=np.concatenate([outcome.predicted for outcome in outcomes])[order],
            shares=np.vstack([outcome.shares for outcome in outcomes])[order],
            fold=np.repeat(range(len(outcomes)), [len(outcome.split.test) for outcome in outcomes])[order],
            climatology=np.array([outcome.climatology for outcome in outcomes]),
            blocks=self._bootstrap,
        )

    @cached_property
    def _summary(self) -> pd.DataFrame:
        def chosen(overall: Scores, by_class: Scores) -> dict[Any, Floats]:
            tss = enumerate(by_class["tss"].T) if by_class else ()
            return {("overall", name): overall[name] for name in overall} | {
                ("tss", at): own for at, own in tss
            }

        return self._summarise(self.answers, chosen)

    def _summarise(
        self, repeats: list[Answers], chosen: Callable[[Scores, Scores], dict[Any, Floats]]
    ) -> pd.DataFrame:
        """The mean and SD over repeats of the `chosen` scores, and the ends of the mean's interval."""

        def resampled_means(*totals: Floats) -> Floats:
            scores = (chosen(*answers.scores(own)) for answers, own in zip(repeats, totals, strict=True))
            return np.mean([list(own.values()) for own in scores], axis=0).T

        scores = pd.concat([pd.Series(chosen(*answers.scores()), dtype=float) for answers in repeats], axis=1)
        low = high = np.nan
        if self.resamples and np.ptp(self.design.groups[self.tested_rows]):
            sums = (answers.sums for answers in repeats)
            low, high = self._bootstrap.interval(resampled_means, *sums, resamples=self.resamples)
        return pd.DataFrame({"mean": scores.mean(axis=1), "sd": scores.std(axis=1), "low": low, "high": high})
