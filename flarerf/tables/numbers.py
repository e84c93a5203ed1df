"""Text to numbers. Arrow's parser does the conversion, which is correctly rounded."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from flarerf.tables.cells import MISSING, CellError, Cells, count, first, matches, sample, try_cast, without

BOTH = ".,"
_NO_NUMBER = [*MISSING, "na", "missing", "Missing", "NULL", "null", "<NA>"]
_SPACE = "[ \u00a0\u202f']"


def _pattern(mark: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+|[1-9]\d{{0,2}}(?:{_SPACE}\d{{3}})+)"
    return rf"[-+\x{{2212}}]?(?:(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?|inf|infinity)"


_NUMBER = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
_ANY_NUMBER = "|".join(_NUMBER.values())
_ID_LIST = r"\d{4}(?:,\d{4})+|\d{5}(?:,\d{5})+"


def decimal_mark(samples: Iterable[Cells], *, unanimous: bool = False) -> str | None:
    """The decimal mark that these cells show: a point, a comma, `BOTH`, or None if they do not tell.

    Only a `unanimous` answer may be trusted for other cells, such as "5,348".
    """
    cells = pa.chunked_array([chunk for column in samples for chunk in column.chunks], pa.string())
    cells = cells.filter(pc.invert(matches(cells, _ID_LIST)))
    point, comma = matches(cells, _NUMBER["."]), matches(cells, _NUMBER[","])
    points, commas = count(pc.and_not(point, comma)), count(pc.and_not(comma, point))
    if not points + commas:
        return None
    if unanimous and points and commas:
        return None if points >= 2 * commas else BOTH
    return "." if points >= 2 * commas else "," if commas >= 2 * points else BOTH


def _cast(cells: Cells) -> Cells | None:
    whole = try_cast(cells, pa.int64())
    return try_cast(cells, pa.float64()) if whole is None else whole


def plain_numbers(cells: Cells, file_mark: str | None) -> Cells | None:
    """The quick way, for a column that needs no cleaning; None for any other."""
    return _cast(cells) if file_mark in (".", None) else None


def _is_text(cells: Cells, file_mark: str | None) -> bool:
    if file_mark != "," and count(matches(cells, _ID_LIST)) and not decimal_mark([sample(cells)]):
        return True
    tally = pc.value_counts(cells.drop_null())
    numeric = matches(tally.field("values"), _ANY_NUMBER)
    most_cells = 2 * count(tally.field("counts").filter(numeric)) >= len(cells) - cells.null_count
    most_values = count(numeric) > max(5, len(tally) / 2)
    return not (most_cells or most_values)


def to_numbers(cells: Cells, file_mark: str | None, *, required: bool) -> Cells | None:
    """The column as integers or floats. Unless `required`, a column of mostly words gives None."""
    if (numbers := plain_numbers(cells, file_mark)) is not None:
        return numbers
    cells = without(cells, _NO_NUMBER)
    if cells.null_count == len(cells):
        return cells.cast(pa.float64())
    head = sample(cells)
    plainly_numbers = decimal_mark([head]) and count(matches(head, _ANY_NUMBER)) == len(head)
    if not (required or plainly_numbers) and _is_text(cells, file_mark):
        return None

    mark = decimal_mark([head]) or file_mark or decimal_mark([cells])
    if mark == BOTH and decimal_mark([head]):
        mark = "."  # the column itself is mixed, so one of its cells is a stray
    stray = pc.invert(matches(cells, _NUMBER["," if mark == "," else "."]))
    if count(stray):
        raise CellError(first(stray), "is not a number" + (" with a decimal comma" if mark == "," else ""))
    if mark in (None, BOTH) and count(unclear := pc.match_substring_regex(cells, f"[{mark or ','}]")):
        raise CellError(first(unclear), "may have a decimal or a thousands mark; save numbers as 1234.5")
    cells = pc.replace_substring(cells, "." if mark == "," else ",", "")
    cells = pc.replace_substring(cells, ",", ".")
    if (numbers := _cast(cells)) is not None:
        return numbers
    return _cast(pc.replace_substring(pc.replace_substring_regex(cells, _SPACE, ""), "\u2212", "-"))
