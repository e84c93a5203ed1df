"""The page for a forecaster: the newest day in detail, then all the forecasts and the model's card."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import pandas as pd

from flarerf.reporting.pages import render_page
from flarerf.solar.classes import QUIET
from flarerf.solar.forecast import card as cards
from flarerf.solar.forecast.bulletin import Bulletin, percent, position
from flarerf.solar.forecast.disc import is_first_of_day
from flarerf.solar.forecast.disc_map import Marker, place_labels
from flarerf.solar.forecast.drivers import Driver, drivers_of
from flarerf.solar.forecast.probabilities import PROBABILITY_COLUMNS
from flarerf.solar.jsoc.records import NRT_SERIES
from flarerf.solar.samples.daily import HISTORY, counted_flares, window_of

_MOST_ROWS, _MOST_PATCHES, _FLARES_SHOWN = 2000, 40, 4


@dataclass(frozen=True)
class Patch:
    """What a panel shows of a patch, or of a region that NOAA lists and no patch does."""

    regions: list[int]
    name: str
    latitude: float
    longitude: float
    noaa: list[Any]
    forecast: dict[str, Any] = field(default_factory=dict)
    past: str | None = None
    since: str | None = None
    drivers: Sequence[Driver] = ()

    @property
    def position(self) -> str:
        return position(self.latitude, self.longitude)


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
    noaa = [] if bulletin.noaa is None else bulletin.noaa.to_dict("records")
    patches = [_patch(bulletin, row, noaa) for row in shown.index[:_MOST_PATCHES]]
    recorded = {region for patch in patches for region in patch.regions}
    patches += [
        Patch([row["region"]], str(row["region"]), row["latitude"], row["longitude"], [row])
        for row in noaa
        if row["region"] not in recorded
    ]
    markers = [
        Marker(
            at,
            patch.regions,
            patch.latitude,
            patch.longitude,
            *map(patch.forecast.get, PROBABILITY_COLUMNS[:2]),
        )
        for at, patch in enumerate(patches)
        if math.isfinite(patch.longitude)
    ]
    return render(
        "forecast.html",
        bulletin=bulletin,
        card=bulletin.model.card.without_rare_scores(),
        disc=None if bulletin.disc is None or bulletin.disc.empty else bulletin.disc.iloc[-1],
        patches=patches,
        markers=markers,
        labels=place_labels(markers),
        rows=bulletin.rows(_MOST_ROWS),
        disc_rows=bulletin.disc_rows(_MOST_ROWS),
        columns=dict(zip(cards.EVENTS, PROBABILITY_COLUMNS, strict=True)),
        QUIET=QUIET,
    )


def _patch(bulletin: Bulletin, row: int, all_noaa: list[Any]) -> Patch:
    record = bulletin.records.loc[[row]]
    forecast: Any = bulletin.forecasts.loc[row].dropna().to_dict()
    regions = [int(number) for number in forecast.get("NOAA_ARS", "").split(",") if number]
    noaa = [listed for listed in all_noaa if listed["region"] in regions]
    place = {"latitude": math.nan, "longitude": math.nan} | (noaa[0] if noaa else {}) | forecast
    unnumbered = f"Patch {forecast['HARPNUM']}" if "HARPNUM" in forecast else f"Row {row + 1}"
    drivers = [] if "not_forecast" in forecast else drivers_of(record, bulletin.model)
    name = " + ".join(map(str, regions)) or unnumbered
    past, since = _flares(bulletin, record.iloc[0], regions)
    return Patch(regions, name, place["latitude"], place["longitude"], noaa, forecast, past, since, drivers)


def _flares(bulletin: Bulletin, record: pd.Series, regions: list[int]) -> tuple[str | None, str | None]:
    """In words, the patch's flares of the past week and of its window. None where they are unknown."""
    count, largest = record.get("past_count_7d"), record.get("past_class_7d")
    if not (bulletin.catalogue and regions and pd.notna(record["T_REC"])):
        summary = f"{count:.0f}, up to {largest}" if pd.notna(count) and count else "none"
        return None if pd.isna(count) or pd.isna(largest) else summary, None
    flares, time = counted_flares(bulletin.catalogue), record["T_REC"]
    flares = flares[flares["region"].isin(regions)]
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
