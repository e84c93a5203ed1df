"""A saved forest's answers for the rows of a table file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from flarerf._util.checks import listed
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.forest.predictors import Predictors, Schema
from flarerf.tables import read_table
from flarerf.tables.cells import MISSING
from flarerf.tables.names import place
from flarerf.workflows.cells import DAYS, as_days, complete_rows, header_of, own_names


def predict_table(
    forest: Forest,
    path: Path,
    *,
    keep: Sequence[str] | None = (),
    proba: bool = False,
    drop_missing: bool = False,
    threads: int | None = None,
) -> pd.DataFrame:
    """A row for each of the file's: the `keep` columns as text (None keeps all), then the answers.

    With `drop_missing`, a row with a gap stays in its place and gets no answer.
    """
    if proba and forest.classes is None:
        raise InputError("--proba is for classification, but this is a regression forest")
    table = _read_predictors(path, forest.schema)
    complete = complete_rows(path, table, drop_missing)
    cells = forest.schema.encode(table[complete].set_axis(forest.schema.names, axis="columns"), str(path))
    new = Predictors(cells, forest.schema)
    answers = pd.DataFrame({"predicted": forest.predict(new, threads=threads)})
    if proba:
        answers = answers.join(forest.predict_proba(new, threads=threads).rename(columns=proba_name))
    answers = answers.set_axis(np.flatnonzero(complete)).reindex(table.index)
    if keep is not None and not keep:
        return answers
    header = header_of(path)
    kept = header if keep is None else own_names(path, header, keep)
    if clash := answers.columns.intersection(kept).tolist():
        raise InputError(f"{path}: column {listed(clash)} cannot be kept, as the answers have that name")
    return read_table(path, columns=kept, text=kept).join(answers)


def proba_name(label: Any) -> str:
    return f"proba_{label}"


def _read_predictors(path: Path, schema: Schema) -> pd.DataFrame:
    """The forest's columns in its order, each read as the kind of value that it was trained on."""
    wanted = list(map(str, schema.names)) if schema.named else header_of(path)
    if len(wanted) != len(schema.names):
        raise InputError(
            f"{path} has {len(wanted)} columns, but the forest has {len(schema.names)}, without names"
        )
    names = [name.removesuffix(DAYS) for name in wanted]
    dates = [name for name, whole in zip(names, wanted, strict=True) if name != whole]
    levels = {names[at]: factor.levels for at, factor in schema.factors.items()}
    text = [name for name in levels if levels[name].inferred_type == "string"]
    table = read_table(path, columns=names, text=text, dates=dates)
    for name in dates:
        table[name] = as_days(table[name])
    for name in text:
        table[name] = _known_levels(path, table[name], levels[name])
    odd = [
        str(name)
        for name, dtype in table.dtypes.items()
        if dtype.kind not in "biuf" and name not in levels and infer_dtype(table[name]) != "boolean"
    ]
    if odd:
        table[odd] = read_table(path, columns=odd, numbers=odd)
    return table


def _known_levels(path: Path, column: pd.Series, levels: pd.Index) -> pd.Series:
    known = column.isin(levels)
    if (unseen := ~(known | column.isna() | column.isin(MISSING))).any():
        row = int(np.argmax(unseen))
        raise InputError(
            f"{place(path, row, str(column.name))} has the level {column.iloc[row]!r}, "
            f"but the forest knows only {listed(levels)}"
        )
    return column.where(known)
