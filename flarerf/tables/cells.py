"""What the reader's stages share: a table of cells, and tests on a column of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.ChunkedArray

SAMPLE_ROWS = 1000
# Missing in any column. Words that could be labels, such as "None", are not among them.
MISSING = ["NA", "MISSING", "NaN", "nan", "N/A", "n/a", "#N/A"]
# Text that a spreadsheet would run. The apostrophes let guarded text be told from text that only looks so.
FORMULA = r"'*(?:[=\t\r]|[-+@][\s\S])"


@dataclass(frozen=True)
class Sheet:
    """The rows below a file's header, before any is converted."""

    names: list[str]
    columns: list[Cells]
    place: Callable[[int], str]
    """Where a row is in the file, such as "line 7". It may be slow: only errors need it."""
    has_quotes: bool = False
    """Whether the format can tell the label "NA" from a missing value, and has done so."""
    guarded: bool = False
    """Whether text that looks like a formula may have been given a leading apostrophe."""


class CellError(Exception):
    """One cell cannot be converted. The reader adds the file, the place and the column."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def matches(cells: Cells, pattern: str) -> Cells:
    """Which cells match `pattern` from end to end, in any letter case; null where the cell is."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True)


def count(flags: Cells) -> int:
    return pc.sum(flags).as_py() or 0


def first(flags: Cells) -> int:
    return pc.index(flags, True).as_py()


def sample(cells: Cells) -> Cells:
    return cells.drop_null()[:SAMPLE_ROWS]


def without(cells: Cells, markers: list[str]) -> Cells:
    """The cells, with null in place of each of `markers`."""
    marked = pc.is_in(cells, pa.array(markers, cells.type))
    return pc.if_else(marked, None, cells) if count(marked) else cells


def try_cast(cells: Cells, kind: pa.DataType) -> Cells | None:
    try:
        # A cast that fails on every cell is slow, so let it fail on a few.
        cells[:20].cast(kind)
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
