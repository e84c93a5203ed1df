"""Text to numbers. Arrow's parser does the conversion, which is correctly rounded."""

from collections.abc import Callable
from shlex import quote

import pyarrow.compute as pc

from flarerf._util.problems import ReadError
from flarerf.tables.cells import MISSING, Cells, count, first, matches, try_cast, without

_NO_NUMBER = [*MISSING, "", "na", "missing", "Missing", "NULL", "null", "<NA>"]
_SPACE = "[ \u00a0\u202f']"
_ID_LIST = r"\d{4}(?:,\d{4})+|\d{5}(?:,\d{5})+"


def _pattern(mark: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+|[1-9]\d{{0,2}}(?:{_SPACE}\d{{3}})+)"
    return rf"[-+\x{{2212}}]?(?:(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?|inf|infinity)"


_NUMBER = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def decimal_marks(cells: Cells) -> list[str]:
    """The decimal marks that the cells prove, the commoner first. "1,234" and "1.234" prove neither."""
    point, comma = (pc.and_not(matches(cells, _NUMBER[mark]), matches(cells, _ID_LIST)) for mark in ".,")
    proofs = {".": count(pc.and_not(point, comma)), ",": count(pc.and_not(comma, point))}
    return sorted(filter(proofs.get, proofs), key=lambda mark: -proofs[mark])


def _holds_labels(cells: Cells) -> bool:
    """Whether the cells are labels or codes, as opposed to numbers with a few stray words."""
    values, counts = pc.value_counts(cells.drop_null()).flatten()
    numeric = pc.and_not(matches(values, "|".join(_NUMBER.values())), matches(values, _ID_LIST))
    words, total = count(counts.filter(pc.invert(numeric))), count(counts)
    codes = count(pc.and_not(pc.match_substring_regex(values, r"\d"), numeric))
    mostly_words = 2 * words > total and count(numeric) <= max(5, len(values) / 2)
    lists = count(pc.and_not(matches(values, r"\d+(,\d+)+"), numeric))
    mixed_codes = lists or codes >= 5 or (codes >= 2 and 10 * words >= total)
    # A short scale may end in a word, as in "0", "1", "2", "3+".
    scale = count(numeric) == count(matches(values, r"\d\d?")) <= 25 and words >= max(3, total / 50)
    return bool(mostly_words or mixed_codes or scale)


def to_numbers(cells: Cells, stated: str | None, usual: Callable, required: bool) -> Cells | None:
    """The column as integers or floats. Unless `required`, a column of labels gives None.

    The decimal mark is the `stated` one, or the one that the column's own cells prove. If they are all like
    "1,234", then `usual(",")` gives the decimal mark, or None to refuse them.
    """
    cells = without(cells, _NO_NUMBER)
    if (plain := try_cast(cells)) is not None and (stated or usual(".")) == ".":
        return plain
    proven = decimal_marks(head := cells.drop_null()[:1000])
    evident = len(proven) == 1 and count(matches(head, _NUMBER[proven[0]])) == len(head)
    if not (required or evident) and _holds_labels(cells):
        return None
    mark = stated or next(iter(proven or decimal_marks(cells)), None)
    if count(stray := pc.invert(matches(cells, _NUMBER[mark] if mark else "|".join(_NUMBER.values())))):
        words = pc.unique(cells.filter(stray)).to_pylist()
        problem = "is not a number" + " with a decimal comma" * (mark == ",")
        problem += f", nor are {count(stray) - 1:,} more cells" * (count(stray) > 1)
        flags = [f"--missing={quote(word)}" for word in words if len(words) < 4 and "," not in word]
        raise ReadError(problem, f"to read it as missing, pass {' '.join(flags)}" * bool(flags), first(stray))
    for sign in "" if mark else ",.":
        if count(unclear := pc.match_substring(cells, sign)) and not (mark := mark or usual(sign)):
            advice = "pass --decimal point or --decimal comma"
            raise ReadError("may have a decimal or a thousands mark", advice, first(unclear))
    cells = pc.replace_substring(pc.replace_substring(cells, "." if mark == "," else ",", ""), ",", ".")
    if (numbers := try_cast(cells)) is not None:
        return numbers
    return try_cast(pc.replace_substring(pc.replace_substring_regex(cells, _SPACE, ""), "\u2212", "-"))
