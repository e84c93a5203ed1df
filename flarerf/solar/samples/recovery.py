"""How a selection of flares differs from the paper's Table 5, by day, region and class letter."""

from typing import Any

import pandas as pd

from flarerf.solar.catalogues.formats import XRS_LATE_ROWS
from flarerf.solar.samples.build import Steps, last_rows


def _keys(flares: pd.DataFrame) -> list[tuple[Any, ...]]:
    region = flares["region"].astype("Int64").fillna(0)
    return list(zip(flares["start"].dt.normalize(), region, flares["goes_class"].str[0], strict=True))


def count_recovered(table5: pd.DataFrame, selection: Steps) -> int:
    return len(set(_keys(table5)) & set(_keys(last_rows(selection))))


def differences(table5: pd.DataFrame, selection: Steps, steps: Steps) -> pd.DataFrame:
    """The rows that `selection` misses or adds, with reasons. `steps` may go on to the parameter rule."""
    selected = last_rows(selection)
    left = {name: set(_keys(rows)) for name, rows in list(steps.items())[1:]}
    listed, placed, *_ = selection.values()

    def failed_step(key: tuple[Any, ...]) -> str | None:
        return next((name for name, keys in left.items() if key not in keys), None)

    def why_missed(flare: dict[Any, Any], key: tuple[Any, ...]) -> str:
        if key not in next(iter(left.values())):
            regions = listed.loc[listed["start"] == flare["start"], "region"]
            if regions.empty:
                return "not in the catalogue"
            return f"the catalogue gives region {regions.iloc[0]}".replace("region <NA>", "no region")
        own = placed[placed["region"] == flare["region"]]
        largest = own.loc[own["flux"].idxmax(), "goes_class"]
        if largest[0] != flare["goes_class"][0]:
            return f"the catalogue also gives this region {largest}"
        return f"dropped at '{failed_step(key)}'"

    def why_extra(flare: dict[Any, Any], key: tuple[Any, ...]) -> str:
        if step := failed_step(key):
            return f"dropped later, at '{step}'"
        if XRS_LATE_ROWS[0] <= f"{flare['start']:%F}" <= XRS_LATE_ROWS[1]:
            return "in the week that the plain 2015 catalogue lacks"
        if pd.isna(flare["longitude"]):
            return "no position in the catalogue, so its longitude could not be checked"
        if abs(flare["longitude"]) > 60:
            return "passes the longitude limit, but beyond 60 degrees"
        return "unexplained" if len(steps) > len(selection) else "left for the parameter rule to decide"

    rows = []
    for kind, flares, others, why in (
        ("miss", table5, selected, why_missed),
        ("extra", selected, table5, why_extra),
    ):
        shared = set(_keys(others))
        for flare, key in zip(flares.to_dict("records"), _keys(flares), strict=True):
            if key not in shared:
                rows.append((kind, flare["start"], flare["region"], flare["goes_class"], why(flare, key)))
    return pd.DataFrame(rows, columns=["kind", "start", "region", "goes_class", "reason"])
