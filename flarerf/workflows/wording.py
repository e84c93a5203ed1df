"""The sentences and number formats that the terminal and the report share."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from flarerf.workflows.scoring import SCORE_NAMES
from flarerf.workflows.training import Training

if TYPE_CHECKING:
    from flarerf.workflows.assessment import Assessment

_NAMES_SHOWN = 30


def shown(label: Any) -> str:
    """A label with its control characters spelled out, as they would steer a terminal or break an image."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(label))


def number(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:z.3f}" if value == 0 or 0.001 <= abs(value) < 1e6 else f"{value:.3g}"


def count(value: float) -> str:
    """A count, or a mean of counts."""
    return f"{value:,.1f}".removesuffix(".0")


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(shown, names[:_NAMES_SHOWN])) + more


def training_lines(training: Training) -> list[str]:
    """What was read from the table, and what was not."""
    schema = training.x.schema
    names = [
        f"{name} ({len(schema.factors[at].levels)} levels)" if at in schema.factors else name
        for at, name in enumerate(schema.names)
    ]
    lines = [
        f"Target: {shown(training.target)}, for {training.y.task}"
        + (" by the letter of each GOES class" if training.goes_letters else ""),
        f"Rows: {len(training.y):,}"
        + (f", after dropping {training.dropped:,} with gaps" if training.dropped else ""),
        f"Predictors: {_some(names)}",
    ]
    for reason in dict.fromkeys(training.left_out.values()):
        names = [name for name, why in training.left_out.items() if why == reason]
        lines.append(f"Left out ({reason}): {_some(names)}")
    return lines


def design_line(assessment: "Assessment") -> str:
    design, repeats = assessment.design, len(assessment.repeats)
    parts = [f"Folds: {assessment.folds}"]
    if design.time_column:
        tested = len(assessment.tested_rows)
        parts.append(f"in order of {shown(design.time_column)}, testing the last {tested:,} rows")
    if design.group_columns:
        parts.append(f"grouped by {_some(design.group_columns)} ({design.groups.max() + 1:,} groups)")
    if repeats > 1:
        parts.append(f"run {repeats} times")
    return ", ".join([*parts, f"seed {assessment.seed}"])


def score_tables(assessment: "Assessment") -> list[list[list[str]]]:
    """The overall scores and those of any classes, each as rows of text under a row of headings."""

    def interval(low: float, high: float) -> str:
        return "-" if math.isnan(low) else f"{number(low)} to {number(high)}"

    spread = len(assessment.repeats) > 1
    overall = [["Score", "Forest", "95% interval", *["SD"] * spread, "Baseline"]]
    for name, mean, sd, low, high, baseline in assessment.scores.itertuples():
        overall.append(
            [SCORE_NAMES[name], number(mean), interval(low, high), *[number(sd)] * spread, number(baseline)]
        )
    if assessment.by_class.empty:
        return [overall]
    names = ["recall", "precision", "accuracy", "hss", "brier_skill", "roc_area", "tss"]
    classes = [["Class", "Rows", *map(SCORE_NAMES.__getitem__, names), "95% interval"]]
    for (label, row), rows in zip(
        assessment.by_class.iterrows(), assessment.confusion.sum(axis=1), strict=True
    ):
        classes.append([shown(label), count(rows), *map(number, row[names]), interval(*row.iloc[-2:])])
    return [overall, classes]
