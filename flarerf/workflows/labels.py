"""Text columns as factors: the order of their levels, and labels that are nearly the same."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from shlex import quote

import numpy as np
import pandas as pd

from flarerf._util.checks import listed
from flarerf._util.text import some
from flarerf.errors import InputError

_SHORTEST_WORD = 3


def as_factor(column: pd.Series, *, as_typed: bool, order: Sequence[str] | None = None) -> pd.Categorical:
    """Levels go in the given `order`, else a stored categorical's, else that of their numbers, else sorted.

    With an `order`, even an empty one, the factor is ordered. Labels that look like slips of the same label
    are refused unless they are to be taken `as_typed`.
    """
    labels = pd.Categorical(column).remove_unused_categories()
    levels = labels.categories
    if levels.inferred_type == "string" and levels.str.normalize("NFC").has_duplicates:
        # These labels differ only in how an accent is stored.
        return as_factor(column.str.normalize("NFC"), as_typed=as_typed, order=order)
    if order:
        if unlisted := [level for level in levels if level not in order]:
            raise InputError(f"--ordered does not list {listed(unlisted)} of column {column.name!r}")
        return labels.set_categories(list(order), ordered=True)
    if levels.inferred_type == "string":
        if not as_typed:
            _refuse_near_duplicates(column)
        numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
        if not (isinstance(column.dtype, pd.CategoricalDtype) or numbers.hasnans):
            labels = labels.reorder_categories(levels[np.argsort(numbers.to_numpy(), kind="stable")])
    return labels if order is None else labels.as_ordered()


def with_one_spelling(column: pd.Series) -> pd.Series:
    """A predictor in which "Low Fat" and "low fat" are one level, spelled as most rows have it.

    Short codes are left alone, as the genotypes Aa and aa differ.
    """
    groups = _spellings_of_one_label(column)
    if not any(len(_letters(group[0])) >= _SHORTEST_WORD for group in groups):
        return column
    commonest = {label: group[0] for group in groups for label in group[1:]}
    changes = some([f"{label!r} as {usual!r}" for label, usual in commonest.items()], 5)
    advice = f"--factor {quote(str(column.name))} keeps them apart"
    warnings.warn(f"column {column.name!r}: read {changes}; {advice}", stacklevel=2)
    return column.astype(object).replace(commonest)


def match_levels(column: pd.Series, levels: pd.Index) -> pd.Series:
    """The column in a model's spelling, where "Clay" or "2.0" can mean only its level "clay" or "2"."""
    if len(blank := levels[levels.str.strip() == ""]):  # R's read.csv makes a level of empty cells.
        column = column.fillna(blank[0])
    unseen = pd.Index(column.dropna().unique()).difference(levels)
    if unseen.empty:
        return column
    keys = levels.map(_number_or_letters)
    unique = ~keys.duplicated(keep=False)
    level_of = dict(zip(keys[unique], levels[unique], strict=True))
    respelled = column.map({label: level_of.get(_number_or_letters(label)) for label in unseen})
    return respelled.astype(object).where(respelled.notna(), column)


def _letters(label: str) -> str:
    """A label without what is more likely a slip than a difference: its case, its spaces, a full stop."""
    letters = unicodedata.normalize("NFKC", label).casefold()
    return "".join(filter(str.isprintable, letters)).replace(" ", "").rstrip(".")


def _number_or_letters(label: str) -> str:
    whole, point, fraction = label.partition(".")
    return whole if whole.isdigit() and point and not fraction.strip("0") else _letters(label)


def _spellings_of_one_label(column: pd.Series) -> list[list[str]]:
    """Each group of labels that differ only by slips, the commonest first."""
    counts = {label: rows for label, rows in column.value_counts().items() if rows and isinstance(label, str)}
    groups: dict[str, list[str]] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        groups.setdefault(_number_or_letters(label), []).append(label)

    def is_deliberate(group: list[str]) -> bool:
        """A capital inside a word is no slip if both labels are common, as with the vowels hid and hId."""
        inner_capital = any(re.match(r"[a-z]+[A-Z]", label) for label in group)
        return inner_capital and 2 * counts[group[-1]] >= counts[group[0]]

    return [group for group in groups.values() if len(group) > 1 and not is_deliberate(group)]


def _refuse_near_duplicates(column: pd.Series) -> None:
    if groups := _spellings_of_one_label(column):
        first, second = sorted(groups[0])[:2]
        raise InputError(
            f"column {column.name!r} has both {first!r} and {second!r}; "
            f"spell them alike, or pass --factor {quote(str(column.name))} if they differ"
        )
