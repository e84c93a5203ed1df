"""Finding the header among a file's first rows."""

import re
from itertools import pairwise
from statistics import median_high

from flarerf.errors import InputError

_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?")


def _numbers(row: list[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in map(str.strip, row) if _NUMBER.fullmatch(cell)]


def _could_be_names(numbers: list[float]) -> bool:
    """Numbers that name columns, such as years, wavelengths or pandas' 0, 1, 2, rise as data hardly would."""
    steps = {right - left for left, right in pairwise(numbers)}
    even = len(steps) == 1 and (len(numbers) > 3 or numbers[:2] == [0, 1] or numbers[0] > 1900)
    return min(steps, default=0) > 0 and (even or len(numbers) >= 8)


def _fullness(row: list[str]) -> int:
    filled = [bool(cell.strip()) for cell in row]
    # The corner above row names is blank.
    return sum(filled) + (any(filled[1:2]) and not filled[0])


def is_blank(row: list[str]) -> bool:
    return not any(cell.strip() for cell in row)


def header_position(rows: list[list[str]]) -> int:
    """The first row that is about as full as the data. Titles and notes above it are much emptier."""
    used = [at for at, row in enumerate(rows) if not is_blank(row)]
    if not used:
        raise InputError("the file is empty")
    fullness = {at: _fullness(rows[at]) for at in used}
    typical = median_high(fullness[at] for at in used[len(used) // 2 :])
    header = next(at for at in used if 3 * fullness[at] >= 2 * typical)
    for below in used[used.index(header) + 1 :]:
        # Above a narrow table, notes such as "Exported, Monday" are nearly as full as the header.
        if fullness[header] > 2 or _numbers(rows[below]):
            break
        if fullness[below] > fullness[header]:
            header = below

    numbers = _numbers(rows[header])
    if 2 * len(numbers) > fullness[header] and not _could_be_names(numbers):
        raise InputError("the first row holds numbers; add a row of column names above it")
    return header
