"""Reading the options that are typed as text: values by label, orders of levels, and dates."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from flarerf._util.checks import listed
from flarerf._util.text import some
from flarerf.errors import InputError
from flarerf.forest.per_class import require_plain_order
from flarerf.forest.response import Response
from flarerf.tables.dates import to_dates


def forest_options(
    typed: Mapping[str, Any], y: Response, strata: Response | None, weights: Any
) -> dict[str, Any]:
    """The options of `random_forest`, from those typed at a command."""
    options = {**typed, "weights": weights, "strata": strata, "na_action": "roughfix"}
    for name in ("classwt", "cutoff", "sampsize"):
        if options.get(name) is not None:
            options[name] = _per_label(name, options[name], strata if name == "sampsize" and strata else y)
    return options


def _per_label(name: str, text: str, groups: Response) -> list[float] | dict[Any, float]:
    """Reads "1,2" as a list, and "no=1,yes=2" as a mapping."""
    entries = [entry.rpartition("=") for entry in text.split(",")]
    try:
        values = [float(value) for _, _, value in entries]
    except ValueError:
        raise InputError(f"--{name} takes numbers as in 1,2 or as in no=1,yes=2, not {text!r}") from None
    values = [int(value) if value.is_integer() else value for value in values]
    labels = [] if groups.classes is None else groups.classes.tolist()
    if not any(equals for _, equals, _ in entries):
        try:
            require_plain_order(name, values, groups)
        except InputError:
            raise InputError(
                f"--{name} cannot go by position, as flarerf and R sort {some(labels, 8)} differently; "
                f"name each label, as in {labels[0]}=...,{labels[1]}=..."
            ) from None
        return values
    keys = [label_named(key.strip(), labels) for key, _, _ in entries]
    if len(set(keys)) < len(keys):
        raise InputError(f"--{name} names a label twice: {listed(keys)}")
    return dict(zip(keys, values, strict=True))


def label_named(text: str, labels: Iterable[Any]) -> Any:
    """The label that is spelled as `text`, if need be in another letter case; or else `text` itself."""
    by_text = {str(label): label for label in labels}
    alike = (label for spelled, label in by_text.items() if spelled.casefold() == text.casefold())
    return by_text[text] if text in by_text else next(alike, text)


def level_orders(entries: Iterable[str]) -> dict[str, list[str]]:
    """Reads `--ordered size=small,large`. A column that is named without levels has none here."""
    orders = {}
    for entry in entries:
        name, equals, text = entry.partition("=")
        orders[name] = levels = [level.strip() for level in text.split(",")] if equals else []
        if len(set(levels)) < len(levels):
            raise InputError(f"--ordered names a level of {name!r} twice")
    return orders


def typed_date(text: str, name: str, *, whole_days: bool = False) -> pd.Timestamp:
    """An option's date, spelled as in a table. Unless `whole_days`, a year or month means its first day."""
    spelled = text.strip()
    if not whole_days and re.fullmatch(r"\d{4}([-/.]\d\d?)?", spelled):
        spelled += "-01" * (1 + spelled.isdigit())
    try:
        return pd.Timestamp(to_dates(pa.chunked_array([[spelled]]))[0].as_py())
    except InputError as error:
        raise InputError(f"{name}: {text!r} {error}") from None
