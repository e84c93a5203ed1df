"""Reading the columns that a saved forest needs, each as it was read in training."""

import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from flarerf._util.problems import Problems
from flarerf.errors import InputError
from flarerf.forest.columns import holds_words, unsaved_levels_in
from flarerf.forest.predictors import Schema
from flarerf.forest.training_file import TrainingFile
from flarerf.tables.cells import MISSING
from flarerf.tables.layout import default_names
from flarerf.workflows.labels import as_factor, match_levels
from flarerf.workflows.source import Source, SourceOptions, as_days


def open_for_model(path: Path, reading: SourceOptions, schema: Schema) -> Source:
    """The file, read as the model's training file was wherever it does not show otherwise."""
    known, names = schema.training_file or TrainingFile(), list(map(str, schema.inputs))
    missing = [*reading.missing, *schema.missing_codes]
    reading = replace(reading, missing=missing, code_page=known.encoding, training_file=known)
    if not schema.named or path.is_fifo():
        source = Source(path, reading)
    else:
        source = _source_with_names(path, reading, names, known)
    if known.unnamed_columns and not source.sheet.has_header:
        source.rename(_training_names(len(source.header.names), known, names))
    return source


def _source_with_names(path: Path, reading: SourceOptions, names: list[str], known: TrainingFile) -> Source:
    """A few rows may not show their separator, or whether the first is a header, but the model's names do."""
    header = not all(re.match(r"V\d+\b", name) for name in names)
    told = replace(reading, header=header if reading.header is None else reading.header)
    for options in (reading, replace(told, separator=reading.separator or known.separator), told):
        with suppress(InputError):
            source = Source(path, options)
            if len(source.header.names) >= len(names) and any(source.origin(name)[0] for name in names):
                return source
    return Source(path, told)


def _training_names(width: int, known: TrainingFile, predictors: list[str]) -> list[str]:
    """Columns without names go by position, which moves if the new rows lack the target."""
    every = default_names(known.unnamed_columns)
    used = {name.split()[0] for name in predictors}
    for names in (every, [n for n in every if n != known.target], [n for n in every if n in used]):
        if len(names) == width:
            return names
    raise InputError(
        f"the columns have no names, and the training file had {len(every):,} of them, not {width:,}; "
        "give the same columns, with or without the target"
    )


def read_inputs(
    source: Source, schema: Schema, typed_orders: dict[str, list[str]], problems: Problems
) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """The forest's inputs under its own names, and the file's name for each."""
    inputs, header = schema.inputs, source.header.names
    if not schema.named and len(header) != len(inputs):
        raise InputError(f"there are {len(header)} columns, but the forest has {len(inputs)}, without names")
    origins = dict(zip(inputs, map(source.origin, map(str, inputs) if schema.named else header), strict=True))
    if absent := [str(name) for name, (own, _, _) in origins.items() if own is None]:
        problems.add(source.header.lacks(absent))
    orders = {source.own_name(name): order for name, order in typed_orders.items()}
    positions = {name: at for at, name in enumerate(schema.names)}

    # Most columns are plain numbers, and reading them together is much quicker.
    numeric = {
        own: name
        for name, (own, kind, _) in origins.items()
        if own and inputs[name] == "numbers" and not kind and own not in orders
    }
    plain = source.read(dict.fromkeys(numeric), problems)
    done = set(numeric) - {name for name, dtype in plain.dtypes.items() if dtype.kind not in "biuf"}
    columns: dict[Hashable, Any] = {}
    for name, (own, kind, unit) in origins.items():
        if own is None or own in done:
            continue
        with problems.collect():
            if kind:
                column = source.series(own, kind, unit)
                columns[name] = as_days(column) if kind == "dates" else column
            elif own in orders:
                columns[name] = as_factor(source.series(own, "text"), as_typed=True, order=orders[own])
            else:
                columns[name] = _read_input(source, own, inputs[name], schema, positions.get(name, -1))
    plain = plain.loc[:, plain.columns.isin(done)].rename(columns=numeric)
    table = pd.concat([plain, pd.DataFrame(columns)], axis="columns")
    own_names = {name: str(own) for name, (own, _, _) in origins.items() if name in table}
    table = table[list(own_names)]
    source.refuse_infinite(table.rename(columns=own_names), problems)
    return table, own_names


def _read_input(source: Source, name: str, holds: str, schema: Schema, position: int) -> pd.Series:
    factor, unsaved = schema.factors.get(position), schema.unsaved_levels.get(position)
    if factor and holds == "text":
        labels = match_levels(source.labels(name).astype(object), factor.levels)
        return labels.mask(labels.isin(set(MISSING) - set(factor.levels)))
    option = f"--ordered {quote(f'{name}=first,second,...')}"
    if factor and factor.levels.empty and not unsaved:
        raise InputError(f"R did not save the levels of {name!r}; list them in order, as in {option}")
    column = source.series(name)
    if unsaved and (factor or holds_words(column)):
        typed = source.series(name, "verbatim").astype(object)
        column = typed.fillna("").mask(typed == "NA")  # R's read.csv reads text so.
        try:
            unsaved_levels_in(column, *unsaved, "")
        except InputError:
            raise InputError(
                f"R did not save the levels of the text column {name!r}: the trees tell {unsaved[0]} "
                f"apart, and this table has {column.nunique()}; list them in sorted order, as in {option}"
            ) from None
        return column
    is_numeric = column.dtype.kind in "biuf" or infer_dtype(column) == "boolean"
    return column if is_numeric or holds != "numbers" else source.series(name, "numbers")
