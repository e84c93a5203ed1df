"""From a file to a DataFrame: choose the columns, and give each its type."""

import os
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flarerf._util.problems import Problems, ReadError
from flarerf.tables.cells import FORMULA, MISSING, Cells, ReadOptions, count, matches, try_cast, without
from flarerf.tables.dates import DATE, to_dates
from flarerf.tables.formats import Sheet, open_sheet
from flarerf.tables.names import Header
from flarerf.tables.numbers import decimal_marks, to_numbers

_ESCAPED = f"^'({FORMULA})"
_is_unnamed = re.compile(r"|Unnamed: 0|__index_level_\d+__").fullmatch
_is_total = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE).fullmatch


def read_header(path: str | os.PathLike[str]) -> list[str]:
    """The names of the columns that `read_table` would return. No cell is checked."""
    with Problems(path):
        return [name for name, _ in _named(open_sheet(Path(path), ReadOptions()))]


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Iterable[str] | None = None,
    text: Iterable[str] = (),
    numbers: Iterable[str] = (),
    dates: Iterable[str] = (),
    **options: Any,
) -> pd.DataFrame:
    """Read a table, with rows numbered from 0. docs/tables.md explains the arguments."""
    with Problems(path) as problems:
        file = TableFile(Path(path), ReadOptions(**options))
        found = {name: file.header.find(name) for name in (file.header.names if columns is None else columns)}
        if absent := [name for name, own in found.items() if own is None]:
            problems.add(file.header.lacks(absent))
        asked = {"numbers": numbers, "dates": dates, "text": text}
        kinds = {file.header.find(name): kind for kind, names in asked.items() for name in names}
        table = file.read({own: kinds.get(own) for own in found.values() if own}, problems)
    return table if columns is None else table[list(found.values())].set_axis(list(found), axis="columns")


def _named(sheet: Sheet) -> list[tuple[str, int]]:
    """Each column's name and position. Row names and other columns without a heading are left out."""
    names = [re.sub(_ESCAPED, r"\1", name.strip()) for name in sheet.names]
    return [(name, at) for at, name in enumerate(names) if not _is_unnamed(name)]


class TableFile:
    """A file that is parsed once, and whose columns are converted on request. Empty rows are skipped."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options, self.sheet = path, options, open_sheet(path, options)
        self._positions = dict(named := _named(self.sheet))
        self.header = Header(name for name, _ in named)
        self._columns, self._as_typed = self.sheet.read(MISSING), cache(partial(self.sheet.read, []))
        self._texts = [cells for cells in self._columns if cells.type == pa.string()]
        empty = np.full(max(map(len, self._columns), default=0), len(self._texts) == len(self._columns))
        for cells in self._texts:
            if empty.any():
                empty &= pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(False).to_numpy()
        self.rows = np.flatnonzero(~empty)  # These are positions in the sheet, which has the empty rows too.
        for cells in self._texts[:3] if len(self.rows) > 2 else ():
            if _is_total(str(last := cells[self.rows[-1]]).strip()) and count(pc.equal(cells, last)) == 1:
                raise ReadError(f"{self.sheet.place(self.rows[-1])} is a row of totals; remove it")

    def place(self, row: int, column: str) -> str:
        return f"{self.sheet.place(self.rows[row])}, column {column!r}"

    def read(self, kinds: Mapping[str, str | None], problems: Problems) -> pd.DataFrame:
        """The columns that `convert` accepts. The errors of the others go to `problems`."""
        columns = {}
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            for name, task in [(name, pool.submit(self.convert, name, kind)) for name, kind in kinds.items()]:
                with problems.collect():
                    columns[name] = task.result()
        return pa.table(columns).to_pandas()

    def convert(self, name: str, kind: str | None, unit: str = "") -> Cells:
        """A column as "numbers" less any `unit`, "dates", "text", "verbatim", or as its cells suggest."""
        cells = self._columns[self._positions[name]]
        # A workbook has no quotes to tell the label "NA" from a missing value.
        if cells.null_count and (kind == "verbatim" or (kind == "text" and not self.sheet.separator)):
            cells = self._as_typed()[self._positions[name]]
        cells = cells if len(cells) == len(self.rows) else cells.take(self.rows)
        try:
            return self._converted(pc.replace_substring(cells, unit, "") if unit else cells, kind)
        except ReadError as error:
            value = str(cells[error.row].as_py()).strip()[:60]
            raise ReadError(f"{self.place(error.row, name)}: {value!r} {error}", error.advice) from None
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise ReadError(f"column {name!r} holds {cells.type}, which cannot be used") from None

    def _converted(self, cells: Cells, kind: str | None) -> Cells:
        stored, numeric = cells.type, kind in (None, "numbers")
        if kind in (None, "dates") and (pa.types.is_timestamp(stored) or pa.types.is_date(stored)):
            return cells.cast(pa.timestamp("us"), safe=False)
        if kind not in ("numbers", "dates") and pa.types.is_dictionary(stored):
            return cells
        if numeric and (pa.types.is_integer(stored) or pa.types.is_floating(stored)):
            return cells
        cells = cells.cast(pa.string())
        points = not self.sheet.separator or (self.options.decimal or self._usual_mark(".")) == "."
        if numeric and points and (values := try_cast(cells)) is not None:
            return values
        cells = without(pc.utf8_trim_whitespace(cells), [""])
        if kind == "dates":
            return to_dates(without(cells, MISSING))
        if numeric:
            if (values := to_numbers(cells, self.options.decimal, self._usual_mark, bool(kind))) is not None:
                return values
            if count(matches(head := cells.drop_null()[:1000], DATE)):
                with suppress(ReadError):  # Unclear dates should stop only a caller that asks for dates.
                    return to_dates(without(cells, MISSING))
            elif all(pc.all(matches(part, "true|false")).as_py() for part in (head, cells)):
                return cells.cast(pa.bool_())
        escaped = self.sheet.separator and count(pc.starts_with(cells, "'"))
        return pc.replace_substring_regex(cells, _ESCAPED, r"\1") if escaped else cells

    def _usual_mark(self, sign: str) -> str | None:
        """The decimal mark of cells like "1.234" or "1,234", which have that `sign`; None to refuse them.

        The separator alone decides their value. The other columns can only cause a refusal.
        """
        if sign == ".":
            return "." if self.sheet.separator in (",", None) or "," not in self._proven_marks else None
        mark = {",": ".", ";": ","}.get(self.sheet.separator or "")
        return mark if self._proven_marks == [mark] else None

    @cached_property
    def _proven_marks(self) -> list[str]:
        samples = (cells[: max(10, 20_000 // len(self._texts))] for cells in self._texts)
        return decimal_marks(pa.chunked_array([c for cells in samples for c in cells.chunks], pa.string()))
