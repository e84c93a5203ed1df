"""Text files. chardet finds the encoding, CleverCSV the separator, and Arrow splits the rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile
from statistics import mode

import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, read_csv

from flarerf._util.problems import ReadError
from flarerf._util.text import counted, some
from flarerf.tables.cells import Cells, ReadOptions, count, matches
from flarerf.tables.layout import LAYOUT_ROWS, Row, default_names, find_header

# Among all encodings, a few accented letters are often taken for those of another alphabet.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_is_comment = re.compile(r"\s*(#(?!\d)|:\w+: |```|$)").match  # NOAA's tables begin with ":Product: ".


class DelimitedText:
    def __init__(self, data: bytes, options: ReadOptions) -> None:
        if options.encoding or not data.isascii() or b"\0" in data[:99]:  # Plain ASCII is UTF-8 already.
            data = _as_utf8(data, options)
        data = re.sub(rb"\r*\n|\r", b"\n", data) if re.search(rb"\r[^\n]", data[:65536]) else data
        comments = len(list(takewhile(_is_comment, _lines(data))))
        self.skipped = comments if any(_lines(data, comments)) else 0  # If all lines have "#", it is data.
        head = list(islice(filter(str.strip, _lines(data, self.skipped)), 20))
        self.separator = options.separator or _find_separator(head)
        self.quote: str | None = '"'
        self.data = _standardised(data, self.separator, head)

        top = dict(islice(((at, row) for at, row in self._records() if "".join(row).strip()), LAYOUT_ROWS))
        notes = [re.sub(r"^#+(?![,;|]) *", "", line) for line in islice(_lines(self.data), self.skipped)]
        rows, commented = list(top.values()), [next(csv.reader([n], delimiter=self.separator)) for n in notes]
        names, start = find_header(rows, options.header, commented)
        self.has_header, names = bool(names), names or default_names(len(rows[start]))
        self.skipped = [*top][start] - 1 if rows[start:] else len(data)
        width = mode(map(len, rows[start:] or [names]))
        # R's write.table gives row names no heading, and some programs end lines with a separator.
        self.has_row_names = width == len(names) + 1 and any(row[-1].strip() for row in rows[start:])
        names = [""] * self.has_row_names + names + [""] * (width == len(names) + 1)
        self.names = names if "".join(names[width:]).strip() else names[:width]

    def read(self, nulls: Sequence[str]) -> list[Cells]:
        body = memoryview(self.data)[sum(map(len, islice(io.BytesIO(self.data), self.skipped))) :]
        quoted = bool(self.quote) and b'"' in self.data
        columns = self._parse(body, nulls, quoted)
        if not columns and self.separator == "\t":  # Tabs that align columns may be doubled.
            columns = self._parse(memoryview(re.sub(rb"\t+", b"\t", body)), nulls, quoted)
        if not columns or (quoted and len(columns[0]) + self.skipped <= self.data.count(b"\n", 0, -1)):
            # A lone quote swallows the lines below it, although each of them is a whole row.
            by_line = self._parse(body, nulls, quoted=False) if len(self.names) > 1 else []
            swallows = bool(by_line) and (not columns or len(by_line[0]) > len(columns[0]))
            if swallows and self.separator == "\t":
                self.quote = None
                return by_line
            if (problems := list(self._malformed_lines(swallows))) or not columns:
                raise ReadError(some(problems, 5) or "a row is too long")
        if self.has_row_names and not _are_row_names(columns[0], body[:1] == b'"', self.separator):
            raise ReadError(f"the rows have {len(columns)} fields, but the header lacks a name for one")
        return columns

    @cached_property
    def lines(self) -> list[int]:
        widths = (0, len(self.names))
        return [at for at, row in self._records() if len(row) in widths or not _is_comment("".join(row))]

    def _records(self, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each record below the skipped lines, with the number of the line on which it starts."""
        lines, line = _lines(self.data, self.skipped), self.skipped + 1
        reader = csv.reader(lines, delimiter=self.separator, quotechar=self.quote, strict=strict)
        try:
            for row in reader:
                yield line, row
                line = self.skipped + reader.line_num + 1
        except csv.Error:
            raise ReadError(f"a quote is not closed on line {line}") from None

    def _parse(self, body: memoryview, nulls: Sequence[str], quoted: bool) -> list[Cells]:
        """The columns as text, or none if a row has another width. Comments between rows are skipped."""
        types = dict.fromkeys(map(str, range(len(self.names))), pa.string())
        reading = pa.csv.ReadOptions(column_names=list(types), block_size=16 * 2**20)
        parsing = ParseOptions(delimiter=self.separator, quote_char=quoted and '"', newlines_in_values=quoted)
        parsing.ignore_empty_lines = False
        parsing.invalid_row_handler = lambda row: "skip" if _is_comment(row.text.strip(",;|")) else "error"
        converting = ConvertOptions(column_types=types, null_values=nulls, strings_can_be_null=True)
        converting.quoted_strings_can_be_null = converting.check_utf8 = False
        try:
            return read_csv(pa.py_buffer(body or b"\n"), reading, parsing, converting).columns
        except pa.ArrowInvalid:
            return []

    def _malformed_lines(self, swallows: bool) -> Iterator[str]:
        for line, row in self._records(strict=True):
            if swallows and "\n" in "".join(row):
                yield f"a quote is not closed on line {line}"
            elif len(row) != len(self.names) and not _is_comment("".join(row)):
                yield f"line {line} has {counted(len(row), 'field')} instead of {len(self.names)}"


def _as_utf8(data: bytes, options: ReadOptions) -> bytes:
    from chardet import detect

    found = options.encoding or detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"]
    if not (options.encoding or str(found).lower().startswith("utf")):
        found = options.code_page or found
    try:
        return data.decode(found or "").removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError):
        raise ReadError(f"the file is not {found or 'plain'} text", "if it is, give its --encoding") from None


def _lines(data: bytes, skipped: int = 0) -> Iterator[str]:
    return map(bytes.decode, islice(io.BytesIO(data), skipped, None))


def _find_separator(lines: list[str]) -> str:
    sample = "\n".join(line[:2000].rstrip("\r\n") for line in lines)
    # Spaces also stand between words, so they are a candidate only if every line has one.
    candidates = [mark for mark in ",;\t|" if mark in sample] + [" "] * all(" " in s.strip() for s in lines)
    if lines[1:] and all(re.search(r"\d  +[-\d.?]+  +[-\d?]", line) for line in lines[len(lines) // 2 :]):
        return " "  # Spaces align the numbers, even if a title has a comma, or a tab precedes a last column.
    if len(candidates) < 2:  # There is nothing to choose, and CleverCSV takes 0.1 s to import.
        return "".join(candidates) or ","
    from clevercsv import Detector

    return getattr(Detector().detect(sample, candidates, method="consistency"), "delimiter", "") or ","


def _standardised(data: bytes, separator: str, head: list[str]) -> bytes:
    """Standard CSV: without the spaces that pad or align cells, and with R's escaped quotes doubled."""
    mark = re.escape(separator).encode()
    if b"\\" in data and re.search(rb'\\"[^"\r\n%b]' % mark, data):
        data = data.replace(b'\\"', b'""')
    padding = rb"^[ \t]+|[ \t]+(?=[ \t]|\r?$)" if separator == " " else rb"(?<=%b) +" % mark
    if re.search(padding, re.sub(rb'"[^"]*"', b"q", "".join(head).encode()), re.MULTILINE):
        data = re.sub(rb'("[^"\n]*")|' + padding, rb"\1", data, flags=re.MULTILINE)
    return data.replace(b"\t", b" ") if separator == " " else data


def _are_row_names(cells: Cells, quoted: bool, separator: str) -> bool:
    """R's row names all differ. Without quotes they count from 1, unless tabs or spaces separate them."""
    names = [name for name in cells.to_pylist() if name != ""]
    unquoted = separator in "\t " and (len(names) >= 15 or not count(matches(cells, r"-?\d+")))
    plausible = quoted or unquoted or names == [str(number + 1) for number in range(len(names))]
    return plausible and len(set(names)) == len(names) and not count(matches(cells, r"-?\d*[.,]\d+"))
