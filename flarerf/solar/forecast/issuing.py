"""One run of `flarerf forecast`: gather the records, the flares and NOAA's regions, and forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf._util.text import counted, some
from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.catalogues.catalogue import Catalogue, merge_catalogues
from flarerf.solar.catalogues.current import Swpc
from flarerf.solar.catalogues.sources import load_catalogue
from flarerf.solar.forecast.bulletin import Bulletin
from flarerf.solar.forecast.features import refusals
from flarerf.solar.forecast.history import dated, days_needed, with_flares, with_scale
from flarerf.solar.forecast.live import newest_records, records_of_day
from flarerf.solar.forecast.model import ForecastModel
from flarerf.solar.forecast.probabilities import forecast, forecast_disc
from flarerf.solar.forecast.tables import read_records
from flarerf.solar.jsoc.client import CADENCE, Jsoc
from flarerf.solar.samples.daily import DAY, window_of

# A region that NOAA listed this far west, in degrees, may have gone round the limb since.
_LEAVING_LONGITUDE = 70
_USUAL_DELAY = pd.Timedelta(hours=1)  # of the near-real-time records


@dataclass(frozen=True, kw_only=True)
class Sources:
    """Without a `table` the records are JSOC's. Without `catalogues` the flares are those of `swpc`."""

    table: Path | None
    jsoc: Jsoc
    swpc: Swpc | None
    catalogues: Sequence[Path] = ()
    notes: list[str] = field(default_factory=list)
    """What failed or is missing, for the bulletin."""


def issue_forecast(model: ForecastModel, sources: Sources, day: pd.Timestamp | None = None) -> Bulletin:
    """Forecast that day's records; or else all those of the table, or JSOC's newest."""
    notes, card, is_live = sources.notes, model.card, not sources.table and day is None
    if sources.table:
        records, source = _from_table(sources.table, day), sources.table.name
    else:
        records, source = newest_records(sources.jsoc) if day is None else records_of_day(sources.jsoc, day)

    # This is the time of a forecast that has no record to take one from.
    time = pd.Timestamp(remote.utc_now()).floor(CADENCE) - _USUAL_DELAY if day is None else day + CADENCE
    newest: Any = records["T_REC"].max() if "T_REC" in records else pd.NaT
    noaa = sources.swpc.regions(time if is_live or pd.isna(newest) else newest) if sources.swpc else None
    on_disc = None if noaa is None else noaa.loc[noaa["longitude"] < _LEAVING_LONGITUDE, "region"].tolist()
    if is_live and on_disc == [] and newest < time - DAY:
        records = records[:0]  # Those patches have left the disc, and no others have come.
    elif is_live and noaa is not None and newest < time - DAY:
        noaa = None  # Its list is for another day than the records are.
    _require_forecast(records, source, on_disc, notes)

    catalogue = None
    if sources.catalogues or sources.swpc:
        numbered = dated(records)
        catalogue = _flares(model, sources, pd.Series([time]) if numbered.empty else numbered["T_REC"])
    if catalogue:
        records = with_flares(records, catalogue, window_hours=card.window_hours)
        _note_unknown_history(records, catalogue, notes)
    elif sources.swpc and "past_count_7d" not in records:
        offline = ", as FLARERF_OFFLINE forbids downloads" if remote.is_offline() else ""
        notes.append(f"earlier flares are not used: no list of them could be had{offline}")

    records = with_scale(records, card.class_scale).reset_index(drop=True)
    disc = None
    if "T_REC" in records:
        start = records["T_REC"].max() if is_live and len(records) else None
        disc = forecast_disc(records, model, catalogue, start=start, empty=[time] if records.empty else [])
    return Bulletin(records, forecast(records, model), disc, model, source, notes, catalogue, noaa)


def _from_table(path: Path, day: pd.Timestamp | None) -> pd.DataFrame:
    records = read_records(path)
    if day is None:
        return records
    if "T_REC" not in records:
        raise InputError(f"--date needs a column of times, such as T_REC, and {path} has none")
    days = records["T_REC"].dt.normalize()
    if not days.min() <= day <= days.max():
        raise InputError(f"{path} has no record of {day:%F}, which lies outside its span")
    return records[days == day]


def _require_forecast(
    records: pd.DataFrame, source: str, on_disc: list[int] | None, notes: list[str]
) -> None:
    """A disc without regions can be forecast. One whose regions have no usable record cannot."""
    reasons = refusals(records)
    if len(records) and (reasons != "").all():
        listed = some(list(dict.fromkeys(reasons)), 3)
        raise InputError(f"no record in {source} can be forecast ({len(records):,} in all): {listed}")
    if records.empty and on_disc:
        raise InputError(
            f"{source} has no record for that time, although NOAA lists regions {some(on_disc, 5)}"
        )
    if records.empty:
        cause = (
            "NOAA lists no active region either"
            if on_disc == []
            else "either the Sun has no active region, or the records are missing"
        )
        notes.append(f"{source} has no patch for that time: {cause}")


def _flares(model: ForecastModel, sources: Sources, times: pd.Series) -> Catalogue | None:
    scale, window = model.card.class_scale, window_of(model.card.window_hours)
    days = days_needed(times, window)
    if sources.catalogues or not sources.swpc:
        return load_catalogue(days, paths=sources.catalogues, scale=scale, need_regions=True)
    # Today's flares are needed up to the records. A past day's are needed to the end of its window.
    is_over = times.max() + window < remote.utc_now()
    files = sources.swpc.flare_files(days, times.max() + window if is_over else times.max())
    return merge_catalogues(files, scale=scale, need_regions=True) if files else None


def _note_unknown_history(records: pd.DataFrame, catalogue: Catalogue, notes: list[str]) -> None:
    """Count the numbered records whose past week is not covered, and give the cause for the newest."""
    lacking = dated(records).loc[
        lambda rows: (rows["NOAA_ARS"] != "") & rows["past_count_7d"].isna(), "T_REC"
    ]
    if lacking.empty:
        return
    days = days_needed(lacking.nlargest(1), pd.Timedelta(0)).difference(catalogue.days)
    listed_until = max((file.listed_until for file in catalogue.files if file.listed_until), default=None)
    if listed_until and listed_until >= lacking.max():
        days = days.difference([listed_until.normalize()])
    if listed_until and days.tolist() == [listed_until.normalize()]:
        cause = f"end at {listed_until:%F %R} UTC"
    elif days.isin(catalogue.sources.index).all():
        cause = "leave out too many regions or small flares"
    else:
        cause = f"do not cover {some(list(days.date), 3)}"
    notes.append(
        f"earlier flares are not used for {counted(len(lacking), 'record')}: the flare lists {cause}"
    )
