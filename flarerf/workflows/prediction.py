"""A saved forest's answers for the rows of a table file."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from flarerf._util.checks import listed
from flarerf._util.problems import Problems
from flarerf._util.text import counted, some
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.forest.predictors import Schema
from flarerf.tables.cells import MISSING, ReadOptions
from flarerf.workflows.arguments import level_orders
from flarerf.workflows.labels import as_factor, match_levels
from flarerf.workflows.source import Source, as_days


def predict_table(
    forest: Forest,
    path: Path,
    reading: ReadOptions,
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
        source = _open(path, replace(reading, missing=[*reading.missing, *schema.missing_codes]), schema)
        table, columns = _read_predictors(source, schema, orders, problems)
        unseen = _unseen_levels(table, schema)
        table = table.mask(unseen.reindex(columns=table.columns, fill_value=False)) if unseen.size else table
        missing = table.isna()
        if forest.fills is None and not drop_missing:
            _refuse_missing(source, missing, unseen, columns, problems)
        kept = source.header.names if keep is None else source.own_names(keep)
        copied = source.read(dict.fromkeys(kept, "verbatim"), problems)

    incomplete = missing.any(axis="columns")
    new = table[~incomplete] if drop_missing else table
    predicted = forest.predict(new, ties="random" if r_ties else "first", threads=threads)
    answers = pd.DataFrame({"predicted": predicted}, new.index)
    if proba:
        answers = answers.join(forest.predict_proba(new, threads=threads).rename(columns=proba_name))
    notes, rows = [], f"{incomplete.sum():,} of {counted(len(table), 'row')}"
    if incomplete.any() and drop_missing:
        notes.append(f"no answer for {rows}, which have missing values or unseen levels")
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


def _open(path: Path, reading: ReadOptions, schema: Schema) -> Source:
    """A few rows may not show whether the first is a header, but the model's names do."""
    if reading.header is not None or not schema.named or path.is_fifo():
        return Source(path, reading)
    names = list(map(str, schema.inputs))
    with suppress(InputError):
        source = Source(path, reading)
        if any(source.origin(name)[0] for name in names):
            return source
    return Source(path, replace(reading, header=not all(re.match(r"V\d+\b", name) for name in names)))


def _read_predictors(
    source: Source, schema: Schema, typed_orders: dict[str, list[str]], problems: Problems
) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """The forest's inputs, each read as it was in training; and the file's name for each."""
    inputs, header = schema.inputs, source.header.names
    if not schema.named and len(header) != len(inputs):
        raise InputError(f"there are {len(header)} columns, but the forest has {len(inputs)}, without names")
    origins = dict(zip(inputs, map(source.origin, map(str, inputs) if schema.named else header), strict=True))
    if absent := [str(name) for name, (own, _, _) in origins.items() if own is None]:
        problems.add(source.header.lacks(absent))
    orders = {source.own_name(name): order for name, order in typed_orders.items()}
    levels = {schema.names[at]: factor.levels for at, factor in schema.factors.items()}
    plain = [
        own
        for name, (own, kind, _) in origins.items()
        if own and not (kind or own in orders or inputs[name] == "text")
    ]
    guessed = source.read(dict.fromkeys(plain), problems)
    source.refuse_infinite(guessed, problems)

    def read(name: Hashable, own: str, kind: str | None, unit: str) -> Any:
        if kind:
            column = source.series(own, kind, unit)
            return as_days(column) if kind == "dates" else column
        if own in orders:
            return as_factor(source.series(own, "text"), as_typed=True, order=orders[own])
        if name in levels and levels[name].empty:
            raise InputError(
                f"R did not save the levels of {own!r}; list them from lowest to highest, "
                f"as in --ordered {quote(f'{own}=low,high')}"
            )
        if inputs[name] == "text":
            labels = source.labels(own).astype(object)
            return match_levels(labels.mask(labels.isin(set(MISSING) - set(levels[name]))), levels[name])
        is_numeric = guessed[own].dtype.kind in "biuf" or infer_dtype(guessed[own]) == "boolean"
        return guessed[own] if is_numeric or inputs[name] != "numbers" else source.series(own, "numbers")

    columns, refused = {}, set(plain) - set(guessed)
    for name, (own, kind, unit) in origins.items():
        with problems.collect():
            if own and own not in refused:
                columns[name] = read(name, own, kind, unit)
    return pd.DataFrame(columns), {name: str(origins[name][0]) for name in columns}


def _unseen_levels(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """For each factor, the cells that hold a level which the forest does not know."""
    levels = {schema.names[at]: factor.levels for at, factor in schema.factors.items()}
    known = [name for name in levels if name in table and len(levels[name])]
    return pd.DataFrame({name: table[name].notna() & ~table[name].isin(levels[name]) for name in known})


def _refuse_missing(
    source: Source,
    missing: pd.DataFrame,
    unseen: pd.DataFrame,
    columns: dict[Hashable, str],
    problems: Problems,
) -> None:
    advice = "this model stores no fills, so pass --drop-missing to leave such rows unanswered"
    for name in missing.columns[missing.any()]:
        if name in unseen and unseen[name].any():
            problems.add(f"{source.cell(columns[name], unseen[name])} is an unseen level; {advice}")
        else:
            problems.add(f"{source.place(int(missing[name].argmax()), columns[name])} has no value; {advice}")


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
