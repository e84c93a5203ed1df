"""R's `read.csv`. It guesses nothing that R does not; `flarerf.tables` has the forgiving reader."""

import io
import re
from collections.abc import Sequence
from os import PathLike
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from flarerf._util.checks import flag, one_of, whole_number
from flarerf.errors import InputError
from flarerf.r._decimals import CellType, read_numbers
from flarerf.r.collation import COLLATIONS
from flarerf.r.factors import as_character, as_factor
from flarerf.r.names import make_names

_LINES_THAT_SET_THE_WIDTH = 5
_TRUE, _FALSE = ["T", "TRUE"], ["F", "FALSE"]


def read_csv(
    file: str | PathLike[str] | TextIO,
    *,
    header: bool = True,
    sep: str = ",",
    dec: str = ".",
    na_strings: str | Sequence[str] = "NA",
    row_names: int | str | None = None,
    skip: int = 0,
    strip_white: bool = False,
    check_names: bool = True,
    strings_as_factors: bool = False,
    collation: str = "en",
    file_encoding: str = "utf-8",
) -> pd.DataFrame:
    """The frame that R's `read.csv` makes, with the same bits in its numbers and the same column names.

    Args:
        file: A path, or an open text file. A name that ends in .gz or .bz2 is unpacked.
        header: Whether the first line names the columns. Otherwise they are V1, V2 and so on.
        sep: The character between fields.
        dec: The decimal mark.
        na_strings: The cells that are missing. Among numbers and logicals, blank cells are too.
        row_names: The column that labels the rows, by name or by position from 0. As in R, it is the first
            if the header is one field short.
        skip: Lines to ignore before the header.
        strip_white: Remove the spaces around each cell.
        check_names: Make the names valid and distinct, as R's `make.names` does.
        strings_as_factors: Make text into unordered factors, as R did before 4.0. Otherwise a forest splits
            text on its sorted order, as in R 4, so it comes as an ordered categorical.
        collation: The order of levels: "en" as R sorts in an English locale, or "C" by bytes.
        file_encoding: The file's encoding.
    """
    header, strings_as_factors = flag("header", header), flag("strings_as_factors", strings_as_factors)
    one_of("collation", collation, COLLATIONS)
    for name, mark in (("sep", sep), ("dec", dec)):
        if not (isinstance(mark, str) and len(mark.encode()) == 1) or mark in '"\r\n':
            raise InputError(f"{name} must be one character, not {mark!r}")
    missing = pa.array([na_strings] if isinstance(na_strings, str) else map(str, na_strings), pa.string())
    text = _text_of(file, file_encoding, whole_number("skip", skip, lowest=0))
    stripped = len(text) if flag("strip_white", strip_white) else _end_of_lines(text, int(header))
    text = _without_padding(text[:stripped], sep) + text[stripped:]
    first_width, cells = _split(file, _with_plain_quotes(file, text, sep), sep)

    names = [f"V{at + 1}" for at in range(len(cells))]
    if header:
        names = [column[0].as_py() for column in cells[:first_width]]
        names = make_names(names) if flag("check_names", check_names) else names
        cells = [column[1:] for column in cells]
        if len(cells) > len(names) + 1:
            raise InputError(f"{file} has {len(cells)} columns, but its header names {len(names)}")
        if len(cells) > len(names):
            names, row_names = ["row.names", *names], 0 if row_names is None else row_names
    index = None if row_names is None else _take_row_names(names, cells, row_names)

    columns = [_converted(column, missing, dec, collation, strings_as_factors) for column in cells]
    return pd.DataFrame(dict(enumerate(columns)), index, copy=False).set_axis(names, axis=1)


def _text_of(file: Any, encoding: str, skip: int) -> bytes:
    """As UTF-8, with every line ended by a line feed."""
    try:
        source = io.BytesIO(file.read().encode(encoding)) if isinstance(file, io.TextIOBase) else file
        with io.TextIOWrapper(pa.input_stream(source), encoding) as lines:
            text = lines.read()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{file} is not {encoding} text; give its file_encoding") from error
    return "".join(text.split("\n", skip)[skip:]).lstrip("\ufeff\n").encode() + b"\n"


def _without_padding(text: bytes, sep: str) -> bytes:
    """Remove the spaces and tabs around fields, apart from those inside quotes."""
    blanks, ends = " \t".replace(sep, ""), re.escape(f"{sep}\n")
    padding = f"(?<![^{ends}])[{blanks}]+|(?<![{blanks}])[{blanks}]++(?=[{ends}])"
    return re.sub(f'("[^"]*")|{padding}'.encode(), rb"\1", text)


def _with_plain_quotes(file: object, text: bytes, sep: str) -> bytes:
    """R opens a quotation anywhere, as in `1, "a, b"`. The tokeniser needs the whole field quoted."""
    letters = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(letters == ord('"'))
    unclosed = InputError(
        f"{file} has a quotation mark that is not closed, so R would lose the lines after it"
    )
    if len(quotes) % 2:
        raise unclosed
    if np.isin(letters[quotes[::2] - 1], list(f'{sep}\n"'.encode())).all():
        return text

    def quoted(field: re.Match[bytes]) -> bytes:
        if b"\n" in field[0] and not field[0].lstrip().startswith(b'"'):
            raise unclosed
        return b'"' + re.sub(rb'"((?:[^"]|"")*+)"', rb"\1", field[0]) + b'"'

    ends = re.escape(f"{sep}\n")
    return re.sub(f'(?<![^{ends}])(?:[^"{ends}]*+"[^"]*+")+[^"{ends}]*'.encode(), quoted, text)


def _split(file: object, text: bytes, sep: str) -> tuple[int, list[Any]]:
    """The number of fields on the first line, and each column's cells. Short lines are filled with blanks."""
    if not text.strip():
        raise InputError(f"{file} has no lines to read")
    # Asking for one field makes the tokeniser report every longer line, with its count.
    head = _tokenised(text[: _end_of_lines(text, _LINES_THAT_SET_THE_WIDTH)], sep, 1)[1]
    widths = {row.number: row.actual_columns for row in head}
    width = max(widths.values(), default=1)
    table, uneven = _tokenised(text, sep, width)
    for row in uneven:
        if row.actual_columns > width:
            raise InputError(
                f"line {row.number:,} of {file}, not counting empty ones, has {row.actual_columns} fields, "
                f"but the first lines have {width}"
            )
    if uneven:
        filled = "".join(f"{row.text}{sep * (width - row.actual_columns)}\n" for row in uneven)
        short = np.zeros(len(table) + len(uneven), bool)
        short[[row.number - 1 for row in uneven]] = True
        table = pa.concat_tables([table, _tokenised(filled.encode(), sep, width)[0]])
        table = table.take(np.argsort(np.argsort(short, kind="stable")))
    return widths.get(1, 1), [column.combine_chunks() for column in table.columns]


def _end_of_lines(text: bytes, count: int) -> int:
    """Where the first `count` lines end. Empty lines and line ends inside quotes do not count."""
    end = lines = quotes = 0
    while lines < count and end < len(text):
        start, end = end, text.index(b"\n", end) + 1
        quotes += text.count(b'"', start, end)
        lines += end - start > 1 and quotes % 2 == 0
    return end


def _tokenised(text: bytes, sep: str, width: int) -> tuple[Any, list[Any]]:
    """A table of the lines that have `width` fields, and a list of the other lines."""
    uneven = []

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        # Only a single thread knows the lines' numbers.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=min(len(text), 1 << 26)),
        pyarrow.csv.ParseOptions(delimiter=sep, newlines_in_values=True, invalid_row_handler=set_aside),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    return table, uneven


def _take_row_names(names: list[str], cells: list[Any], column: int | str) -> pd.Index:
    if column not in (names if isinstance(column, str) else range(len(names))):
        raise InputError(f"row_names must be a column's name or its position from 0, not {column!r}")
    at = names.index(column) if isinstance(column, str) else column
    del names[at]
    index = pd.Index(cells.pop(at).to_pylist())
    if index.has_duplicates:
        raise InputError(
            f"the row name {index[index.duplicated()][0]!r} is repeated (if the header is one field short, "
            "the first column holds row names)"
        )
    return index


def _converted(cells: Any, missing: Any, dec: str, collation: str, strings_as_factors: bool) -> Any:
    """R's `type.convert`: the first of logical, integer, double and text that holds every cell."""
    absent = pc.is_in(cells, missing)
    present = pc.if_else(absent, "", cells) if absent.true_count else cells
    _, offsets, text = present.buffers()
    numbers = np.empty(len(cells))
    offsets = np.frombuffer(offsets, np.int64)[present.offset :]
    cell_type = read_numbers(np.frombuffer(text, np.uint8), offsets, ord(dec), numbers)
    if cell_type == CellType.INTEGER and not np.isnan(numbers).any():
        return numbers.astype(np.int64)
    if cell_type in (CellType.INTEGER, CellType.DOUBLE):
        return numbers

    encoded = pc.if_else(absent, None, cells).dictionary_encode()
    labels, codes = encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()
    if all(label in _TRUE + _FALSE or not label.strip() for label in labels):
        truths = pd.array([label in _TRUE if label.strip() else None for label in labels], "boolean")
        truths = truths.take(codes, allow_fill=True)
        return truths if truths.isna().any() else truths.to_numpy(bool)
    factor = as_factor(labels, collation=collation).take(codes, allow_fill=True)
    return factor if strings_as_factors else as_character(factor)
