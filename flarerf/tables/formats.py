"""Opening a file by its suffix: a workbook, Parquet, or text that may be compressed."""

import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pandas.io.common import get_handle  # type: ignore[import-not-found]

from flarerf._util.checks import listed
from flarerf._util.problems import ReadError
from flarerf.tables.cells import Cells, ReadOptions, without
from flarerf.tables.delimited import DelimitedText
from flarerf.tables.layout import LAYOUT_ROWS, default_names, find_header

MAX_BYTES = 8 * 2**30
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
PACKINGS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}
# Beside its table, an archive may hold folders, macOS's hidden files and documentation.
_NO_TABLE = r"(?i)/$|(^|/)(\.[^/]*|index|(read_?me|licen[cs]e)[^/]*)$|\.(names|info|md|pdf|docx?|html?)$"
_is_notes = re.compile(r"(?i)read ?me|notes?|about|info|description|meta ?data|(data )?dictionary").fullmatch


@dataclass(frozen=True)
class Sheet:
    """The rows below a file's header, before any cell is converted."""

    names: list[str]
    read: Callable[[Sequence[str]], list[Cells]]  # It gives the columns, with null for the given words.
    place: Callable[[int], str]  # It says where a row is, such as "line 7", and may be slow.
    separator: str | None = None  # Only text files have one.
    has_header: bool = True


def open_sheet(path: Path, options: ReadOptions) -> Sheet:
    try:
        data, suffix = _unpacked(path)
        if suffix in EXCEL_SUFFIXES:
            return _open_excel(data, options)
        if suffix in PARQUET_SUFFIXES:
            return _open_parquet(data)
    except Exception as error:  # Each format's library has exceptions of its own.
        if isinstance(error, ReadError | MemoryError | ImportError) or getattr(error, "filename", None):
            raise
        raise ReadError(f"damaged, or not a {path.suffix} file; if it is text, name it .csv") from None
    csv = DelimitedText(data, options)
    return Sheet(csv.names, csv.read, lambda row: f"line {csv.lines[row]}", csv.separator, csv.has_header)


def _unpacked(path: Path | zipfile.Path) -> tuple[bytes, str]:
    """The table's bytes, and the suffix that gives their format."""
    if isinstance(path, Path) and path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            if len(tables := [name for name in archive.namelist() if not re.search(_NO_TABLE, name)]) != 1:
                raise ReadError(f"the archive must hold one table, not {listed(tables) or 'none'}; unzip it")
            return _unpacked(zipfile.Path(archive, tables[0]))
    packing = PACKINGS.get(path.suffix.lower())
    with path.open("rb") as packed, get_handle(packed, "rb", compression=packing, is_text=False) as file:
        blocks = list(islice(iter(lambda: file.handle.read(MAX_BYTES // 32), b""), 33))
    if len(blocks) > 32:
        raise ReadError(f"the file is larger than the limit of {MAX_BYTES // 2**30} GiB")
    return b"".join(blocks), Path(path.stem if packing else path.name).suffix.lower()


def _cell_text(value: object) -> str:
    # Excel has no integers. Python's text for any other float reads back as the same float.
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return f"{value:.0f}" if whole else str(value).upper() if isinstance(value, bool) else str(value)


def _open_excel(data: bytes, options: ReadOptions) -> Sheet:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with CalamineWorkbook.from_filelike(pa.BufferReader(data)) as book:
        shown = (page.name for page in book.sheets_metadata if page.visible == SheetVisibleEnum.Visible)
        pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
        page = max(pages, key=lambda p: (min(p.width, 2) * min(p.height, 2), not _is_notes(p.name)))
        rows = [list(map(_cell_text, row)) for row in page.to_python()]
    used = list(islice((at for at, row in enumerate(rows) if "".join(row).strip()), LAYOUT_ROWS))
    names, start = find_header([rows[at] for at in used], options.header)
    skipped = [*used, len(rows)][start]
    columns = [pa.chunked_array([cells[skipped:]], pa.string()) for cells in zip(*rows, strict=True)]
    top = (page.start or (0, 0))[0] + skipped + 1
    return Sheet(
        names or default_names(len(columns)),
        lambda nulls: [without(cells, nulls) for cells in columns],
        lambda row: f"row {top + row}",
        has_header=bool(names),
    )


def _open_parquet(data: bytes) -> Sheet:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(pa.BufferReader(data)).read()
    columns = [cells.cast(pa.string()) if cells.type == pa.large_string() else cells for cells in table]
    return Sheet(table.column_names, lambda nulls: columns.copy(), lambda row: f"row {row + 1}")
