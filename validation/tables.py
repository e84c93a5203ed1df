"""Seeded random tables, in the shapes that reach each of the core's routes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

NEW_ROWS = 9


class CaseRng(np.random.RandomState):
    """numpy promises that this generator never changes, so a case's number always gives the same case."""

    def one_of(self, *choices: Any) -> Any:
        return choices[self.randint(len(choices))]

    def chance(self, share: float) -> bool:
        return bool(self.random_sample() < share)

    def between(self, lowest: int, highest: int) -> int:
        return int(self.randint(lowest, highest + 1))


@dataclass(frozen=True, eq=False)
class Table:
    x: pd.DataFrame
    y: Any
    new: pd.DataFrame  # rows to predict
    new_y: Any
    tags: tuple[str, ...]


def split_table(x: pd.DataFrame, y: Any, *tags: str) -> Table:
    """Hold back the last rows."""
    return Table(x[:-NEW_ROWS], y[:-NEW_ROWS], x[-NEW_ROWS:], y[-NEW_ROWS:], tags)


def random_table(
    rng: CaseRng,
    rows: int,
    columns: int,
    classes: int,
    *,
    tag: str = "small",
    most_levels: int = 0,
    most_values: int = 10**9,
    skew: float | None = None,
) -> Table:
    """Regression with no classes, and only numbers with no levels. A high `skew` makes one class dominate."""
    total = rows + NEW_ROWS
    x = {"x1": rng.randint(0, min(most_values, rng.one_of(30, 10**9)), total) / 4}
    x |= {f"x{at + 1}": _column(rng, total, most_levels, most_values) for at in range(1, columns)}
    signal = rng.random_sample(total) * rng.one_of(0.1, 1, 3)
    for column in list(x.values())[:3]:
        codes = pd.Categorical(column).codes
        signal += codes / (codes.max() + 1.0)
    if not classes:
        y = np.round(signal * rng.one_of(2, 10, 1e9)) / rng.one_of(1, 10, -3) + rng.one_of(0, 0, 1e6)
        return split_table(pd.DataFrame(x), y, tag)
    shares = signal.argsort(kind="stable").argsort(kind="stable") / total
    codes = (classes * shares ** (skew or rng.one_of(1, 1, 2, 8))).astype(int)
    codes[: 2 * classes] = np.resize(rng.permutation(classes), len(codes[: 2 * classes]))
    labels = [f"c{code}" for code in rng.permutation(classes)]
    tags = [tag, "2 classes" if classes == 2 else "3 to 8 classes" if classes <= 8 else "over 8 classes"]
    return split_table(pd.DataFrame(x), pd.Categorical.from_codes(codes, labels), *tags)


def _column(rng: CaseRng, rows: int, most_levels: int, most_values: int) -> Any:
    if most_levels and rng.chance(0.5):
        levels = min(rng.one_of(1, 2, 3, 5, 10, 11, 20, 53), most_levels)
        labels = [f"v{level}" for level in range(levels)]
        return pd.Categorical.from_codes(rng.randint(0, levels, rows), labels, ordered=rng.chance(0.15))
    values = min(rng.one_of(1, 2, 4, 12, 100, 10**6, 10**9), most_values)
    return rng.randint(0, values, rows) / rng.one_of(1, 8, -10, 1e-20, 7e9)


def with_text(table: Table) -> Table:
    """Its unordered factors as text, whose levels are the training rows' own."""
    names = [name for name, dtype in table.x.dtypes.items() if getattr(dtype, "ordered", None) is False]
    x = table.x.astype(dict.fromkeys(names, str))
    return Table(x, table.y, x[:NEW_ROWS], table.y[:NEW_ROWS], table.tags)


def with_computed_columns(rng: CaseRng, table: Table) -> Table:
    """Add the sum, product and ratio of two rounded columns.

    Their values are often adjacent doubles, such as 9.1 and 9.100000000000001, whose midpoint is one of them.
    """
    rows, scale = len(table.x), rng.one_of(10, 10, 100)
    a, b = rng.randint(1, rng.one_of(15, 60), (2, rows + len(table.new))) / scale
    columns = {"a": a, "sum": a + b, "product": a * b, "ratio": a / b}
    return replace(
        table,
        x=table.x.assign(**{name: values[:rows] for name, values in columns.items()}),
        new=table.new.assign(**{name: values[rows:] for name, values in columns.items()}),
        tags=(*table.tags, "sums, products and ratios of rounded columns"),
    )


def with_missing_values(rng: CaseRng, x: pd.DataFrame) -> pd.DataFrame:
    missing = rng.random_sample(x.shape) < rng.one_of(0.02, 0.1, 0.3)
    missing[:2], missing[2:4, 0] = False, True
    return x.mask(missing)
