"""From a file to a DataFrame: choose the columns, and give each its type."""

import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flarerf.errors import InputError
from flarerf.tables import cells as cell
from flarerf.tables.cells import CellError, Cells, Sheet
from flarerf.tables.dates import mostly_dates, to_dates
from flarerf.tables.formats import open_sheet
from flarerf.tables.names import Header
from flarerf.tables.numbers import decimal_mark, plain_numbers, to_numbers

_ROW_NAME_HEADINGS = ("", "Unnamed: 0")
_GUARD = f"^'({cell.FORMULA})"
_CELLS_FOR_DECIMAL_MARK = 20_000


def read_header(path: str | os.PathLike[str]) -> list[str]:
    """The names of the columns that `read_table` would return. No cell is checked."""
    with _naming(path):
        return [name for name, _ in _named(open_sheet(Path(path), header_only=True))]


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Iterable[str] | None = None,
    text: Iterable[str] = (),
    numbers: Iterable[str] = (),
    dates: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file, with rows numbered from 0.

    Names are matched as by `find_column`. With `columns`, only those are checked and returned, in that order
    and in the caller's spelling, and each must be there.

    Columns in `text` stay text, those in `numbers` must be numbers, and those in `dates` must be
    unambiguous dates; a name that the file lacks is ignored. Any other column becomes integers, floats,
    booleans, timestamps or text, as its cells suggest. A word among numbers is an error that names the cell.
    """
    with _naming(path):
        sheet = _without_empty_rows(open_sheet(Path(path)))
        _refuse_total_row(sheet)
        named = _named(sheet)
        header, positions = Header(name for name, _ in named), dict(named)
        found = {name: header.find(name) for name in (header.names if columns is None else columns)}
        if absent := [name for name, own in found.items() if own is None]:
            raise header.lacks(absent)
        asked = {"numbers": numbers, "dates": dates, "text": text}
        kinds = {header.find(name): kind for kind, names in asked.items() for name in names}
        rows = max(10, _CELLS_FOR_DECIMAL_MARK // max(1, len(sheet.columns)))
        samples = (cells[:rows] for cells in sheet.columns if pa.types.is_string(cells.type))
        mark = decimal_mark(samples, unanimous=True)

        def convert(own: str | None) -> Cells:
            cells = sheet.columns[positions[str(own)]]
            try:
                return _convert(cells, kinds.get(own), mark, sheet)
            except CellError as error:
                value = str(cells[error.row].as_py()).strip()[:60]
                raise InputError(f"{sheet.place(error.row)}, column {own!r}: {value!r} {error}") from None
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise InputError(f"column {own!r} holds {cells.type}, which cannot be used") from None

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            converted = list(pool.map(convert, found.values()))
        return pa.table(converted, names=list(found)).to_pandas()


@contextmanager
def _naming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _named(sheet: Sheet) -> list[tuple[str, int]]:
    """Each column's name and position. Row names and other columns without a heading are left out."""
    names = [name.strip() for name in sheet.names]
    if sheet.guarded:
        names = [re.sub(_GUARD, r"\1", name) for name in names]
    return [(name, at) for at, name in enumerate(names) if name not in _ROW_NAME_HEADINGS]


def _without_empty_rows(sheet: Sheet) -> Sheet:
    if not sheet.columns or not all(pa.types.is_string(cells.type) for cells in sheet.columns):
        return sheet
    empty = pa.scalar(True)
    for cells in sheet.columns:
        empty = pc.and_(empty, pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(False))
        if not cell.count(empty):
            return sheet
    kept = pc.invert(empty)
    return replace(sheet, columns=[cells.filter(kept) for cells in sheet.columns])


def _refuse_total_row(sheet: Sheet) -> None:
    for cells in sheet.columns[:3]:
        if len(cells) < 3 or not pa.types.is_string(cells.type):
            continue
        last = cells[-1].as_py() or ""
        named_total = re.fullmatch(r"(grand )?totals?:?|sum", last.strip(), re.IGNORECASE)
        if named_total and cell.count(pc.equal(cells, last)) == 1:
            raise InputError(f"{sheet.place(len(cells) - 1)} is a row of totals ({last!r}); remove it")


def _convert(cells: Cells, kind: str | None, mark: str | None, sheet: Sheet) -> Cells:
    if not pa.types.is_string(cells.type):
        if _fits(cells.type, kind):
            return _plain(cells)
        cells = cells.cast(pa.string())
    if kind in (None, "numbers") and (values := plain_numbers(cells, mark)) is not None:
        return values
    cells = pc.utf8_trim_whitespace(cells)
    cells = cell.without(cells, [""] if sheet.has_quotes or kind == "text" else ["", *cell.MISSING])
    if kind == "dates":
        return to_dates(cell.without(cells, cell.MISSING))
    if kind != "text":
        head = cell.sample(cells)
        if (values := to_numbers(cells, mark, required=kind == "numbers")) is not None:
            return values
        if mostly_dates(head):
            # Unclear dates stay text: only a caller that uses them should be stopped by them.
            with suppress(CellError):
                return to_dates(cell.without(cells, cell.MISSING))
        elif all(cell.count(cell.matches(part, "true|false")) == len(part) for part in (head, cells)):
            return cells.cast(pa.bool_())
    if sheet.guarded and cell.count(pc.starts_with(cells, "'")):
        return pc.replace_substring_regex(cells, _GUARD, r"\1")
    return cells


def _fits(stored: pa.DataType, kind: str | None) -> bool:
    """Whether a type that Parquet stored can be kept."""
    if pa.types.is_decimal(stored) or pa.types.is_null(stored):
        return False
    if kind == "numbers":
        return pa.types.is_integer(stored) or pa.types.is_floating(stored)
    if kind == "text":
        return pa.types.is_dictionary(stored) and pa.types.is_string(stored.value_type)
    return kind is None or pa.types.is_timestamp(stored) or pa.types.is_date(stored)


def _plain(cells: Cells) -> Cells:
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return cells.cast(pa.timestamp("us"), safe=False)
    return cells
