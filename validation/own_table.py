"""A case from a user's table and options."""

import ast
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf.errors import InputError
from flarerf.forest.per_class import per_label
from flarerf.forest.response import encode_response
from flarerf.tables import read_table, require_column
from validation.case import Case

_WORDS = {"TRUE": True, "true": True, "FALSE": False, "false": False}
_NOT_IN_R = ("seed", "task", "streams", "splits", "threads", "progress", "keep_forest", "xtest", "ytest")


def own_case(
    path: Path, target: str | None, task: str | None, drop: list[str], settings: list[str], seed: int
) -> Case:
    """`settings` are like "mtry=6". Those for `weights` and `strata` name a column."""
    x = read_table(path)
    options = dict(map(_setting, settings))

    def take(name: Any) -> pd.Series:
        return x.pop(require_column(x.columns, str(name)))

    for name in drop:
        take(name)
    y = None if target is None else encode_response(take(target), task).decoded()
    if "weights" in options:
        options["weights"] = take(options["weights"]).to_numpy()
    if "strata" in options:
        options["strata"] = pd.Categorical(take(options["strata"]))
    for name, groups in [("classwt", y), ("cutoff", y), ("sampsize", options.get("strata", y))]:
        if isinstance(options.get(name), dict) and isinstance(groups, pd.Categorical):
            options[name] = per_label(name, options[name], groups.categories)
    if isinstance(y, pd.Categorical):  # R prints labels by its locale, and the summaries are compared
        y = y.rename_categories([f"class{at + 1}" for at in range(len(y.categories))])
    return Case("random_forest", x, y, seed, options, {"new": x})


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    name = name.strip().replace(".", "_")
    if not equals:
        raise InputError(f"write an option as name=value, not {text!r}")
    if name in _NOT_IN_R:
        raise InputError(f"{name} cannot be set here")
    try:
        return name, _WORDS[value] if value in _WORDS else ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value
