"""What training and prediction both do to the cells of a table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.tables import read_header, require_column
from flarerf.tables.names import place

# A date that was asked for as a predictor carries this in its name, so that a model tells how to read it.
DAYS = " (days since 1970)"


def as_days(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)


def header_of(path: Path) -> list[str]:
    """The names in a table that will be read again for its cells."""
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, which can be read only once; save the table to a file")
    return read_header(path)


def own_names(path: Path, header: list[str], wanted: Iterable[str]) -> list[str]:
    """The table's spellings of these names. An entry may list several, separated by commas."""
    exact = set(header)
    names = [name.strip() for entry in wanted for name in ([entry] if entry in exact else entry.split(","))]
    try:
        return list(dict.fromkeys(name if name in exact else require_column(header, name) for name in names))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def one_name(path: Path, header: list[str], wanted: str) -> str:
    name, *others = own_names(path, header, [wanted])
    if others:
        raise InputError(f"one column is needed, not {wanted!r}")
    return name


def complete_rows(path: Path, table: pd.DataFrame, drop_missing: bool) -> NDArray[np.bool_]:
    """Which rows have no gap. An infinite number is an error, and so is a gap unless `drop_missing`."""
    floats = table.select_dtypes(["float32", "float64"])
    if (infinite := np.isinf(floats.to_numpy(np.float64, na_value=np.nan))).any():
        row, at = divmod(int(infinite.argmax()), floats.shape[1])
        raise InputError(f"{place(path, row, floats.columns[at])} is infinite")
    gaps = table.isna().to_numpy()
    complete = ~gaps.any(axis=1)
    if not (drop_missing or complete.all()):
        row, at = divmod(int(gaps.argmax()), table.shape[1])
        raise InputError(
            f"{place(path, row, table.columns[at])} has no value; fill it in, or pass --drop-missing to "
            f"skip the rows with gaps ({np.count_nonzero(~complete):,} of {len(table):,})"
        )
    return np.asarray(complete)
