"""Each file format, read as far as a `Sheet`."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from flarerf.errors import InputError
from flarerf.tables.cells import MISSING, Sheet
from flarerf.tables.layout import header_position, is_blank

MAX_BYTES = 8 * 2**30
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
_LAYOUT_ROWS = 100


def open_sheet(path: Path, *, header_only: bool = False) -> Sheet:
    """The file's cells. With `header_only`, rows may be left out."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_BYTES // 2**30} GiB")
    try:
        if path.suffix.lower() in EXCEL_SUFFIXES:
            return _open_excel(path)
        if path.suffix.lower() in PARQUET_SUFFIXES:
            return _open_parquet(path, header_only)
        return _open_delimited(path.read_bytes(), header_only)
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as CSV UTF-8") from None
    except (pa.ArrowInvalid, csv.Error) as error:
        advice = "the file is not UTF-8 text; save it as CSV UTF-8" if "UTF8" in str(error) else error
        raise InputError(str(advice)) from None


def _records(data: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank, with the line on which it ends."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader if not is_blank(row))


def _separator(data: bytes) -> str:
    """The separator that cuts the most of the first rows into the same number of fields."""

    def even_rows(separator: str) -> int:
        try:
            widths = Counter(len(row) for _, row in islice(_records(data, separator), _LAYOUT_ROWS))
        except csv.Error:  # a wide row is one overlong field to the wrong separator
            return 0
        split = max((rows for width, rows in widths.items() if width > 1), default=0)
        if separator == " ":
            return split if split == widths.total() > 1 and 1 not in widths else 0
        return split if split >= widths[1] else 0

    best = max("\t;,| ", key=even_rows)
    return best if even_rows(best) else ","


def _open_delimited(data: bytes, header_only: bool) -> Sheet:
    separator = _separator(data)
    top = list(islice(_records(data, separator), _LAYOUT_ROWS))
    rows = [row for _, row in top]
    header = header_position(rows)
    header_line, names = top[header]
    width = Counter(map(len, rows[header + 1 :] or [names])).most_common(1)[0][0]
    if width == len(names) + 1 and any(row[-1] for row in rows[header + 1 :]):
        if len({row[0] for row in rows[header + 1 :]}) < len(rows) - header - 1:
            raise InputError(f"the header has {len(names)} names, but the rows have {width} fields")
        names = ["", *names]  # R's write.table gives row names no heading
    names = names + [""] * (width - len(names))
    while len(names) > width and not names[-1].strip():
        names.pop()
    if header_only:
        return Sheet(names, [], str, guarded=True)

    def below_header() -> Iterator[tuple[int, list[str]]]:
        return islice(_records(data, separator), header + 1, None)

    def place(row: int) -> str:
        return f"line {next(islice(below_header(), row, None), ('?',))[0]}"

    start = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n|$)){%d}" % header_line, data)
    body = memoryview(data)[start.end() if start else 0 :]
    if separator != " " and re.search(rb"[%b] " % separator.encode(), _unquoted(body[:65536])):
        padding = rb'((?:"[^"]*")+)|(?<=[%b]) +' % separator.encode()
        body = memoryview(re.sub(padding, rb"\1", bytes(body)))
    try:
        columns = _parse(body, separator, len(names), quoted=b'"' in data)
    except pa.ArrowInvalid:
        for line, row in below_header():
            if len(row) != len(names):
                problem = f"has {len(row)} fields, but the header has {len(names)}"
                raise InputError(f"line {line} {problem}: {separator.join(row)[:60]!r}") from None
        raise
    if data.count(b'"') % 2 and len(columns[-1]) and "\n" in (columns[-1][-1].as_py() or ""):
        raise InputError(f"a quote is not closed by {place(len(columns[-1]) - 1)}")
    return Sheet(names, columns, place, has_quotes=True, guarded=True)


def _unquoted(text: memoryview) -> bytes:
    return re.sub(rb'"[^"]*(?:"|$)', b'"', text)


def _parse(body: memoryview, separator: str, width: int, *, quoted: bool) -> list[pa.ChunkedArray]:
    if not re.search(rb"[^\r\n]", body):
        return [pa.chunked_array([], pa.string())] * width
    fields = [str(at) for at in range(width)]
    return pyarrow.csv.read_csv(
        pa.py_buffer(body),
        pyarrow.csv.ReadOptions(column_names=fields, block_size=16 * 2**20),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=quoted,
            invalid_row_handler=lambda row: "error" if row.text.replace(separator, "").strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(fields, pa.string()),
            null_values=MISSING,
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    ).columns


def _cell_text(value: object) -> str:
    # Excel has no integers. Python's text for any other float reads back as the same float.
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return f"{value:.0f}" if whole else str(value)


def _open_excel(path: Path) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = (
                about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible
            )
            pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
            page = max(pages, key=lambda page: min(page.width, 2) * min(page.height, 2))
            top_row, values = (page.start or (0, 0))[0] + 1, page.to_python()
    except CalamineError as error:
        raise InputError(f"the file is not a readable workbook ({error})") from None
    numbered = [(top_row + at, list(map(_cell_text, row))) for at, row in enumerate(values)]
    numbered = [(number, row) for number, row in numbered if not is_blank(row)]
    rows = [row for _, row in numbered]
    header = header_position(rows[:_LAYOUT_ROWS])
    columns = [pa.chunked_array([cells[1:]], pa.string()) for cells in zip(*rows[header:], strict=True)]
    return Sheet(rows[header], columns, lambda row: f"row {numbered[header + 1 + row][0]}")


def _open_parquet(path: Path, header_only: bool) -> Sheet:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        table = file.schema_arrow.empty_table() if header_only else file.read()
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    columns = [
        cells.cast(pa.string()) if pa.types.is_large_string(cells.type) else cells for cells in table.columns
    ]
    return Sheet(table.column_names, columns, lambda row: f"row {row + 1}", has_quotes=True)
