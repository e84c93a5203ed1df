"""A case from a user's file, which R and flarerf each read for themselves."""

import ast
from pathlib import Path
from typing import Any

import flarerf as fr
from flarerf._util.checks import one_of, position_of
from flarerf.errors import InputError
from flarerf.forest.per_class import per_label
from flarerf.r.names import make_name
from validation.case import Case

_WORDS = {"TRUE": True, "true": True, "FALSE": False, "false": False}
_NOT_IN_R = ("seed", "task", "streams", "splits", "threads", "progress", "keep_forest", "xtest", "ytest")


def own_case(
    path: Path,
    settings: list[str],
    *,
    target: str | None,
    task: str | None,
    drop: list[str],
    sep: str,
    dec: str,
    strings_as_factors: bool,
    collation: str,
) -> Case:
    """`settings` are like "mtry=6". Those for `weights` and `strata` name a column."""
    if path.suffix.lower() in (".xlsx", ".xls", ".parquet"):
        raise InputError(f"R's read.csv cannot read {path}; save the table as CSV")
    data = fr.read_csv(path, sep=sep, dec=dec, collation=collation)
    options = dict(map(_setting, settings))

    def column(what: str, name: Any) -> str:
        """The name as R spells it."""
        return data.columns[position_of(what, make_name(str(name)), data.columns)]

    by_row = {name: column(name, options[name]) for name in ("weights", "strata") if name in options}
    target = None if target is None else column("--target", target)
    if task is not None:
        one_of("--task", task, ["classification", "regression"])
    text = target is not None and data[target].dtype.kind == "O"
    if text and task == "regression":
        raise InputError(f"regression needs numbers, but R reads {target} as text")
    for name, groups in [("classwt", target), ("cutoff", target), ("sampsize", by_row.get("strata", target))]:
        if isinstance(options.get(name), dict) and groups is not None:
            options[name] = per_label(name, options[name], fr.as_factor(data[groups]).categories)
    extras = {
        "reading": {"sep": sep, "dec": dec, "stringsAsFactors": strings_as_factors},
        "target": target,
        "classes": text or task == "classification",
        "drop": [*(column("--drop", name) for name in drop), *by_row.values()],
    }
    return Case(
        "own_table", str(path), None, 0, options | by_row, extras, collation=collation, own_locale=True
    )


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
