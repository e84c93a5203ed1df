"""Growing a forest on a table file's rows, and describing both as JSON values."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.checks import listed
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.workflows.training import Training


def forest_options(training: Training, typed: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `random_forest`, from those typed at a command, where some list values as text."""
    options = {**typed, "weights": training.weights, "strata": training.strata}
    for name in ("classwt", "cutoff", "sampsize"):
        if options.get(name) is not None:
            groups = training.strata if name == "sampsize" and training.strata else training.y
            options[name] = _per_label(name, options[name], groups.classes)
    return options


def _per_label(name: str, text: str, labels: pd.Index | None) -> list[float] | dict[Any, float]:
    """Reads "1,2" as a list, and "no=1,yes=2" as a mapping."""
    entries = [entry.rpartition("=") for entry in text.split(",")]
    try:
        values = [float(value) for _, _, value in entries]
    except ValueError:
        raise InputError(f"--{name} takes numbers as in 1,2 or as in no=1,yes=2, not {text!r}") from None
    values = [int(value) if value.is_integer() else value for value in values]
    if not any(equals for _, equals, _ in entries):
        return values
    keys = [key.strip() for key, _, _ in entries]
    if len(set(keys)) < len(keys):
        raise InputError(f"--{name} names a label twice: {listed(keys)}")
    known = [] if labels is None else labels.tolist()
    by_text = {str(label).casefold(): label for label in known} | {str(label): label for label in known}
    return {
        by_text.get(key, by_text.get(key.casefold(), key)): value
        for key, value in zip(keys, values, strict=True)
    }


def describe_training(training: Training) -> dict[str, Any]:
    schema, classes = training.x.schema, training.y.classes
    return {
        "table": str(training.path),
        "target": training.target,
        "task": training.y.task,
        "rows": len(training.y),
        "rows_dropped": training.dropped,
        "classes": None if classes is None else classes.tolist(),
        "goes_letters": training.goes_letters,
        "predictors": schema.names.tolist(),
        "factors": {schema.names[at]: factor.levels.tolist() for at, factor in schema.factors.items()},
        "left_out": training.left_out,
    }


def describe_fit(forest: Forest) -> dict[str, Any]:
    if forest.classes is None:
        scores = {"mse": forest.mse[-1], "rsq": forest.rsq[-1]}
    else:
        scores = {"error": forest.err_rate.iloc[-1, 0], "confusion": forest.confusion.iloc[:, :-1].to_numpy()}
    return {
        "seed": forest.seed,
        "options": asdict(forest.options),
        "out_of_bag": scores,
        "importance": overall_importance(forest).to_dict(),
    }


def overall_importance(forest: Forest) -> pd.DataFrame:
    """`forest.importance()` without its columns by class."""
    return forest.importance().iloc[:, -2:]


def as_json(value: Any) -> Any:
    """Plain lists and dicts, with None for the numbers that JSON lacks."""
    match value:
        case dict():
            return {str(key): as_json(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(as_json, value))
        case np.ndarray() | np.generic():
            return as_json(value.tolist())
        case float():
            return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else None if pd.isna(value) else str(value)
