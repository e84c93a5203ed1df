"""Finding the header, if there is one, among a file's first rows."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high, mode

from flarerf._util.problems import ReadError
from flarerf.tables.cells import MISSING

LAYOUT_ROWS = 100
Row = list[str]
_VALUE = re.compile(r"(?P<number>[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?)|(?P<date>\d+[-/.:]\d+[-/.:]\d.*)")


def find_header(rows: list[Row], header: bool | None, comments: Sequence[Row] = ()) -> tuple[Row, int]:
    """The column names, if any, and the position of the first row of data. None of `rows` is blank."""
    if not rows:
        raise ReadError("the file is empty")
    top, width = _skip_titles(rows), len(rows[-1])
    is_data = header is False or ((header is None or comments) and _is_data(rows[top][:200], rows[top + 1 :]))
    commented = [row for row in comments if len(row) == width and is_data and header is not False]
    if header is not False and not commented and (header or not is_data):
        return rows[top], top + 1
    # Without a header, a sparse first row must not pass for a title.
    while top and len(rows[top - 1]) == len(rows[top]) and "number" in map(_kind, rows[top - 1]):
        top -= 1
    # A comment that gives each column's unit may follow the one that names them, but units repeat.
    commented = [row for row in commented if len(set(row)) == width] or commented
    return commented[-1] if commented else [], top


def default_names(width: int) -> Row:
    return [f"V{at + 1}" for at in range(width)]


def _kind(cell: str) -> str | None:
    value = _VALUE.fullmatch(cell := cell.strip())
    return value.lastgroup if value else "word" if cell and cell not in MISSING else None


def _skip_titles(rows: list[Row]) -> int:
    """The first row that is about as full as the data. The blank corner above row names counts as full."""
    filled = [sum(map(bool, map(str.strip, row))) + (not row[0] and any(row[1:2])) for row in rows]
    typical = median_high(filled[len(rows) // 2 :])
    top = next(at for at, cells in enumerate(filled) if 3 * cells >= 2 * typical)
    for below in range(top + 1, len(rows)):
        # Above a narrow table, notes such as "Exported, Monday" are nearly as full as the header.
        if filled[top] > 2 or "number" in map(_kind, rows[below]):
            break
        top = below if filled[below] > filled[top] else top
    return top


def _is_data(top: Row, below: list[Row]) -> bool:
    """Whether the top row holds the same kinds of value as the rows below it."""
    below = [row for row in below if row != top] or [top]
    columns = [[row[at] for row in below if at < len(row)] for at in range(len(top))]
    repeated = sum(cell in column for cell, column in zip(top, columns, strict=True)) * (below != [top])
    usual = [mode([*filter(None, map(_kind, column[:9])), "word"]) for column in columns]
    alike = [own == kind for own, kind in zip(map(_kind, top), usual, strict=True) if own and kind != "word"]
    if not any(alike):
        return not alike and 2 * repeated > len(top)
    mostly_unlike = 3 * sum(alike) <= 2 * len(alike)
    if mostly_unlike or (repeated < len(top) and _name_columns(top, below, not all(alike))):
        return False
    if not all(alike):
        raise ReadError("the first row could hold names or values", "pass --header or --no-header")
    return True


def _name_columns(top: Row, below: list[Row], beside_words: bool) -> bool:
    """Numbers that name columns, such as years, wavelengths or pandas' 0, 1, 2, run in order, unlike data."""
    numbers = [float(cell.replace(",", ".")) for cell in top if _kind(cell) == "number"]
    rising = sorted(set(numbers))
    if len(numbers) < 2 or numbers not in (rising, rising[::-1]):
        return False
    if numbers != rising:  # Measurements may well fall along a row, but not in even steps.
        return len(numbers) >= 8 and len({round(a - b, 1) for a, b in pairwise(numbers)}) <= 2
    over_fractions = "." not in "".join(top) and all("".join(row).count(".") > 1 for row in below[:3])
    counting = numbers[:3] == [0, 1, 2] or (over_fractions and numbers[:3] in ([0, 1], [1, 2, 3]))
    return counting or beside_words or len(numbers) >= 8 or 1800 < numbers[0] < numbers[-1] < 2200
