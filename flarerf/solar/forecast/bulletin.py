"""Forecasts as people and programs read them: rows of text, and JSON."""

from dataclasses import dataclass, field
from datetime import datetime

import pandas as pd

from flarerf._util.json import json_text
from flarerf.solar import remote
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.classes import QUIET
from flarerf.solar.forecast.card import EVENTS, event_heading
from flarerf.solar.forecast.model import ForecastModel
from flarerf.solar.forecast.probabilities import PROBABILITY_COLUMNS

FORMAT = "flarerf-forecast-1"
MINUTES = "%Y-%m-%d %H:%M"


@dataclass(frozen=True, eq=False)
class Bulletin:
    records: pd.DataFrame
    forecasts: pd.DataFrame  # a row for each of the records
    disc: pd.DataFrame | None  # a row for each day, if the records have times
    model: ForecastModel
    source: str
    notes: list[str]
    catalogue: Catalogue | None = None
    noaa: pd.DataFrame | None = None  # NOAA's own regions and probabilities
    issued: datetime = field(default_factory=lambda: remote.utc_now())

    def age(self) -> str:
        if self.forecasts.empty:
            return "No patch has a record."
        if "T_REC" not in self.forecasts or self.forecasts["T_REC"].isna().all():
            return "The records have no times, so their age is unknown."
        newest, hours = self.forecasts["T_REC"].max(), self.forecasts["age_hours"].min()
        told, window = f"The newest record is from {newest:%F %R} TAI", self.model.card.window_hours
        if hours < 0:
            return f"{told}, which lies in the future."
        age = f"{hours:.1f} hours" if hours < 72 else f"{hours / 24:,.0f} days"
        return f"{told}, {age} ago" + (f", so its {window} hours are over." if hours >= window else ".")

    def cautions(self) -> list[str]:
        """Whether the model has seen these days, and whether the records' quality is known."""
        table, told = self.disc if self.forecasts.empty and self.disc is not None else self.forecasts, []

        def share(chosen: pd.Series) -> str:
            return "every forecast here" if chosen.all() else f"{chosen.sum():,} of these forecasts"

        if (trained := table.get("in_training_period", pd.Series(False))).any():
            period = self.model.card.training
            told.append(
                f"The model was trained on {period.first} to {period.last}, which holds the day of "
                f"{share(trained)}. Such a forecast says nothing of its skill."
            )
        if (unknown := self.forecasts["quality"] == "unknown").any():
            told.append(f"The record is of unknown quality for {share(unknown)}, as it has no QUALITY.")
        return told

    def ranked(self) -> pd.DataFrame:
        """The forecasts of the newest day first, and within a day those of the likeliest flares."""
        table = self.forecasts
        if "T_REC" in table:
            table = table.assign(day=table["T_REC"].dt.normalize())
        return table.sort_values([*table.filter(["day"]), *PROBABILITY_COLUMNS[1::-1]], ascending=False)

    def rows(self, most: int | None = None) -> list[list[str]]:
        """The `ranked` forecasts under a row of headings."""
        table = self.ranked()[:most]
        named = {"NOAA_ARS": "Region", "HARPNUM": "Patch"}
        columns = {heading: table[name] for name, heading in named.items() if name in table}
        columns = columns or {"Row": table.index.to_series() + 1}
        if "T_REC" in table:
            columns["Record (TAI)"] = table["T_REC"].dt.strftime(MINUTES)
        if "longitude" in table:
            places = table.reindex(columns=["latitude", "longitude"]).itertuples(index=False)
            columns["Position"] = pd.Series([position(*place) for place in places], table.index)
        bases = _marked(table["based_on"], table["quality"] == "unknown", "quality unknown")
        reasons = "not forecast: " + table["not_forecast"].astype(str)
        return self._text(columns, table.assign(based_on=bases.where(table["not_forecast"].isna(), reasons)))

    def disc_rows(self, most: int | None = None) -> list[list[str]]:
        """The whole-disc forecasts, newest first, under a row of headings."""
        if self.disc is None:
            return [[]]
        table = self.disc[::-1][:most]
        windows = (
            table["window_start"].dt.strftime(MINUTES) + " to " + table["window_end"].dt.strftime(MINUTES)
        )
        return self._text({"Whole disc (UTC)": windows, "Patches": table["patches"]}, table)

    def _text(self, columns: dict[str, pd.Series], table: pd.DataFrame) -> list[list[str]]:
        for event, name in zip(EVENTS, PROBABILITY_COLUMNS, strict=True):
            columns[event_heading(event, self.model.card.scale)] = table[name].map(percent)
        if "likely_class" in table:
            columns["Likely"] = table["likely_class"]
        if "observed_class" in table and table["observed_class"].notna().any():
            columns["Observed"] = table["observed_class"].replace(QUIET, "no flare")
        trained = table.get("in_training_period", pd.Series(False))
        columns["Based on"] = _marked(table["based_on"], trained, "in the training period")
        text = pd.DataFrame(columns, dtype=object).where(lambda cells: cells.notna(), "").astype(str)
        return [list(columns), *text.replace("", "-").to_numpy().tolist()]

    def json(self) -> str:
        card = self.model.card
        return json_text(
            {
                "format": FORMAT,
                "issued": f"{self.issued:%FT%TZ}",
                "source": self.source,
                "class_scale": card.scale,
                "window_hours": card.window_hours,
                "notes": self.notes,
                "whole_disc": [] if self.disc is None else self.disc,
                "forecasts": self.forecasts,
                "noaa_regions": [] if self.noaa is None else self.noaa,
                "model": card.without_rare_scores(),
            }
        )


def _marked(bases: pd.Series, chosen: pd.Series, mark: str) -> pd.Series:
    """Add a mark to the chosen rows. What holds for all rows is said once, among the `cautions`."""
    bases = bases.astype(object)
    return bases.mask(chosen, bases.astype(str) + f"; {mark}") if 0 < chosen.sum() < len(chosen) else bases


def percent(probability: float) -> str:
    if pd.isna(probability):
        return "-"
    if 0.001 <= probability <= 0.99:
        return f"{probability:.{int(probability < 0.0995)}%}"
    return "<0.1%" if probability < 0.001 else ">99%"


def position(latitude: float, longitude: float) -> str:
    """Such as N15W10, with whichever of the two is known."""
    parts = [(latitude, "SN"), (longitude, "EW")]
    return "".join(
        f"{letters[bool(value >= 0)]}{abs(value):02.0f}" for value, letters in parts if pd.notna(value)
    )
