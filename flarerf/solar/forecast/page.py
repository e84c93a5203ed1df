"""The page for a forecaster: the newest day in detail, then all the forecasts and the model's card."""

import math
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import pandas as pd

from flarerf.reporting.pages import render_page
from flarerf.solar.catalogues.catalogue import peak_time
from flarerf.solar.classes import QUIET
from flarerf.solar.forecast import card as cards
from flarerf.solar.forecast.bulletin import Bulletin, percent, position
from flarerf.solar.forecast.disc import is_first_of_day
from flarerf.solar.forecast.drivers import drivers_of
from flarerf.solar.forecast.features import KEYWORDS
from flarerf.solar.forecast.probabilities import PROBABILITY_COLUMNS
from flarerf.solar.jsoc.records import NRT_SERIES
from flarerf.solar.parameters import PARAMETERS
from flarerf.solar.samples.daily import HISTORY, window_of

_MOST_ROWS, _MOST_PATCHES, _MOST_PANELS, _FLARES_SHOWN = 2000, 60, 20, 4
_NOTABLE = 0.1  # A patch without a NOAA region gets a panel from this probability of a C flare.
_MEANINGS = {parameter.name: parameter.meaning for parameter in PARAMETERS}


@dataclass(frozen=True)
class Patch:
    """What the map and a patch's panel show."""

    row: int
    name: str
    forecast: dict[str, Any]
    position: str
    point: tuple[float, float] | None
    has_latitude: bool
    past: str | None
    since: str | None
    drivers: list[dict[str, Any]]
    noaa: list[dict[str, Any]]


def render(name: str, **values: Any) -> str:
    """Fill one of this package's templates."""
    return render_page(
        __package__, name, {"percent": percent}, cards=cards, version=version("flarerf"), **values
    )


def forecast_page(bulletin: Bulletin) -> str:
    shown = bulletin.ranked()
    if "day" in shown and shown["day"].notna().any():
        if bulletin.source != NRT_SERIES:  # Those are one view of the disc, even across midnight.
            shown = shown[shown["day"] == shown["day"].max()]
        shown = shown[is_first_of_day(shown)]
    patches = [_patch(bulletin, row) for row in shown.index[:_MOST_PATCHES]]
    panels = [
        patch
        for patch in patches
        if patch.forecast.get("NOAA_ARS") != "" or patch.forecast["chance_C"] >= _NOTABLE
    ]
    recorded = {region["region"] for patch in patches for region in patch.noaa}
    others = (
        []
        if bulletin.noaa is None
        else bulletin.noaa[~bulletin.noaa["region"].isin(recorded)].to_dict("records")
    )
    disc = bulletin.disc
    return render(
        "forecast.html",
        bulletin=bulletin,
        card=bulletin.model.card.without_rare_scores(),
        disc=None if disc is None or disc.empty else disc.iloc[-1],
        patches=patches,
        panels=panels[:_MOST_PANELS],
        unrecorded=[region | {"point": _point(region["latitude"], region["longitude"])} for region in others],
        rows=bulletin.rows(_MOST_ROWS),
        disc_rows=bulletin.disc_rows(_MOST_ROWS),
        columns=dict(zip(cards.EVENTS, PROBABILITY_COLUMNS, strict=True)),
        position=position,
        QUIET=QUIET,
    )


def _patch(bulletin: Bulletin, row: int) -> Patch:
    forecast: dict[str, Any] = {
        str(name): value for name, value in bulletin.forecasts.loc[row].dropna().items()
    }
    forecast = dict.fromkeys(PROBABILITY_COLUMNS, math.nan) | forecast
    regions = [int(number) for number in forecast.get("NOAA_ARS", "").split(",") if number]
    noaa = (
        []
        if bulletin.noaa is None
        else bulletin.noaa[bulletin.noaa["region"].isin(regions)].to_dict("records")
    )
    latitude, longitude = (
        forecast.get(name, noaa[0][name] if noaa else math.nan) for name in ("latitude", "longitude")
    )
    name = f"Patch {forecast['HARPNUM']}" if "HARPNUM" in forecast else f"Row {row + 1}"
    record = bulletin.records.loc[[row]]
    drivers = [
        {
            "name": name,
            "factor": factor,
            "meaning": _MEANINGS.get(name),
            "value": _against_typical(name, record),
        }
        for name, factor in ([] if "not_forecast" in forecast else drivers_of(record, bulletin.model))
    ]
    past, since = _flares(bulletin, record.iloc[0], regions)
    return Patch(
        row=row,
        name=" + ".join(map(str, regions)) or name,
        forecast=forecast,
        position=position(latitude, longitude),
        point=_point(latitude, longitude),
        has_latitude=pd.notna(latitude),
        past=past,
        since=since,
        drivers=drivers,
        noaa=[{str(key): value for key, value in region.items()} for region in noaa],
    )


def _point(latitude: float, longitude: float) -> tuple[float, float] | None:
    """A place on a disc of radius 100, with north up and west to the right. An unknown latitude is 0."""
    if not math.isfinite(longitude):
        return None
    north = math.radians(latitude if math.isfinite(latitude) else 0)
    west = math.radians(min(90, max(-90, longitude)))
    return round(100 * math.cos(north) * math.sin(west), 1), round(-100 * math.sin(north), 1)


def _against_typical(name: str, record: pd.DataFrame) -> str:
    if name not in KEYWORDS:
        return ""
    value, typical = record[name].iloc[0], KEYWORDS[name].typical
    return (
        f"{value:,.0f} (typical: {typical:,.0f})"
        if 100 <= value < 1e6
        else f"{value:.3g} (typical: {typical:g})"
    )


def _flares(bulletin: Bulletin, record: pd.Series, regions: list[int]) -> tuple[str | None, str | None]:
    """In words, the patch's flares of the past week and of its window. None where they are unknown."""
    count, largest = record.get("past_count_7d"), record.get("past_class_7d")
    if not (bulletin.catalogue and regions and pd.notna(record["T_REC"])):
        return None if pd.isna(count) or pd.isna(
            largest
        ) else f"{count:.0f}, up to {largest}" if count else "none", None
    flares, time = bulletin.catalogue.flares, record["T_REC"]
    flares = flares[flares["region"].isin(regions) & (flares["goes_class"] >= "B")].assign(peak=peak_time)
    past = flares[flares["peak"].between(time - HISTORY["7d"], time, inclusive="left")]
    since = flares[
        flares["start"].between(time, time + window_of(bulletin.model.card.window_hours), inclusive="left")
    ]
    return None if pd.isna(count) else _in_words(past) or "none", _in_words(since) or None


def _in_words(flares: pd.DataFrame) -> str:
    """Such as "1 M, 2 C. Largest: M1.2 (Feb 19 08:00), ...", or "" if there are none."""
    letters = flares["goes_class"].str[0].value_counts().sort_index(ascending=False)
    counts = ", ".join(f"{count} {letter}" for letter, count in letters.items())
    largest = flares.nlargest(_FLARES_SHOWN, "flux")
    named = ", ".join(
        f"{size} ({peak:%b %d %H:%M})" for size, peak in largest[["goes_class", "peak"]].to_numpy()
    )
    return f"{counts}. Largest: {named}" if len(flares) > _FLARES_SHOWN else named
