"""The sentences and number formats that the terminal and the report share."""

import math
from collections.abc import Sequence
from typing import Any

from flarerf.modelling.training import Training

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
