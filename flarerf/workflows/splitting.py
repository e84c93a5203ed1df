"""Which rows of a table each forest of `evaluate` is trained and tested on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarerf._util.checks import require_memory, whole_number
from flarerf._util.problems import Problems
from flarerf.errors import InputError
from flarerf.evaluation.folds import Rows, create_folds
from flarerf.evaluation.groups import group_folds, linked_groups, time_splits
from flarerf.r.stream import RRandom
from flarerf.tables.cells import MISSING
from flarerf.workflows import roles
from flarerf.workflows.arguments import typed_date
from flarerf.workflows.dataset import Dataset

MAX_FORESTS = 100_000


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    fold: int
    test: Rows
    train: Rows | None = None  # None stands for all the other rows.


@dataclass(frozen=True, eq=False)
class Design:
    splits: list[Split]
    groups: Rows  # Each row's group. Without `group_columns`, every row is its own.
    group_columns: list[str]
    time_column: str | None


def draw_design(
    dataset: Dataset,
    stream: RRandom,
    *,
    folds: int,
    repeats: int,
    group: Sequence[str] = (),
    no_group: bool = False,
    time: str | None = None,
    test_from: Sequence[str] = (),
) -> Design:
    """The arguments are the options of `flarerf evaluate`, which docs/commands.md explains."""
    y, path = dataset.y, dataset.source.path
    if len(y) < 2:
        raise InputError(f"{path} has one row, so there is none to test on")
    if group and no_group:
        raise InputError("--group and --no-group cannot be used together")
    if test_from and not time:
        raise InputError("--test-from needs --time, to name the column of dates")
    folds = whole_number("--folds", folds, lowest=1 if time else 2)
    repeats = whole_number("--repeats", repeats)
    if (forests := min(folds, len(y)) * repeats) > MAX_FORESTS:
        raise InputError(f"that would grow {forests:,} forests, over the limit of {MAX_FORESTS:,}")
    require_memory(f"{repeats:,} repeats on {len(y):,} rows", 100 * repeats * len(y))

    with Problems(path, advise=True):
        columns, groups = ([], np.arange(len(y))) if no_group else _read_groups(dataset, group)
        times = _read_times(dataset, time := dataset.source.own_name(time)) if time else None
    if times is not None:
        cuts = [_typed_time(text, times) for text in test_from] if test_from else min(folds, len(y) - 1)
        pairs = list(enumerate(time_splits(times, cuts, groups=groups)))
        splits = [Split(repeat, at, test, train) for repeat in range(repeats) for at, (train, test) in pairs]
        return Design(splits, groups, columns, time)

    def draw() -> list[Rows]:
        return group_folds(y, groups, folds, seed=stream) if columns else create_folds(y, folds, seed=stream)

    splits = [Split(repeat, at, test) for repeat in range(repeats) for at, test in enumerate(draw())]
    if any(len(split.test) == len(y) for split in splits):
        raise InputError(f"{path} has too few rows per class for {folds} folds")
    return Design(splits, groups, columns, None)


def _read_groups(dataset: Dataset, asked: Sequence[str]) -> tuple[list[str], Rows]:
    """The columns that were asked for, or else those of regions and patches; and each row's group."""
    source, solar = dataset.source, dataset.solar
    kinds: dict[str, dict[str, pd.Series]] = {}
    for name in source.own_names(asked) or [name for name in solar.objects if name != dataset.target]:
        # A subject or a country that is spelled "NA" in many rows is one group, not many.
        column = source.labels(name)
        cells = column.iloc[dataset.rows].reset_index(drop=True).dropna().astype(str)
        if (
            name in solar.objects
            and (numbers := solar.object_numbers(cells[~cells.isin(MISSING)])) is not None
        ):
            kinds.setdefault(solar.objects[name], {})[name] = numbers
        elif asked:
            kinds[f"column {name}"] = {name: cells.str.casefold()}
    columns = [name for kind in kinds.values() for name in kind]
    groups = linked_groups(len(dataset.y), (pd.concat(kind.values()) for kind in kinds.values()))
    if not groups.any():
        raise InputError(
            f"by {' and '.join(map(repr, columns))} all rows are one group, which leaves none to train on; "
            + ("group by another column" if asked else "--no-group tests on rows of the same group")
        )
    return columns, groups


def _read_times(dataset: Dataset, name: str) -> pd.Series:
    times = dataset.source.series(name)
    if times.dtype.kind == "O" or (times.dtype.kind in "iuf" and roles.holds_packed_days(times)):
        times = dataset.source.series(name, "dates")
    times = times.iloc[dataset.rows]
    if times.hasnans:
        raise InputError(f"{dataset.source.place(dataset.rows[times.isna().argmax()], name)} has no value")
    return times


def _typed_time(text: str, times: pd.Series) -> pd.Timestamp | float:
    if times.dtype.kind == "M":
        return typed_date(text, "--test-from")
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--test-from must be a number, as column {times.name!r} is, not {text!r}") from None
