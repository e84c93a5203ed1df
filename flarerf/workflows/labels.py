"""Text columns as factors: the order of their levels, and labels that are nearly the same."""

import unicodedata
from collections.abc import Sequence
from shlex import quote

import numpy as np
import pandas as pd

from flarerf._util.checks import listed
from flarerf.errors import InputError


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
            _refuse_near_duplicates(levels, str(column.name))
        numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
        if not (isinstance(column.dtype, pd.CategoricalDtype) or numbers.hasnans):
            labels = labels.reorder_categories(levels[np.argsort(numbers.to_numpy(), kind="stable")])
    return labels if order is None else labels.as_ordered()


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


def _refuse_near_duplicates(levels: pd.Index, name: str) -> None:
    keys = levels.map(_letters)
    if keys.has_duplicates:
        first, second = levels[keys == keys[keys.duplicated()][0]][:2]
        raise InputError(
            f"column {name!r} has both {first!r} and {second!r}; "
            f"spell them alike, or pass --factor {quote(name)} if they differ"
        )
