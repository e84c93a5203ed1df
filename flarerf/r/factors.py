"""R's factors and character vectors as pandas categoricals."""

from typing import Any

import numpy as np
import pandas as pd

from flarerf.r.collation import r_sorted


class CharacterDtype(pd.CategoricalDtype):
    """The type of a column that R 4 would keep as text.

    R's forest splits text on its codes in sorted order, so the column is an ordered categorical. The
    subclass tells it from a true ordered factor: its levels are only those of the rows at hand, and
    `model.matrix` and `as.factor` treat it as unordered.
    """


def as_factor(values: Any, *, collation: str = "en") -> pd.Categorical:
    """R's `as.factor`: text gets levels in English order, or in byte order with `collation="C"`."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, CharacterDtype):
        return pd.Categorical(values).remove_unused_categories().as_unordered()
    factor = pd.Categorical(values)
    if isinstance(dtype, pd.CategoricalDtype) or factor.categories.inferred_type != "string":
        return factor
    return factor.reorder_categories(r_sorted(factor.categories, collation))


def as_character(factor: pd.Categorical) -> pd.Categorical:
    """Mark a factor with sorted levels as text."""
    dtype = CharacterDtype(factor.categories, ordered=True)
    return pd.Categorical.from_codes(np.asarray(factor.codes), dtype=dtype)
