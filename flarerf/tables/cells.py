"""What the reader's stages share: options, and tests on a column of cells."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.ChunkedArray

# These are missing in any column. Words that could be labels, such as "None", are not among them.
MISSING = ["NA", "MISSING", "NaN", "nan", "N/A", "n/a", "#N/A", "?"]
# A spreadsheet would run such text. Leading apostrophes count, so that escaping it can be undone.
FORMULA = r"'*(?:[=\t\r]|[-+@][\s\S])"


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say about itself. None leaves it to be found."""

    decimal: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    code_page: str | None = None  # The encoding of text that proves not to be Unicode, if not Windows-1252.


def matches(cells: Cells, pattern: str) -> Cells:
    """Which cells match `pattern` from end to end, in any letter case; null where the cell is."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True)


def count(flags: Cells) -> int:
    return pc.sum(flags).as_py() or 0


def first(flags: Cells) -> int:
    return pc.index(flags, True).as_py()


def without(cells: Cells, markers: Sequence[str]) -> Cells:
    """The cells, with null in place of each of `markers`."""
    marked = pc.is_in(cells, pa.array(markers, cells.type))
    return pc.if_else(marked, None, cells) if count(marked) else cells


def try_cast(cells: Cells, kinds: Sequence[str] = ("int64", "float64")) -> Cells | None:
    """The cells as the first of `kinds` that holds them all, if they are spelled as Python would."""
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            cells[:20].cast(kind)  # A cast that fails on every cell is slow, so let it fail on a few.
            return cells.cast(kind)
    return None
