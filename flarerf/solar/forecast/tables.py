"""Records from a user's table."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarerf.errors import InputError
from flarerf.solar.built import read_provenance
from flarerf.solar.classes import QUIET, TYPED_SIZE
from flarerf.solar.columns import counts_regions, solar_column
from flarerf.solar.forecast.card import SCALES
from flarerf.solar.forecast.features import KEYWORDS, patches_of
from flarerf.solar.parameters import parse_quality
from flarerf.solar.regions import THOUSANDS, full_region, listed_numbers, signed_longitude
from flarerf.solar.samples.daily import DAY, DISC_COLUMNS, HISTORY_COLUMNS
from flarerf.tables import find_column, read_header, read_table, require_column
from flarerf.tables.cells import MISSING

_ROLES = {
    "NOAA_ARS": "region",
    "HARPNUM": "patch",
    "T_REC": "time",
    "LON_FWT": "longitude",
    "LAT_FWT": "latitude",
}
_OPTIONAL = ("QUALITY", "class_scale", "window_hours", *HISTORY_COLUMNS, *DISC_COLUMNS)
_LABELS = ("label", "max_class_day", "flare_class")
_REGIONS = rf"(NOAA|AR|[ _.-])*\d{{1,5}}([.,]0|([,;/ ]+\d{{4,5}})*)|{THOUSANDS}"
_QUALITY = r"0x[0-9a-f]{1,8}|-?\d{1,10}(\.0)?"
_FARTHEST_VISIBLE = 120  # degrees of longitude
_LEAST_DRIFT = 7  # degrees a day; the Sun turns about 13° to the west


def read_records(path: str | os.PathLike[str], *, labelled: bool | str = False) -> pd.DataFrame:
    """The ten SHARP keywords, with whatever the table says of region, patch, time, place, quality and flares.

    With `labelled`, the class of the largest flare after each record is needed too, and becomes `label`.
    If its column is not named "label", "max_class_day" or "flare_class", give the name as `labelled`.
    """
    path = Path(path)
    own = _find_columns(path, labelled)
    classes = [name for name in own if name == "label" or ("class" in name and name != "class_scale")]
    amounts = [name for name in own if name.startswith("past_") and name not in classes]

    def spelled(names: Iterable[str]) -> list[str]:
        return [own[name] for name in names if name in own]

    table = read_table(
        path,
        columns=dict.fromkeys([*own.values(), *KEYWORDS]),
        text=spelled(["NOAA_ARS", "QUALITY", "class_scale", *classes]),
        numbers=[*spelled(["HARPNUM", "LON_FWT", "LAT_FWT", "window_hours", *amounts]), *KEYWORDS],
        dates=spelled(["T_REC"]),
    )
    if table.empty:
        raise InputError(f"{path} has no rows below its header")
    records = table[[*own.values(), *KEYWORDS]].set_axis([*own, *KEYWORDS], axis="columns")

    def require(name: str, valid: pd.Series, what: str) -> None:
        if len(wrong := np.flatnonzero(~valid & records[name].notna())):
            value = str(records[name].iloc[wrong[0]])[:40]
            raise InputError(
                f"{path}: data row {wrong[0] + 1}, column {own[name]!r}: {value!r} is not {what}"
            )

    def parse(name: str, pattern: str, what: str, convert: Callable[[str], Any]) -> None:
        if name in own:
            cells = records[name] = records[name].astype(object).mask(records[name].isin(MISSING))
            valid = [cell for cell in cells.dropna().unique() if re.fullmatch(pattern, cell, re.I | re.ASCII)]
            require(name, cells.isin(valid), what)
            records[name] = cells.map({cell: convert(cell) for cell in valid})

    for name in classes:
        parse(name, f"[NABCMX]{TYPED_SIZE}", f"a class such as M1.2, or {QUIET} for no flare", _as_class)
    parse("class_scale", "|".join(SCALES), " or ".join(map(repr, SCALES)), str.lower)
    parse("QUALITY", _QUALITY, "a QUALITY such as 0x00000000", parse_quality)
    parse("NOAA_ARS", _REGIONS, "a NOAA region's number", str)
    for name in amounts:
        require(name, records[name].between(0, 1e6), "a count or a flare index")
    if "HARPNUM" in own:
        patches = records["HARPNUM"]
        require("HARPNUM", patches.between(0, 1e9) & (patches % 1 == 0), "a patch's number")
        records["HARPNUM"] = patches.astype("Int64")
    if "NOAA_ARS" in own and counts_regions(records["NOAA_ARS"]):
        del records["NOAA_ARS"]
    elif "NOAA_ARS" in own:
        records["NOAA_ARS"] = _as_noaa_ars(records["NOAA_ARS"])
    if "LON_FWT" in own:
        longitudes = signed_longitude(records["LON_FWT"].astype(float))
        if (hidden := longitudes.abs() > _FARTHEST_VISIBLE).mean() > 0.1:  # as Carrington longitudes would be
            require("LON_FWT", ~hidden, "on the visible Sun, in degrees west of the central meridian")
        records["LON_FWT"] = longitudes
        if "T_REC" in own and _daily_drift(records) < -_LEAST_DRIFT:
            raise InputError(
                f"{path}: the patches' {own['LON_FWT']!r} falls from day to day, so it counts east as "
                "positive; change its sign, as west must be positive"
            )
    return _with_provenance(records, path, own)


def _find_columns(path: Path, labelled: bool | str) -> dict[str, str]:
    """The table's own name for each column that it has, apart from the keywords."""
    header = read_header(path)
    try:
        found = {name: solar_column(header, role) for name, role in _ROLES.items()}
        found |= {name: find_column(header, name) for name in _OPTIONAL}
        if find_column(header, "unassigned_class"):  # Only a daily table's class is that of a whole window.
            found["flare_class"] = find_column(header, "flare_class")
        if isinstance(labelled, str):
            found["label"] = require_column(header, labelled)
        elif labelled:
            found["label"] = find_column(header, *_LABELS)
            if not found["label"]:
                raise InputError(
                    "no column is named 'label'; name it with --label, or give flares with --catalogue"
                )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return {name: spelling for name, spelling in found.items() if spelling}


def _daily_drift(records: pd.DataFrame) -> float:
    """The median gain of a patch's longitude in a day, or NaN if none is followed for long."""
    placed = records[["T_REC", "LON_FWT"]].dropna().sort_values("T_REC")
    by_patch = placed.groupby(patches_of(records), sort=False)
    steps = by_patch.last() - by_patch.first()
    days = pd.to_timedelta(steps["T_REC"]) / DAY
    # Within hours, a patch's centre can move either way.
    return (steps["LON_FWT"] / days)[days >= 0.5].median()


def _with_provenance(records: pd.DataFrame, path: Path, own: dict[str, str]) -> pd.DataFrame:
    """Add `class_scale` and `window_hours`, where they are known and the table has no such column."""
    if "class_scale" not in own:
        if scale := (read_provenance(path) or {}).get("class_scale"):
            records["class_scale"] = scale
        elif "flare_class" in own:  # It was built on either scale, and has been changed since.
            records["class_scale"] = None
    if "label" in own and not find_column([own["label"]], *_LABELS):  # A user's own label has any window.
        return records.drop(columns=["window_hours", "disc_class"], errors="ignore")
    if "window_hours" not in own and {"label", "flare_class"} & set(own):
        records["window_hours"] = 24
    return records


def _as_class(cell: str) -> str:
    return QUIET if cell[0] in "NnAa" else cell.upper().replace(" ", "").replace(",", ".")


def _as_noaa_ars(cells: pd.Series) -> pd.Series:
    """Regions as JSOC lists them."""
    distinct = cells.dropna().unique()
    numbers = full_region(listed_numbers(pd.Series(distinct, distinct, dtype=object))).dropna()
    return cells.map(numbers.astype(int).astype(str).groupby(level=0).agg(",".join)).astype(object).fillna("")
