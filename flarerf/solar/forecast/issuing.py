"""One run of `flarerf forecast`: gather the records, the flares and NOAA's regions, and forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf._util.text import counted, some
from flarerf.errors import InputError
from flarerf.solar import remote
from flarerf.solar.catalogues.catalogue import Catalogue, merge_catalogues, uncovered_days
from flarerf.solar.catalogues.current import Swpc, regions_on_disc
from flarerf.solar.catalogues.sources import load_catalogue
from flarerf.solar.forecast.bulletin import Bulletin
from flarerf.solar.forecast.features import refusals
from flarerf.solar.forecast.history import dated, days_needed, with_flares, with_scale
from flarerf.solar.forecast.live import newest_records, records_of_day, refuse_outage
from flarerf.solar.forecast.model import ForecastModel
from flarerf.solar.forecast.probabilities import forecast, forecast_disc
from flarerf.solar.forecast.tables import read_records
from flarerf.solar.jsoc.client import CADENCE, Jsoc
from flarerf.solar.samples.daily import DAY, window_of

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
    on_disc = None if noaa is None else regions_on_disc(noaa)
    if is_live and on_disc == [] and newest < time - DAY:
        records = records[:0]  # Those patches have left the disc, and no others have come.
    elif is_live and noaa is not None and newest < time - DAY:
        noaa = None  # Its list is for another day than the records are.
    reasons = refusals(records)
    if len(records) and (reasons != "").all():
        listed = some(list(dict.fromkeys(reasons)), 3)
        raise InputError(f"no record in {source} can be forecast ({len(records):,} in all): {listed}")

    catalogue = None
    if sources.catalogues or sources.swpc:
        numbered = dated(records)
        catalogue = _flares(model, sources, pd.Series([time]) if numbered.empty else numbered["T_REC"])
    if records.empty:
        notes.append(_explain_empty_disc(source, time, on_disc, catalogue))
    if catalogue:
        records = with_flares(records, catalogue, window_hours=card.window_hours)
        _note_unknown_history(records, catalogue, notes)
    elif sources.swpc and "past_count_7d" not in records:
        offline = ", as FLARERF_OFFLINE forbids downloads" if remote.is_offline() else ""
        notes.append(f"earlier flares are not used: no list of them could be had{offline}")

    records = with_scale(records, card.class_scale).reset_index(drop=True)
    disc = None
    if "T_REC" in records:
        start = records["T_REC"][reasons == ""].max() if is_live and len(records) else None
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
    if not (days == day).any():
        refuse_outage(records, day, str(path))
    return records[days == day]


def _explain_empty_disc(
    source: str, time: pd.Timestamp, listed: list[int] | None, catalogue: Catalogue | None
) -> str:
    """A disc without regions can be forecast. One whose regions merely lack records is refused."""
    absent = f"{source} has no record for that time"
    if listed:
        raise InputError(f"{absent}, although NOAA lists regions {some(listed, 5)}")
    if listed is not None:
        return f"{absent}, and NOAA lists no active region"
    if catalogue:
        flares = catalogue.flares
        recent = flares[flares["start"].between(time - DAY, time) & (flares["goes_class"] >= "C")]
        if flaring := recent["region"].dropna().unique().tolist():
            raise InputError(f"{absent}, although regions {some(flaring, 5)} flared in the 24 hours before")
    return f"{absent}: either the Sun has no active region, or the records are missing"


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
    newest = lacking.max()
    days = uncovered_days(catalogue.files, days_needed(lacking.nlargest(1), pd.Timedelta(0)), newest)
    ends = [
        end for file in catalogue.files if (end := file.listed_until) and days.date.tolist() == [end.date()]
    ]
    if ends:
        cause = f"end at {max(ends):%F %R} UTC"
    elif days.empty:
        cause = "leave out too many regions or small flares"
    else:
        cause = f"do not cover {some(list(days.date), 3)}"
    notes.append(
        f"earlier flares are not used for {counted(len(lacking), 'record')}: the flare lists {cause}"
    )
