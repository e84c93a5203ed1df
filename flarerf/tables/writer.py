"""From a DataFrame to a file that is safe to open in a spreadsheet."""

import os
import sys
from collections.abc import Iterator
from math import isinf
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.io.common import get_handle  # type: ignore[import-not-found]

from flarerf._util.files import atomic_path
from flarerf.errors import InputError
from flarerf.tables.cells import FORMULA, MISSING, Cells, count, matches
from flarerf.tables.formats import EXCEL_SUFFIXES, PACKINGS, PARQUET_SUFFIXES

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_ROWS_AT_ONCE = 100_000


def write_table(table: pd.DataFrame, path: str | os.PathLike[str] | None = None) -> None:
    """Write `table` without its index, atomically, in the suffix's format. Without `path`, print CSV."""
    if path is None:
        sys.stdout.writelines(_delimited(table, ","))
        return
    suffix = Path(path).suffix.lower()
    if suffix in EXCEL_SUFFIXES[1:]:
        raise InputError(f"{path}: workbooks are written as .xlsx")
    with atomic_path(path) as scratch:
        if suffix in PARQUET_SUFFIXES:
            table.rename(columns=str).to_parquet(scratch, index=False)
        elif suffix in EXCEL_SUFFIXES:
            _write_excel(table, scratch)
        else:
            name = scratch.stem if suffix in PACKINGS else scratch.name
            archive = {"method": "zip", "archive_name": name if "." in name else f"{name}.csv"}
            packing = archive if suffix == ".zip" else PACKINGS.get(suffix)
            with get_handle(scratch, "w", compression=packing) as file:
                file.handle.writelines(_delimited(table, "\t" if name.lower().endswith(".tsv") else ","))


def _cells(column: pd.Series) -> pa.Array:
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # The column mixes numbers and words.
        cells = pa.array(column.map(str, na_action="ignore"), from_pandas=True)
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def _escaped(text: Cells) -> Cells:
    signed_number = matches(text, r"[-+]\d*\.?\d+(e[-+]?\d+)?")
    formula = pc.and_not(pc.match_substring_regex(text, f"^{FORMULA}"), signed_number)
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    # Spreadsheets in some countries split at semicolons, which could expose a formula inside the cell.
    breaks = pc.match_substring_regex(text, '[,;|\t"\r\n]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.or_(breaks, pc.is_in(text, pa.array(MISSING))), quoted, text)


def _spelled(cells: Cells) -> Cells:
    text = cells.cast(pa.string())
    if pa.types.is_floating(cells.type) and not count(pc.not_equal(cells, pc.floor(cells))):
        return pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")  # They must read back as floats.
    return text if pa.types.is_primitive(cells.type) else _escaped(text)


def _delimited(table: pd.DataFrame, separator: str) -> Iterator[str]:
    header = _escaped(pa.array(map(str, table.columns), pa.string())).to_pylist()
    if len(header) == 1 and " " in header[0] and not header[0].startswith('"'):
        header = [f'"{header[0]}"']
    yield separator.join(header) + "\n"
    # pandas spells a column of times no longer than it must, so that days have no "00:00:00".
    columns = [_cells(own.astype("string") if own.dtype.kind == "M" else own) for _, own in table.items()]
    for start in range(0, len(table) if columns else 0, _ROWS_AT_ONCE):
        block = [_spelled(cells[start : start + _ROWS_AT_ONCE]) for cells in columns]
        lines = pc.binary_join_element_wise(*block, separator, null_handling="replace")
        # A row of empty cells would be taken for no row.
        empty = pc.equal(lines, separator * (len(block) - 1))
        lines = pc.if_else(empty, separator.join(["NA"] * len(block)), lines)
        yield "\n".join(lines.to_pylist()) + "\n"


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    if len(table) > _EXCEL_ROWS or table.shape[1] > _EXCEL_COLUMNS:
        raise InputError(f"a workbook holds {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns; use .csv")
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # Otherwise "{=A1}" would be a formula.
        columns = [[str(name), *_cells(column).to_pylist()] for name, column in table.items()]
        for row, values in enumerate(zip(*columns, strict=True)):
            cells = [(str(x) if isinf(x) else _AllDigits(x)) if isinstance(x, float) else x for x in values]
            if sheet.write_row(row, 0, cells):
                raise InputError(f"a workbook's cell holds {_EXCEL_CHARACTERS:,} characters; use .csv")


class _AllDigits(float):
    """XlsxWriter formats numbers with 16 digits, and some floats need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))
