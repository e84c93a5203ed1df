"""The sample table of Liu et al. 2017, section 2, and the daily table, for any span of days."""

import warnings
from dataclasses import asdict, replace
from datetime import date
from importlib.metadata import version
from typing import Any

import pandas as pd

from flarerf.errors import InputError
from flarerf.solar.built import Built, sha256_of
from flarerf.solar.catalogues.catalogue import Catalogue
from flarerf.solar.jsoc.client import Jsoc
from flarerf.solar.jsoc.records import (
    LORENTZ_SERIES,
    SHARP_SERIES,
    complete_days,
    first_patch_records,
    first_region_records,
)
from flarerf.solar.parameters import NAMES, SHARP_NAMES
from flarerf.solar.remote import utc_now
from flarerf.solar.samples import rules as rule
from flarerf.solar.samples.daily import DAY, DISC_COLUMNS, HISTORY_COLUMNS, LABELS, disc_flares, label_records
from flarerf.solar.samples.rules import Rules

FIRST_DAY, PAPER_LAST_DAY = date(2010, 5, 1), date(2016, 12, 31)
_RECORD_COLUMNS = ["HARPNUM", "T_REC", "NOAA_ARS", "shared_patch", "QUALITY", "LON_FWT"]

Steps = dict[str, pd.DataFrame]
"""The rows that are left after each step, by the step's name."""


def span(first: date, last: date) -> pd.DatetimeIndex:
    """The days from `first` to `last` on which HMI can have observed."""
    days = pd.date_range(max(first, FIRST_DAY), min(last, utc_now().date()))
    if days.empty:
        asked = f"{first} does not lie" if first == last else f"no day from {first} to {last} lies"
        raise InputError(f"{asked} between {FIRST_DAY}, when HMI began, and today")
    return days


def definitive_span(jsoc: Jsoc, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """`days` without those at the end, for which JSOC's definitive series still lacks patches."""
    complete = complete_days(jsoc, days)
    if len(complete) < len(days):
        cause = f"JSOC's definitive records are not yet complete from {days[len(complete)]:%F} on"
        if complete.empty:
            raise InputError(f"{cause}; they take about 50 days")
        warnings.warn(f"{cause}, so the table ends on {complete[-1]:%F}", stacklevel=1)
    return complete


def check_corrections(corrections: pd.DataFrame, catalogue: Catalogue, days: pd.DatetimeIndex) -> None:
    """Refuse a correction within `days` that fits no flare, as it must be mistyped."""
    due = corrections["start"][corrections["start"].dt.normalize().isin(days)].dt.floor("min")
    unused = due[~due.isin(rule.match_corrections(catalogue.flares, corrections)["start"])]
    if len(unused):
        raise InputError(f"the correction for {unused.iloc[0]:%F %R} fits no flare's start and listed region")


def select_flares(
    catalogue: Catalogue, days: pd.DatetimeIndex, rules: Rules, corrections: pd.DataFrame
) -> Steps:
    """Apply the four rules that need no magnetic data."""
    flares = catalogue.flares.assign(date=catalogue.flares["start"].dt.normalize())
    steps = {"Flares in the catalogues": flares}
    flares = rule.correct_regions(flares, corrections).dropna(subset="region")
    steps["Rule 5: with a region, after corrections"] = flares
    steps["Rule 1: of the region's highest class"] = flares = rule.highest_class(flares)
    steps["Rule 2: within the longitude limit"] = flares = rule.within_longitude(flares, rules)
    steps["Rule 4: the day's last flare"] = rule.last_of_day(flares)
    return {name: rows[rows["date"].isin(days)] for name, rows in steps.items()}


def measure_flares(flares: pd.DataFrame, jsoc: Jsoc, rules: Rules, *, lorentz: bool = True) -> Steps:
    """Apply the rule that needs JSOC to the flares that `select_flares` left."""
    if flares.empty:
        raise InputError("no flare in this span passes the rules")
    records = first_region_records(jsoc, flares, lorentz=lorentz)
    steps = {"In a SHARP patch that day": flares.merge(records[["region", "date"]])}
    sharp = rule.valid_parameters(flares, records.assign(good=records["good_sharp"]))
    steps["Rule 3: valid SHARP keywords and QUALITY"] = sharp
    samples = rule.valid_parameters(flares, records)
    if lorentz:
        steps["Rule 3: valid Lorentz keywords too"] = samples
    _require_rows(samples, sharp)
    if rules.check_patch_longitude:
        samples = rule.patch_within_longitude(samples, rules)
        steps["Rule 2: by the patch, if no position"] = samples
    if not rules.allow_late_record:
        steps["Measured before the flare began"] = rule.record_before_flare(samples)
    return steps


def _require_rows(rows: pd.DataFrame, with_sharp_alone: pd.DataFrame) -> None:
    if with_sharp_alone.empty:
        raise InputError("JSOC has no good SHARP record for this span")
    if rows.empty:
        raise InputError(f"{LORENTZ_SERIES} has no valid record for this span; --no-lorentz does without it")


def last_rows(steps: Steps) -> pd.DataFrame:
    return steps[next(reversed(steps))]


def build_samples(
    catalogue: Catalogue,
    days: pd.DatetimeIndex,
    jsoc: Jsoc | None,
    *,
    rules: Rules,
    corrections: pd.DataFrame,
    lorentz: bool = True,
) -> tuple[Built, Steps]:
    """One row per region and flare day. Without `jsoc`, stop before the parameter rule."""
    steps = select_flares(catalogue, days, rules, corrections)
    features = [] if jsoc is None else list(NAMES if lorentz else SHARP_NAMES)
    if jsoc:
        steps |= measure_flares(last_rows(steps), jsoc, rules, lorentz=lorentz)
    rows = last_rows(steps).rename(columns={"goes_class": "flare_class"})
    columns = ["flare_class", "label", "date", "start", "region", *features]
    columns += [*(_RECORD_COLUMNS if jsoc else []), "longitude", "corrected", "catalogue"]
    table = rows.assign(label=rows["flare_class"].str[0])[columns].reset_index(drop=True)
    table["class_scale"] = catalogue.scale
    about = {
        "table": "samples",
        "features": features,
        "labels": ["flare_class", "label"],
        "rules": asdict(rules),
    }
    return Built(table, about | _provenance(catalogue, days, jsoc, lorentz, corrections, steps)), steps


def build_daily(
    catalogue: Catalogue,
    days: pd.DatetimeIndex,
    jsoc: Jsoc,
    *,
    corrections: pd.DataFrame,
    lorentz: bool = True,
    window: pd.Timedelta = DAY,
) -> tuple[Built, Steps]:
    """One row per patch and day, quiet ones included, at the day's first good record."""
    records = first_patch_records(jsoc, days, lorentz=lorentz)
    sharp, good = records[records["good_sharp"]], records[records["good"]]
    steps = {"Patches and days": records, "Valid SHARP keywords and QUALITY": sharp}
    if lorentz:
        steps["Valid Lorentz keywords too"] = good
    _require_rows(good, sharp)
    flares = rule.correct_regions(catalogue.flares, corrections)
    rows = label_records(good, replace(catalogue, flares=flares), window)
    rows = rows.join(disc_flares(rows["T_REC"], catalogue, window))
    rows["region"] = rows["NOAA_AR"].astype("Int64").where(rows["NOAA_AR"] > 0)
    features = [*(NAMES if lorentz else SHARP_NAMES), *HISTORY_COLUMNS]
    hours = window // pd.Timedelta(hours=1)
    table = rows[[*LABELS, "date", "region", *features, *_RECORD_COLUMNS, *DISC_COLUMNS]].assign(
        catalogue=rows["date"].map(catalogue.sources.to_dict()),
        class_scale=catalogue.scale,
        window_hours=hours,
    )
    about = {"table": "daily", "features": features, "labels": list(LABELS), "window_hours": hours}
    return Built(table, about | _provenance(catalogue, days, jsoc, lorentz, corrections, steps)), steps


def _runs(days: pd.DatetimeIndex) -> list[list[str]]:
    """The first and last of each run of consecutive days."""
    series = days.to_series()
    runs = series.groupby((series.diff() != pd.Timedelta(days=1)).cumsum())
    return [[f"{run.iloc[0]:%F}", f"{run.iloc[-1]:%F}"] for _, run in runs]


def _provenance(
    catalogue: Catalogue,
    days: pd.DatetimeIndex,
    jsoc: Jsoc | None,
    lorentz: bool,
    corrections: pd.DataFrame,
    steps: Steps,
) -> dict[str, Any]:
    applied = rule.match_corrections(catalogue.flares, corrections)
    sources = catalogue.sources[catalogue.sources.index.isin(days)]
    return {
        "built": f"{utc_now():%FT%TZ}",
        "span": _runs(days)[0],
        "class_scale": catalogue.scale,
        "rows_after": {name: len(rows) for name, rows in steps.items()},
        "days_by_catalogue": sources.value_counts().to_dict(),
        "unknown_days": _runs(days[~days.isin(sources.index)]),
        "days_short_of_regions": _runs(days[days.isin(sources.index)].difference(catalogue.days)),
        "jsoc": jsoc
        and {
            "url": jsoc.url,
            "series": [SHARP_SERIES, LORENTZ_SERIES] if lorentz else [SHARP_SERIES],
            "fetched": [f"{edge(jsoc.fetch_times):%FT%TZ}" for edge in (min, max)],
        },
        "versions": {name: version(name) for name in ("flarerf", "pandas")},
        "corrections": [
            {"start": f"{start:%F %R}", "region": None if pd.isna(region) else int(region)}
            for start, region in zip(applied["start"], applied["region"], strict=True)
        ],
        "catalogues": [
            {
                "file": file.path.name,
                "kind": file.kind,
                "flares": len(file.flares),
                "sha256": sha256_of(file.path),
            }
            for file in catalogue.files
        ],
    }
