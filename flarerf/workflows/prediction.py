"""A saved forest's answers for the rows of a table file."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.checks import listed
from flarerf._util.problems import Problems
from flarerf._util.text import counted, some
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.forest.predictors import Schema
from flarerf.workflows.arguments import level_orders
from flarerf.workflows.inputs import open_for_model, read_inputs
from flarerf.workflows.source import Source, SourceOptions


def predict_table(
    forest: Forest,
    path: Path,
    reading: SourceOptions,
    *,
    keep: Sequence[str] | None = (),
    ordered: Sequence[str] = (),
    proba: bool = False,
    drop_missing: bool = False,
    r_ties: bool = False,
    threads: int | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each of the file's, and sentences on what was filled or skipped.

    The columns are those of `keep` as typed (None keeps all), and then the answers.
    """
    if proba and forest.classes is None:
        raise InputError("--proba is for classification, but this is a regression forest")
    schema, orders = forest.schema.variables or forest.schema, level_orders(ordered)
    with Problems(path, advise=True) as problems:
        source = open_for_model(path, reading, schema)
        table, columns = read_inputs(source, schema, orders, problems)
        unseen = _unseen_levels(table, schema)
        table = table.mask(unseen.reindex(columns=table.columns, fill_value=False)) if unseen.size else table
        missing = table.isna()
        incomplete, fills = missing.any(axis="columns"), forest.fills is not None and not drop_missing
        if forest.fills is None and not drop_missing and len(table) and incomplete.all():
            causes = _first_missing(source, missing, unseen, columns)
            problems.add(f"this model cannot fill missing values, and no row is complete: {causes}")
        kept = source.header.names if keep is None else source.own_names(keep)
        copied = source.read(dict.fromkeys(kept, "verbatim"), problems)

    new = table if fills else table[~incomplete]
    predicted = forest.predict(new, ties="random" if r_ties else "first", threads=threads)
    answers = pd.DataFrame({"predicted": predicted}, new.index)
    if proba:
        answers = answers.join(forest.predict_proba(new, threads=threads).rename(columns=proba_name))
    notes, rows = [], f"{incomplete.sum():,} of {counted(len(table), 'row')}"
    if incomplete.any() and not fills:
        causes = _first_missing(source, missing, unseen, columns)
        notes.append(f"no answer for {rows}, which have missing values or unseen levels: {causes}")
    elif incomplete.any():
        answers["filled"] = _flagged_names(missing[incomplete])
        notes.append(
            f"filled values in {rows}, as the column 'filled' shows: {_fills(forest, missing, unseen)}"
        )
    if clash := answers.columns.intersection(kept).tolist():
        raise InputError(f"{path}: column {listed(clash)} cannot be kept, as the answers have that name")
    answers = copied.reindex(table.index).join(answers)
    if drop_missing and len(table):  # Empty rows keep their places too, so that the answers can be pasted.
        return answers.set_axis(source.rows).reindex(range(source.rows[-1] + 1)), notes
    return answers, [*filter(None, [source.skipped_rows()]), *notes]


def proba_name(label: Any) -> str:
    return f"proba_{label}"


def _unseen_levels(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """For each factor, the cells that hold a level which the forest does not know."""
    levels = {schema.names[at]: factor.levels for at, factor in schema.factors.items()}
    known = [name for name in levels if name in table and len(levels[name])]
    return pd.DataFrame({name: table[name].notna() & ~table[name].isin(levels[name]) for name in known})


def _first_missing(
    source: Source, missing: pd.DataFrame, unseen: pd.DataFrame, columns: dict[Hashable, str]
) -> str:
    """The first cell of each column that keeps a row from being answered."""
    return some(
        [
            f"{source.cell(columns[name], unseen[name])} is an unseen level"
            if name in unseen and unseen[name].any()
            else f"{source.place(int(missing[name].argmax()), columns[name])} has no value"
            for name in missing.columns[missing.any()]
        ],
        5,
    )


def _flagged_names(flags: pd.DataFrame) -> pd.Series:
    """For each row, the names of its flagged columns."""
    flags = flags.loc[:, flags.any()]
    patterns, pattern_of_row = np.unique(flags.to_numpy(), axis=0, return_inverse=True)
    texts = np.array([", ".join(map(str, flags.columns[pattern])) for pattern in patterns], object)
    return pd.Series(texts[pattern_of_row.ravel()], flags.index)


def _fills(forest: Forest, missing: pd.DataFrame, unseen: pd.DataFrame) -> str:
    fills, parts = forest.fills or {}, []
    for name, count in missing.loc[:, missing.any()].sum().items():
        new = int(unseen[name].sum()) if name in unseen else 0
        causes = [f"{count - new:,} missing"] * (count > new) + [f"{new:,} unseen"] * (new > 0)
        parts.append(fill_text(name, " and ".join(causes), fills[name]))
    return some(parts, 10)


def fill_text(name: Hashable, cells: str, fill: Any) -> str:
    return f"{name} ({cells}, with {f'{fill:g}' if isinstance(fill, float) else fill})"
