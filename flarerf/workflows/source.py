"""The table file that a command reads: its columns by the names that users type, and its cells' places."""

import codecs
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flarerf._util.problems import Problems
from flarerf._util.text import counted, some
from flarerf.errors import InputError
from flarerf.forest.training_file import TrainingFile
from flarerf.r.names import make_names
from flarerf.tables.cells import ReadOptions, matches
from flarerf.tables.layout import default_names
from flarerf.tables.names import Header
from flarerf.tables.reader import TableFile

# A predictor's name carries one of these endings, so that a model tells `predict` how to read the column.
DAYS = " (days since 1970)"
_IN_UNIT = re.compile(r"(?P<column>.+) \(in (?P<unit>[^ ]+)\)")


def with_unit(name: str, unit: str) -> str:
    return f"{name} (in {unit})"


def as_days(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)


def _spellings(code: str) -> str:
    """A pattern for the cells that hold a code. A number such as -200 may be written as -200.0 too."""
    if not re.fullmatch(r"-?\d+(\.\d*)?", code):
        return f"(?-i:{re.escape(code)})"
    whole, _, fraction = code.partition(".")
    return f"{whole}[.,]{digits}0*" if (digits := fraction.rstrip("0")) else f"{whole}([.,]0*)?"


@dataclass(frozen=True)
class SourceOptions(ReadOptions):
    missing: Sequence[str] = ()  # These stand for a missing value in any column, besides the usual words.
    training_file: TrainingFile | None = None  # For new rows, the file that the model was fitted to.


class Source(TableFile):
    def __init__(self, path: Path, options: SourceOptions) -> None:
        super().__init__(path, options)
        self.missing, self._training_file = options.missing, options.training_file
        pattern = rf"\s*({'|'.join(map(_spellings, self.missing))})\s*"
        for at, cells in enumerate(self._columns if self.missing else ()):
            with suppress(pa.ArrowException):  # Parquet has types that cannot be text.
                self._columns[at] = pc.if_else(matches(cells.cast(pa.string()), pattern), None, cells)

    def rename(self, names: list[str]) -> None:
        self._positions = dict(zip(names, self._positions.values(), strict=True))
        self.header = Header(names)

    def as_training_file(self, target: str) -> TrainingFile:
        names, separator = self.header.names, self.sheet.separator
        unnamed = len(names) if names == default_names(len(names)) else 0
        decimal, encoding = self.options.decimal, self.options.encoding
        # Between commas, a cell such as "1,2" is more likely a list than a number.
        if separator and not decimal and (self._proven_marks == ["."] or self._usual_mark(",") == ","):
            (decimal,) = self._proven_marks
        if encoding and codecs.lookup(encoding).name.startswith("utf"):
            encoding = None
        return TrainingFile(separator, separator and decimal, encoding, unnamed, target)

    def _usual_mark(self, sign: str) -> str | None:
        """With the training file's separator goes its decimal mark, unless the cells prove only the other."""
        known, usual = self._training_file, super()._usual_mark(sign)
        if not known or known.separator != self.sheet.separator or known.decimal in (None, usual):
            return usual
        return known.decimal if known.decimal in (self._proven_marks or [known.decimal]) else None

    def series(self, name: str, kind: str | None = None, unit: str = "") -> pd.Series:
        return self.convert(name, kind, unit).to_pandas().rename(name)

    def labels(self, name: str) -> pd.Series:
        """A column as typed, in which only an empty cell or a word from `--missing` is missing."""
        typed = self.series(name, "verbatim")
        return typed.mask(typed.isin(self.missing))

    def own_names(self, wanted: Iterable[str]) -> list[str]:
        """The table's spellings of these names. An entry may list several, separated by commas."""
        exact = set(self.header.names)
        names = [
            name.strip() for entry in wanted for name in ([entry] if entry in exact else entry.split(","))
        ]
        found = {name: name if name in exact else self.header.find(name) for name in names}
        if absent := [name for name, own in found.items() if own is None]:
            raise self.header.lacks(absent)
        return list(dict.fromkeys(filter(None, found.values())))

    def own_name(self, wanted: str) -> str:
        name, *others = self.own_names([wanted])
        if others:
            raise InputError(f"one column is needed, not {wanted!r}")
        return name

    def origin(self, predictor: str) -> tuple[str | None, str | None, str]:
        """The column behind a predictor's name, if any, and the kind and unit that its ending asks for."""
        if own := self.header.find(predictor) or self._by_r_name.get(predictor):
            return own, None, ""
        if parts := _IN_UNIT.fullmatch(predictor):
            return self.header.find(parts["column"]), "numbers", parts["unit"]
        return self.header.find(predictor.removesuffix(DAYS)), "dates", ""

    @cached_property
    def _by_r_name(self) -> dict[str, str]:
        """R's read.csv turns "2nd try" into X2nd.try, and its models know the column by that name."""
        return dict(zip(make_names(self.header.names), self.header.names, strict=True))

    def cell(self, name: str, flags: Any) -> str:
        """The place and the text of the first flagged cell of a column, for a message."""
        row = int(flags.idxmax())
        text = self.convert(name, "verbatim")[row].as_py()
        return self.place(row, name) + (f": {text!r}" if text else "")

    def refuse_infinite(self, table: pd.DataFrame, problems: Problems) -> None:
        floats = table.select_dtypes(["float32", "float64"])
        for name in floats.columns[np.isinf(floats.to_numpy(np.float64, na_value=np.nan)).any(axis=0)]:
            infinite = np.isinf(table[name])
            typed = self.convert(name, "verbatim")[infinite.idxmax()]
            problems.add(
                f"{self.cell(name, infinite)} is infinite; to read it as missing, pass --missing={typed}"
            )

    def skipped_rows(self) -> str | None:
        """A sentence on the empty rows that lie inside the table."""
        if not len(self.rows) or self.rows[-1] + 1 == len(self.rows):
            return None
        empty = np.setdiff1d(np.arange(self.rows[-1]), self.rows)
        return f"skipped {counted(len(empty), 'empty row')}: {some([*map(self.sheet.place, empty)], 5)}"
