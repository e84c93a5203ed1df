"""From a table file to the predictors and the target of a forest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.problems import Problems
from flarerf._util.text import some
from flarerf.errors import InputError
from flarerf.forest.predictors import Predictors, as_predictors
from flarerf.forest.response import Response
from flarerf.solar.columns import SolarColumns, solar_columns
from flarerf.workflows.arguments import level_orders
from flarerf.workflows.columns import ColumnReader
from flarerf.workflows.leakage import determining_columns
from flarerf.workflows.source import Source, SourceOptions


@dataclass(frozen=True, eq=False)
class Dataset:
    source: Source
    solar: SolarColumns
    target: str
    x: Predictors  # Its missing values are NaN, so that each forest fills them from its own rows.
    y: Response
    weights: NDArray[np.float64] | None
    strata: Response | None
    rows: NDArray[np.intp]  # These are positions among the file's data rows, from 0.
    dropped: dict[str, int]  # The number of rows that were left out, by the reason.
    left_out: dict[str, str]  # The columns that were not used unasked, with the reasons.
    goes_letters: bool  # Whether classes such as M1.5 were cut to their letter.
    ordered_target: bool  # Whether the classes run from lowest to highest.

    @cached_property
    def missing_counts(self) -> dict[str, int]:
        """The number of missing cells in each predictor that has any."""
        counts = np.isnan(self.x.cells).sum(axis=0) if self.x.has_missing else ()
        return {name: int(count) for name, count in zip(self.x.schema.names, counts, strict=False) if count}

    @cached_property
    def determining_columns(self) -> list[str]:
        return determining_columns(self.x, self.y)


def read_dataset(
    path: Path,
    target: str,
    reading: SourceOptions | None = None,
    *,
    task: str | None = None,
    columns: Sequence[str] = (),
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    factors: Sequence[str] = (),
    ordered: Sequence[str] = (),
    weights: str | None = None,
    strata: str | None = None,
    drop_missing: bool = False,
) -> Dataset:
    """The arguments are the options of `flarerf fit`, which docs/commands.md explains."""
    typed_orders = level_orders(ordered)
    with Problems(path, advise=True) as problems:
        source = Source(path, reading or SourceOptions())
        if not len(source.rows):
            raise InputError("there are no rows below the header")
        named = [target, *columns, *include, *exclude, *factors, *typed_orders, weights, strata]
        source.own_names(filter(None, named))  # This reports all the unknown names together.
        target = source.own_name(target)
        weights, strata = (name and source.own_name(name) for name in (weights, strata))
        only, added, removed, typed = map(source.own_names, (columns, include, exclude, factors))
        orders = {own: order for name, order in typed_orders.items() for own in source.own_names([name])}
        if target in (*only, *added):
            raise InputError(f"the target {target!r} cannot be a predictor too")
        asked = {*only, *added, *typed, *orders}
        set_aside = {target, *removed, *({weights, strata} - asked)}
        offered = dict.fromkeys([*(only or source.header.names), *added])
        candidates = [name for name in offered if name not in set_aside]

        reader = ColumnReader(source, solar_columns(source.header.names), problems, {*typed, *orders}, orders)
        needed = reader.needed_columns(target, task, weights, strata)
        usable, dropped = _rows_with_values(needed)
        if not usable.any():
            raise InputError(f"no row has a value of {some([*needed])}")
        table = reader.predictors(candidates, asked, usable)
        if drop_missing and not (complete := table.notna().all(axis="columns")).all():
            dropped["with missing values"] = int((~complete).sum())
            table = table[complete]
        if not len(table):
            raise InputError("every row has a missing value; without --drop-missing they are filled")
        needed = needed.loc[table.index]
        table = reader.encoded(table)
        if target in needed:
            letters = None if target in reader.typed else reader.solar.class_letters(needed[target])
            y = reader.response(needed[target] if letters is None else letters, task)

    x = as_predictors(table, allow_missing=True)
    schema = replace(
        x.schema, missing_codes=(*source.missing,), training_file=source.as_training_file(target)
    )
    return Dataset(
        source=source,
        solar=reader.solar,
        target=target,
        x=replace(x, schema=schema),
        y=y,
        weights=needed[weights].to_numpy(np.float64) if weights else None,
        strata=reader.response(needed[strata], "classification", as_typed=True) if strata else None,
        rows=table.index.to_numpy(),
        dropped=dropped,
        left_out={name: reader.left_out[name] for name in candidates if name in reader.left_out},
        goes_letters=letters is not None,
        ordered_target=target in orders or getattr(needed[target].dtype, "ordered", False),
    )


def _rows_with_values(needed: pd.DataFrame) -> tuple[NDArray[np.bool_], dict[str, int]]:
    """The rows that have a target, weight and stratum, which are never filled; and counts of the others."""
    usable, dropped = np.full(len(needed), True), {}
    for name, column in needed.items():
        if (lacking := usable & column.isna().to_numpy()).any():
            dropped[f"without {name}"] = int(lacking.sum())
            usable &= ~lacking
    return usable, dropped
