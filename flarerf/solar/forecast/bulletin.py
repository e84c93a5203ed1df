"""Forecasts as people and programs read them: rows of text, JSON and a page."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from importlib.metadata import version

import pandas as pd

from flarerf.solar import remote
from flarerf.solar.forecast.card import EVENTS, LIMITS, SCALES, Card
from flarerf.solar.forecast.chances import CHANCE_COLUMNS

_MOST_ROWS_ON_PAGE = 2000


@dataclass(frozen=True, eq=False)
class Bulletin:
    forecasts: pd.DataFrame
    source: str
    card: Card
    issued: datetime = field(default_factory=lambda: remote.utc_now())

    def age(self) -> str:
        if "T_REC" not in self.forecasts or self.forecasts["T_REC"].isna().all():
            return "The records have no times, so their age is unknown."
        newest, hours = self.forecasts["T_REC"].max(), self.forecasts["age_hours"].min()
        told = f"The newest record is from {newest:%F %R} TAI"
        if hours < 0:
            return f"{told}, which lies in the future."
        age = f"{hours:.1f} hours" if hours < 72 else f"{hours / 24:,.0f} days"
        return f"{told}, {age} ago" + (", so its 24 hours are over." if hours >= 24 else ".")

    def rows(self, most: int | None = None) -> list[list[str]]:
        """Under a row of headings: the newest day first, and then the likeliest flares."""
        table = self.forecasts.assign(row=range(1, len(self.forecasts) + 1))
        if "T_REC" in table:
            table["day"] = table["T_REC"].dt.normalize()
        table = table.sort_values([*table.filter(["day"]), *CHANCE_COLUMNS[1::-1]], ascending=False)[:most]
        named = {"NOAA_ARS": "Region", "HARPNUM": "Patch"}
        columns = {heading: table[name] for name, heading in named.items() if name in table}
        columns = columns or {"Row": table["row"]}
        if "T_REC" in table:
            columns["Record (TAI)"] = table["T_REC"].dt.strftime("%Y-%m-%d %H:%M")
        for event, name in zip(EVENTS, CHANCE_COLUMNS, strict=True):
            columns[f"At least {event}"] = table[name].map(_percent, na_action="ignore")
        columns["Likely"] = table["likely_class"]
        columns["Based on"] = table["based_on"].where(
            table["not_forecast"].isna(), "not forecast: " + table["not_forecast"].astype(str)
        )
        text = pd.DataFrame(columns, dtype=object).where(lambda cells: cells.notna(), "").astype(str)
        return [list(columns), *text.replace("", "-").to_numpy().tolist()]

    def json(self) -> str:
        card = json.loads(json.dumps(asdict(self.card)), parse_constant=lambda name: None)
        rows = self.forecasts.to_json(orient="records", date_format="iso", date_unit="s", double_precision=15)
        about = {"issued": f"{self.issued:%FT%TZ}", "source": self.source, "class_scale": self.card.scale}
        return json.dumps({**about, "forecasts": json.loads(rows), "model": card}, indent=2) + "\n"

    def page(self) -> str:
        from flarerf.reporting.pages import render_page

        return render_page(
            "flarerf.solar.forecast",
            "forecast.html",
            {},
            bulletin=self,
            card=self.card,
            rows=self.rows(_MOST_ROWS_ON_PAGE),
            version=version("flarerf"),
            LIMITS=LIMITS,
            SCALES=SCALES,
        )


def _percent(chance: float) -> str:
    return "<0.1%" if chance < 0.001 else ">99%" if chance > 0.99 else f"{chance:.{int(chance < 0.0995)}%}"
