"""Labels and numbers as text for people."""

import math
from collections.abc import Sequence
from typing import Any

MOST_LISTED = 30


def printable(label: Any) -> str:
    """A label with its control characters spelled out, as they would steer a terminal or break an image."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(label))


def number(value: float) -> str:
    """Three decimals, or three digits if the number is very small or large. NaN is a dash."""
    if math.isnan(value):
        return "-"
    return f"{value:z.3f}" if value == 0 or 0.001 <= abs(value) < 1e6 else f"{value:.3g}"


def count(value: float) -> str:
    """A count, or a mean of counts."""
    return f"{value:,.1f}".removesuffix(".0")


def counted(amount: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def some(items: Sequence[Any], most: int = MOST_LISTED) -> str:
    """The first items with commas between them, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(printable, items[:most])) + more
