"""Numbers and tables as R prints them."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

CONSOLE_WIDTH = 80


def format_numbers(values: Collection[float], digits: int = 7, missing: str = "NaN") -> list[str]:
    """R's `format`: one width and notation for all, with the digits that the most demanding number needs."""
    shown = [f"{value:.{digits - 1}e}".split("e") for value in values if math.isfinite(value)]
    places = [(len(mantissa.rstrip("0").partition(".")[2]), int(exponent)) for mantissa, exponent in shown]
    fixed = max([0, *(decimals - exponent for decimals, exponent in places)])
    scientific = max([0, *(decimals for decimals, _ in places)])
    notations = [[f"{value:z.{form}}" for value in values] for form in (f"{fixed}f", f"{scientific}e")]
    texts = min(notations, key=_widest)
    texts = [text.replace("nan", missing).replace("inf", "Inf") for text in texts]
    width = _widest(texts)
    return [text.rjust(width) for text in texts]


def format_number(value: float, digits: int = 7, missing: str = "NaN") -> str:
    return format_numbers([value], digits, missing)[0]


def r_round(value: float, decimals: int) -> float:
    """R 4's `round`: the nearer of the two candidates as doubles, or the even one if both are as near."""
    if not math.isfinite(value):
        return value
    scale = 10.0**decimals
    steps = math.floor(abs(value) * scale)
    below, above = steps / scale, math.ceil(abs(value) * scale) / scale
    down, up = abs(value) - below, above - abs(value)
    return math.copysign(below if down < up or (down == up and steps % 2 == 0) else above, value)


def format_p_values(values: Sequence[float], digits: int) -> list[str]:
    """R's `format.pval`. A value below the machine epsilon is shown as that limit."""
    numbers, texts = np.array(values), np.full(len(values), "NA", object)
    epsilon = np.finfo(float).eps
    tiny = numbers < epsilon
    for alike in (numbers >= 1e-4, (numbers < 1e-4) & ~tiny):
        texts[alike] = format_numbers(numbers[alike], digits)
    # The limit gets fewer digits, and loses its space, to be no wider than the other values.
    room = _widest(texts[numbers >= epsilon]) or math.inf
    digits = max(1, digits - 2)
    digits = digits if digits + 6 <= room else max(1, int(room) - 7)
    texts[tiny] = ("<" if digits == 1 and room <= 6 else "< ") + format_number(epsilon, digits)
    return texts.tolist()


def table_lines(
    headings: Iterable[Any],
    columns: Iterable[Sequence[str]],
    labels: Iterable[Any],
    *,
    corner: Hashable = "",
    title: Hashable = None,
    left: bool = False,
    spacing: int = 1,
    width: float = CONSOLE_WIDTH,
) -> Iterator[str]:
    """A matrix of texts. Columns that do not fit in `width` go on in another block below.

    `corner` stands above the rows' labels and `title` above the headings, as in a two-way table.
    """
    margin = [str(corner), *map(str, labels)]
    margin_width = _widest(margin)
    blocks: list[list[list[str]]] = []
    used = 0
    for heading, column in zip(headings, columns, strict=True):
        cells = [str(heading), *column]
        cell_width = _widest(cells)
        if not blocks or used + spacing + cell_width >= width:
            blocks.append([[label.ljust(margin_width) for label in margin]])
            used = margin_width
        blocks[-1].append([cell.ljust(cell_width) if left else cell.rjust(cell_width) for cell in cells])
        used += spacing + cell_width
    for block in blocks:
        if title is not None:
            yield " " * margin_width + str(title)
        yield from map((" " * spacing).join, zip(*block, strict=True))


def frame_lines(frame: pd.DataFrame, digits: int = 7, missing: str = "NA") -> Iterator[str]:
    """R's `print` of a data frame or a matrix."""
    columns = [
        format_numbers(column, digits, missing) if column.dtype.kind == "f" else list(map(str, column))
        for _, column in frame.items()
    ]
    return table_lines(frame.columns, columns, frame.index)


def _widest(texts: Iterable[str]) -> int:
    return max(map(len, texts), default=0)
