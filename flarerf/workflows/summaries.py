"""What `fit` and `evaluate` say of their work: as JSON, and as text for the terminal and the report."""

import math
from collections.abc import Callable
from dataclasses import asdict
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.text import MOST_LISTED, count, counted, number, printable, some
from flarerf.forest.model import Forest
from flarerf.workflows.assessment import Assessment
from flarerf.workflows.crossvalidation import overall_importance
from flarerf.workflows.dataset import Dataset
from flarerf.workflows.prediction import fill_text
from flarerf.workflows.scoring import SCORE_NAMES

Rows = list[list[str]]


def describe_dataset(dataset: Dataset) -> dict[str, Any]:
    schema = dataset.x.schema
    return {
        "table": dataset.source.path,
        "target": dataset.target,
        "task": dataset.y.task,
        "rows": len(dataset.y),
        "rows_dropped": sum(dataset.dropped.values()),
        "classes": dataset.y.classes,
        "goes_letters": dataset.goes_letters,
        "predictors": schema.names,
        "factors": {schema.names[at]: factor.levels for at, factor in schema.factors.items()},
        "left_out": dataset.left_out,
        "filled": dataset.missing_counts,
        "determines_target": dataset.determining_columns,
    }


def describe_fit(forest: Forest) -> dict[str, Any]:
    if forest.classes is None:
        scores = {"mse": forest.mse[-1], "rsq": forest.rsq[-1]}
    else:
        scores = {"error": forest.err_rate.iloc[-1, 0], "confusion": forest.confusion.iloc[:, :-1].to_numpy()}
    return {
        "seed": forest.seed,
        "options": asdict(forest.options),
        "fills": forest.fills,
        "out_of_bag": scores,
        "importance": overall_importance(forest).to_dict(),
    }


def describe_assessment(assessment: Assessment) -> dict[str, Any]:
    design, outcomes = assessment.design, assessment.outcomes
    about = describe_dataset(assessment.dataset) | {
        "seed": assessment.seed,
        "folds": assessment.folds,
        "repeats": len(assessment.repeats),
        "grouped_by": design.group_columns,
        "groups": design.groups.max() + 1,
        "time": design.time_column,
        "rows_tested": len(assessment.tested_rows),
        "options": next((outcome.options for outcome in outcomes if outcome.options), None),
        "scores": assessment.scores.to_dict("index"),
        "importance": assessment.importance.to_dict(),
    }
    if assessment.dataset.y.classes is not None:
        about |= {"by_class": assessment.by_class.to_dict("index"), "confusion": assessment.confusion}
    if assessment.event:
        about["at_least"] = {
            "class": assessment.event.label,
            "alarm_levels": [outcome.alarm_level for outcome in outcomes],
            **assessment.event_counts,
            "scores": assessment.event_scores.to_dict("index"),
        }
    return about


def dataset_lines(dataset: Dataset, forest: Forest | None = None) -> list[str]:
    """What was read from the table, what was not, and what was filled: by `forest`, or else in each fold."""
    schema = dataset.x.schema
    names = [
        f"{name} ({counted(len(schema.factors[at].levels), 'level')})" if at in schema.factors else name
        for at, name in enumerate(schema.names)
    ]
    dropped = " and ".join(f"{rows:,} {printable(reason)}" for reason, rows in dataset.dropped.items())
    lines = [
        f"Target: {printable(dataset.target)}, for {dataset.y.task}"
        + (" by the letter of each GOES class" if dataset.goes_letters else ""),
        f"Rows: {len(dataset.y):,}" + (f", after leaving out {dropped}" if dropped else ""),
        f"Predictors: {some(names)}",
    ]
    for reason in dict.fromkeys(dataset.left_out.values()):
        names = [name for name, why in dataset.left_out.items() if why == reason]
        lines.append(f"Left out ({reason}): {some(names)}")
    if (counts := dataset.missing_counts.items()) and forest and (fills := forest.fills):
        lines.append(
            f"Filled: {some([fill_text(name, f'{n:,} missing', fills[name]) for name, n in counts])}"
        )
    elif counts:
        filled = some([f"{name} ({cells:,} missing)" for name, cells in counts])
        lines.append(f"Filled from each fold's training rows: {filled}")
    if max(len(schema.names), len(dataset.left_out)) > MOST_LISTED:
        lines.append("Long lists are cut short here; --json has them whole.")
    if names := dataset.determining_columns:
        columns = ",".join(str(dataset.source.origin(name)[0]) for name in names[:MOST_LISTED])
        lines.append(
            f"Caution: {some(names)} {'each ' * (len(names) > 1)}alone determines the target. "
            f"If it is not known beforehand, pass --exclude {printable(quote(columns))}"
        )
    return lines


def design_line(assessment: Assessment) -> str:
    design, repeats = assessment.design, len(assessment.repeats)
    parts = [f"Folds: {assessment.folds}"]
    if design.time_column:
        tested = len(assessment.tested_rows)
        parts.append(f"in order of {printable(design.time_column)}, testing the last {tested:,} rows")
    if design.group_columns:
        parts.append(f"grouped by {some(design.group_columns)} ({design.groups.max() + 1:,} groups)")
    if repeats > 1:
        parts.append(f"run {repeats} times")
    return ", ".join([*parts, f"seed {assessment.seed}"])


def score_rows(assessment: Assessment, scores: pd.DataFrame) -> Rows:
    """The overall scores or the event's, as rows of text under a row of headings."""
    headings = {"sd": "SD"} if len(assessment.repeats) > 1 else {}
    headings |= {"baseline": "Baseline"} if "baseline" in scores else {}
    spell = number if assessment.dataset.y.classes is None else _score
    return [["Score", "Forest", "95% interval", *headings.values()]] + [
        [SCORE_NAMES[str(name)], spell(row["mean"]), _interval(row["low"], row["high"], spell)]
        + [spell(row[column]) for column in headings]
        for name, row in scores.iterrows()
    ]


def class_rows(assessment: Assessment) -> Rows:
    """Each class's scores against the rest, under a row of headings."""
    names = ["recall", "precision", "accuracy", "hss", "brier_skill", "roc_area", "tss"]
    table = assessment.by_class[[*names, "tss_low", "tss_high"]]
    return [["Class", "Rows", *map(SCORE_NAMES.__getitem__, names), "95% interval"]] + [
        [printable(label), count(rows), *map(_score, scores), _interval(low, high, _score)]
        for (label, *scores, low, high), rows in zip(
            table.itertuples(), assessment.confusion.sum(axis=1), strict=True
        )
    ]


def event_line(assessment: Assessment) -> str:
    hits, misses, false_alarms, _ = assessment.event_counts.values()
    level = np.median([outcome.alarm_level for outcome in assessment.outcomes])
    return (
        f"{count(hits)} hits, {count(misses)} misses and {count(false_alarms)} false alarms. An alarm is a "
        f"probability above a level chosen on each fold's training rows, typically {level:.1%}."
    )


def _score(value: float) -> str:
    """A score without a unit, for which three decimals are always enough."""
    return number(round(value, 3))


def _interval(low: float, high: float, spell: Callable[[float], str]) -> str:
    return "-" if math.isnan(low) else f"{spell(low)} to {spell(high)}"
