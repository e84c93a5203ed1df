"""Records from a user's table."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from flarerf.errors import InputError
from flarerf.solar.catalogues.formats import full_region
from flarerf.solar.classes import TYPED_SIZE
from flarerf.solar.forecast.features import KEYWORDS
from flarerf.solar.parameters import parse_quality
from flarerf.solar.regions import listed_numbers
from flarerf.solar.samples.daily import HISTORY_COLUMNS, QUIET
from flarerf.tables import find_column, read_header, read_table
from flarerf.tables.cells import MISSING
from flarerf.tables.names import place

_SPELLINGS = {
    "NOAA_ARS": ("NOAA_ARS", "NOAA_AR", "region", "AR"),
    "HARPNUM": ("HARPNUM", "patch"),
    "T_REC": ("T_REC", "date", "time", "Flare Date"),
    "QUALITY": ("QUALITY",),
    **{name: (name,) for name in HISTORY_COLUMNS},
}
_LABELS = ("label", "max_class_day", "flare_class")
_CLASS = f"[NABCMX]{TYPED_SIZE}"


def read_records(path: str | os.PathLike[str], *, labelled: bool = False) -> pd.DataFrame:
    """The ten SHARP keywords, with whatever the table says of region, patch, time, quality and history.

    With `labelled`, the class of the next 24 hours' largest flare is needed too, and becomes `label`.
    """
    path = Path(path)
    header = read_header(path)
    spellings = _SPELLINGS | ({"label": _LABELS} if labelled else {})
    own = {name: found for name, names in spellings.items() if (found := find_column(header, *names))}
    if labelled and "label" not in own:
        raise InputError(f"{path} has no column of labels, named {' or '.join(map(repr, _LABELS))}")
    classes = [name for name in own if "class" in name or name == "label"]
    amounts = [name for name in own if name in HISTORY_COLUMNS and name not in classes]

    def spelled(names: Sequence[str]) -> list[str]:
        return [own[name] for name in names if name in own]

    records = read_table(
        path,
        columns=[*own.values(), *KEYWORDS],
        text=spelled(["NOAA_ARS", "QUALITY", *classes]),
        numbers=[*spelled(["HARPNUM", *amounts]), *KEYWORDS],
        dates=spelled(["T_REC"]),
    ).set_axis([*own, *KEYWORDS], axis="columns")
    if records.empty:
        raise InputError(f"{path} has no rows below its header")

    def require(name: str, valid: pd.Series, what: str) -> None:
        if len(wrong := np.flatnonzero(~valid & records[name].notna())):
            value = str(records[name].iloc[wrong[0]])[:40]
            raise InputError(f"{place(path, wrong[0], own[name])}: {value!r} is not {what}")

    def matching(name: str, pattern: str, what: str) -> pd.Series:
        cells = records[name] = records[name].astype(object).mask(records[name].isin(MISSING))
        valid = [cell for cell in cells.dropna().unique() if re.fullmatch(pattern, cell, re.I | re.ASCII)]
        require(name, cells.isin(valid), what)
        return cells

    for name in classes:
        cells = matching(name, _CLASS, f"a class such as M1.2, or {QUIET} for no flare")
        records[name] = cells.map(
            {cell: cell[0].upper().replace("A", QUIET) for cell in cells.dropna().unique()}
        )
    for name in amounts:
        require(name, records[name].between(0, 1e6), "a count or a flare index")
    if "QUALITY" in own:
        cells = matching("QUALITY", r"0x[0-9a-f]{1,8}|-?\d{1,10}(\.0)?", "a QUALITY such as 0x00000000")
        records["QUALITY"] = cells.map(
            {cell: parse_quality(cell.removesuffix(".0")) for cell in cells.dropna().unique()}
        )
    if "HARPNUM" in own:
        patches = records["HARPNUM"]
        require("HARPNUM", patches.between(0, 1e9) & (patches % 1 == 0), "a patch's number")
        records["HARPNUM"] = patches.astype("Int64")
    if "NOAA_ARS" in own:
        cells = matching(
            "NOAA_ARS", r"(NOAA|AR|[ _.-])*\d{1,5}(\.0|([,;/ ]+\d{4,5})*)", "a NOAA region's number"
        )
        records["NOAA_ARS"] = _as_noaa_ars(cells)
    return records


def _as_noaa_ars(cells: pd.Series) -> pd.Series:
    """Regions as JSOC lists them."""
    distinct = cells.dropna().unique()
    numbers = full_region(listed_numbers(pd.Series(distinct, distinct, dtype=object))).dropna()
    return cells.map(numbers.astype(int).astype(str).groupby(level=0).agg(",".join)).astype(object).fillna("")
