"""From a table file to the predictors and the target of a forest."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.forest.predictors import MAX_LEVELS, Predictors, as_predictors
from flarerf.forest.response import Response, encode_response
from flarerf.solar.classes import TYPED_SIZE
from flarerf.tables import looks_like_dates, read_table
from flarerf.tables.names import place
from flarerf.workflows import roles
from flarerf.workflows.cells import DAYS, as_days, complete_rows, header_of, one_name, own_names

_GOES_CLASS = f"N|[ABCMX]{TYPED_SIZE}"
_WITH_UNIT = r"[-+]?[$€£] ?[-+]?\d[\d.,]*|[-+]?\d[\d.,]*( ?[%$€£]| [^\d ]{1,4})"


@dataclass(frozen=True, eq=False)
class Training:
    path: Path
    target: str
    x: Predictors
    y: Response
    weights: NDArray[np.float64] | None
    strata: Response | None
    rows: NDArray[np.intp]  # where each row is among the file's data rows, from 0
    dropped: int  # rows with gaps
    left_out: dict[str, str]  # the columns that were not used unasked, with the reasons
    goes_letters: bool  # whether classes such as M1.5 were cut to their letter


def read_training(
    path: Path,
    target: str,
    *,
    task: str | None = None,
    columns: Sequence[str] = (),
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    factors: Sequence[str] = (),
    weights: str | None = None,
    strata: str | None = None,
    drop_missing: bool = False,
) -> Training:
    """The arguments are the options of `flarerf fit`, which docs/commands.md explains."""
    header = header_of(path)
    only, added, removed, factors = (
        own_names(path, header, names) for names in (columns, include, exclude, factors)
    )
    target = one_name(path, header, target)
    weights, strata = (name and one_name(path, header, name) for name in (weights, strata))
    if target in (*only, *added):
        raise InputError(f"the target {target!r} cannot be a predictor too")
    asked = {*only, *added, *factors}
    set_aside = {target, *removed, *({weights, strata} - asked)}
    candidates = [name for name in dict.fromkeys([*(only or header), *added]) if name not in set_aside]
    if twice := next(
        (name for name, count in Counter(header).items() if count > 1 and name in candidates), None
    ):
        raise InputError(f"{path}: more than one column is named {twice!r}; rename one")

    table, left_out = _read_columns(path, header, candidates, asked, factors, [target, weights, strata])
    names = [name for name in candidates if name not in left_out]
    if not names:
        reasons = ", ".join(f"{name!r} ({reason})" for name, reason in left_out.items())
        raise InputError(f"{path} has no predictors" + (f"; --include can add {reasons}" if reasons else ""))
    complete = complete_rows(path, table, drop_missing)
    if not complete.any():
        raise InputError(f"{path} has no complete rows")
    table = table if complete.all() else table[complete].infer_objects()

    x = _predictors(path, table[names], factors)
    goes_letters = target not in factors and _holds_goes_classes(table[target])
    answers = table[target].str[0].str.upper() if goes_letters else table[target]
    if weights and table[weights].dtype.kind not in "biuf":
        raise InputError(f"{path}: the weights in column {weights!r} must be numbers")
    return Training(
        path=path,
        target=target,
        x=x,
        y=_response(path, answers, task, target in factors),
        weights=table[weights].to_numpy(np.float64) if weights else None,
        strata=_response(path, table[strata], "classification", True) if strata else None,
        rows=np.flatnonzero(complete),
        dropped=len(complete) - len(table),
        left_out=left_out,
        goes_letters=goes_letters,
    )


def _read_columns(
    path: Path,
    header: list[str],
    candidates: list[str],
    asked: set[str],
    factors: Sequence[str],
    others: list[str | None],
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The predictors among `candidates` and the `others`; and why the rest are left out."""
    by_name = roles.reasons_by_name(header)
    reasons = {name: by_name[name] for name in candidates if name in by_name and name not in asked}
    read = [name for name in candidates if name not in reasons]
    unasked = [name for name in read if name not in asked]
    # As text, a stray word in a column that nobody wants stops nothing.
    doubtful = list(filter(roles.may_name_identifiers, unasked))
    table = read_table(path, columns=[*filter(None, others), *read], text=[*factors, *doubtful])
    if table.empty:
        raise InputError(f"{path} has no rows below its header")
    reasons |= {name: roles.IDENTIFIER for name in doubtful if roles.holds_numbered_things(table[name])}
    dates = [
        name
        for name in read
        if name in asked
        and name not in factors
        and table[name].dtype.kind == "O"
        and looks_like_dates(table[name])
    ]
    if again := [name for name in doubtful if name not in reasons] + dates:
        table[again] = read_table(path, columns=again, dates=dates)
    for name in unasked:
        if name not in reasons:
            _refuse_units(path, column := table[name])
            if reason := roles.reason_by_values(column):
                reasons[name] = reason
    left_out = {name: reasons[name] for name in candidates if name in reasons}
    return table.drop(columns=list(left_out), errors="ignore"), left_out


def _refuse_units(path: Path, column: pd.Series) -> None:
    if column.dtype.kind == "O" and roles.share_matching(column, _WITH_UNIT) > 0.5:
        row = int(np.argmax(column.astype(str).str.fullmatch(_WITH_UNIT)))
        raise InputError(
            f"{place(path, row, str(column.name))}: {column.iloc[row]!r} is a number with a unit; "
            "remove the unit, or name the column in --factor or --exclude"
        )


def _predictors(path: Path, table: pd.DataFrame, factors: Sequence[str]) -> Predictors:
    renamed = {}
    table = table.copy(deep=False)
    for name, dtype in table.dtypes.items():
        if dtype.kind == "M":
            table[name], renamed[name] = as_days(table[name]), f"{name}{DAYS}"
        elif dtype.kind not in "biuf":
            table[name] = labels = _labels(path, table[name], name in factors)
            if len(labels.categories) > MAX_LEVELS and not labels.ordered:
                raise InputError(
                    f"{path}: column {name!r} has {len(labels.categories):,} levels, but a factor may have "
                    f"at most {MAX_LEVELS}; merge some, or name it in --exclude"
                )
    return as_predictors(table.rename(columns=renamed))


def _labels(path: Path, column: pd.Series, as_typed: bool) -> pd.Categorical:
    """Levels in a stored categorical's order, else in the order of their numbers, else sorted."""
    labels = pd.Categorical(column).remove_unused_categories()
    levels = labels.categories
    if levels.inferred_type != "string":
        return labels
    gists = levels.map(_gist)
    if not as_typed and gists.has_duplicates:
        first, second = levels[gists == gists[gists.duplicated()][0]][:2]
        spell = ascii if unicodedata.normalize("NFC", first) == unicodedata.normalize("NFC", second) else repr
        raise InputError(
            f"{path}: column {column.name!r} has both {spell(first)} and {spell(second)}; "
            "spell them alike, or name the column in --factor if they differ"
        )
    numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
    if isinstance(column.dtype, pd.CategoricalDtype) or numbers.hasnans:
        return labels
    return labels.reorder_categories(levels[np.argsort(numbers.to_numpy(), kind="stable")])


def _gist(label: str) -> str:
    """A label less what is more likely a slip than a difference: its case, its spaces, a full stop."""
    letters = unicodedata.normalize("NFKC", label).casefold()
    return "".join(filter(str.isprintable, letters)).replace(" ", "").rstrip(".")


def _holds_goes_classes(column: pd.Series) -> bool:
    """Whether the target is like FlareML's, where each flare has its magnitude."""
    if column.dtype.kind != "O" or not re.search("flare|goes", str(column.name), re.IGNORECASE):
        return False
    labels = pd.Series(column.unique()).astype(str)
    return bool(labels.str.fullmatch(_GOES_CLASS, case=False).all() and (labels.str.len() > 1).any())


def _response(path: Path, column: pd.Series, task: str | None, as_typed: bool) -> Response:
    what = f"{path}: column {column.name!r}"
    if column.dtype.kind in "Mm":
        raise InputError(f"{what} holds dates or times, but labels or numbers are needed")
    if column.dtype.kind in "iuf" and roles.is_whole(column.to_numpy()):
        if task is None:
            raise InputError(f"{what} holds whole numbers, so say --task classification or --task regression")
        if task == "classification":
            column = column.map(int)
    elif column.dtype.kind not in "bf":
        if not as_typed:
            _refuse_units(path, column)
        column = pd.Series(_labels(path, column, as_typed))
    response = encode_response(column, task, what)
    if response.classes is not None and len(response.classes) > max(MAX_LEVELS, len(response) / 2):
        raise InputError(
            f"{what} has {len(response.classes):,} labels in {len(response):,} rows: too many to learn"
        )
    return response
