"""An archive of forecasts, and their scores against the flares that followed."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarerf._util.checks import one_of
from flarerf._util.files import write_text
from flarerf.errors import InputError
from flarerf.evaluation.groups import linked_groups
from flarerf.solar.catalogues.catalogue import Catalogue, merge_catalogues
from flarerf.solar.catalogues.current import Swpc
from flarerf.solar.catalogues.sources import read_catalogue_files
from flarerf.solar.classes import Scale
from flarerf.solar.forecast.bulletin import FORMAT, Bulletin
from flarerf.solar.forecast.card import MODEL, SCALES, WHOLE_DISC, Skill, skill_rows
from flarerf.solar.forecast.probabilities import PROBABILITY_COLUMNS
from flarerf.solar.forecast.skill import (
    DISC_ALARM_LEVEL,
    Curve,
    events_of,
    measure_skill,
    reliability_curves,
    rotations,
)
from flarerf.solar.regions import by_region, listed_numbers
from flarerf.solar.samples.daily import disc_flares, label_records, window_of

REGIONS = "Regions"


def add_to_archive(bulletin: Bulletin, folder: Path) -> Path:
    """Each run has a file of its own, so none can damage another's, even at the same moment."""
    text = bulletin.json()
    path = folder / f"{bulletin.issued:%Y%m%dT%H%M%SZ}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.json"
    write_text(path, text)
    return path


@dataclass(frozen=True)
class ArchivedModel:
    """What an archive says of the model behind a forecast. Each model is scored apart."""

    data: str
    seed: int
    trained: tuple[str, str]
    scale: Scale
    window_hours: int
    alarm_levels: tuple[float, ...]


@dataclass(frozen=True)
class Verified:
    """The scores of one model's forecasts, for regions or for the whole disc."""

    model: ArchivedModel
    subject: str
    scored: int
    span: tuple[str, str] | None
    hindcasts: int  # scored forecasts that were made after their window had ended
    left_out: dict[str, int]
    skills: list[Skill]
    reliability: dict[str, Curve]

    def summary(self) -> str:
        told = f"{self.scored:,} scored" + (f", from {' to '.join(self.span)}" if self.span else "")
        told += f", {self.hindcasts:,} of them made in hindsight" if self.hindcasts else ""
        left_out = "; ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
        return f"{told}. Left out: {left_out}." if left_out else f"{told}."

    def title(self) -> str:
        trained = " to ".join(self.model.trained)
        return f"{self.subject}, {self.model.window_hours} hours ahead, by the model of {trained}"

    def rows(self) -> list[list[str]]:
        return skill_rows(self.skills, self.model.scale)


def _read_archive(folder: Path) -> dict[tuple[ArchivedModel, str], pd.DataFrame]:
    """The forecasts of the JSON files in a folder, or of one such file, by model and subject."""
    paths = sorted(folder.rglob("[!.]*.json")) if folder.is_dir() else [folder]
    rows: dict[tuple[ArchivedModel, str], list[pd.DataFrame]] = {}
    for path in paths:
        try:
            stored = json.loads(path.read_bytes())
            if "verified" in stored:  # A report may have been written into the archive.
                continue
            one_of("format", stored.get("format", FORMAT), [FORMAT])
            model, issued = _archived_model(stored), pd.Timestamp(stored["issued"]).tz_localize(None)
            for subject, key, time in [
                (REGIONS, "forecasts", "T_REC"),
                (WHOLE_DISC, "whole_disc", "window_start"),
            ]:
                if stored.get(key):
                    rows.setdefault((model, subject), []).append(
                        _as_table(stored[key], time).assign(issued=issued)
                    )
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            raise InputError(f"{path} is not a forecast that this flarerf can read") from None
    if not rows:
        raise InputError(f"{folder} holds no forecast; flarerf forecast --archive adds them")
    return {key: pd.concat(tables, ignore_index=True) for key, tables in rows.items()}


def _archived_model(stored: dict[str, Any]) -> ArchivedModel:
    card = stored["model"]
    training, scale = card["training"], card["scale"]
    one_of("scale", scale, list(SCALES))
    rates = tuple(events / training["rows"] for events in training["events"])
    trained = training["first"], training["last"]
    return ArchivedModel(card["data"], card["seed"], trained, scale, card.get("window_hours", 24), rates)


def _as_table(rows: list[dict[str, Any]], time: str) -> pd.DataFrame:
    table = pd.DataFrame(rows).reindex(columns=[time, "NOAA_ARS", "HARPNUM", *PROBABILITY_COLUMNS])
    probabilities = table[PROBABILITY_COLUMNS].astype(float)
    regions = table["NOAA_ARS"].astype(object).fillna("")
    if ((probabilities < 0) | (probabilities > 1)).any(axis=None) or not regions.str.fullmatch(
        r"[\d,]*"
    ).all():
        raise ValueError
    times = pd.to_datetime(table[time], format="ISO8601").astype("datetime64[us]")
    return probabilities.assign(T_REC=times, NOAA_ARS=regions, HARPNUM=table["HARPNUM"].astype(float))


def verify_archive(folder: Path, flares: Sequence[Path] | Swpc) -> list[Verified]:
    """Score an archive against these catalogue files or folders, or against NOAA's lists."""
    archive = _read_archive(folder)
    windows = [
        (rows["T_REC"].dropna(), window_of(model.window_hours)) for (model, _), rows in archive.items()
    ]
    # Steps of a third of a window, which is a day at most, fall on each of its days.
    times = pd.concat([starts + window * part for starts, window in windows for part in (0, 1 / 3, 2 / 3, 1)])
    if times.empty:
        raise InputError(f"no forecast in {folder} has a time, so none can be verified")
    days = pd.DatetimeIndex(times).normalize().unique().sort_values()
    files = (
        flares.flare_files(days, times.max()) if isinstance(flares, Swpc) else read_catalogue_files(flares)
    )
    if not files:
        raise InputError("no list of flares could be had for the archive's days; give one with --catalogue")
    catalogue = merge_catalogues(files, need_regions=True)
    return [
        _verify(model, subject, rows, catalogue.on_scale(model.scale))
        for (model, subject), rows in archive.items()
    ]


def _repeats(rows: pd.DataFrame, subject: str) -> pd.Series:
    """Whether an earlier run or record forecast that day for one of the row's regions, or for the disc."""
    rows = rows.assign(order=rows.groupby(["issued", "T_REC"]).ngroup())
    parts = by_region(rows) if subject == REGIONS else rows.assign(region=0)
    is_later = parts["order"] > parts.groupby(["region", "day"])["order"].transform("min")
    return is_later.groupby(level=0).any() | rows.duplicated(["order", "NOAA_ARS", "HARPNUM"])


def _verify(model: ArchivedModel, subject: str, rows: pd.DataFrame, catalogue: Catalogue) -> Verified:
    left_out: dict[str, int] = {}

    def leave_out(reason: str, chosen: pd.Series) -> pd.DataFrame:
        if chosen.any():
            left_out[reason] = int(chosen.sum())
        return rows[~chosen].reset_index(drop=True)

    window = window_of(model.window_hours)
    # The bootstrap's draws follow the rows' order, which must not depend on that of the files.
    rows = rows.sort_values(["T_REC", "HARPNUM", "NOAA_ARS", "issued"])
    rows = leave_out(
        "without probabilities or a time", rows[["T_REC", *PROBABILITY_COLUMNS]].isna().any(axis="columns")
    )
    if subject == REGIONS:
        rows = leave_out("without a NOAA region", rows["NOAA_ARS"] == "")
    rows = rows.assign(day=rows["T_REC"].dt.normalize())
    rows = leave_out("that repeat a day's first forecast", _repeats(rows, subject))
    rows = leave_out("within the model's training period", rows["day"].between(*model.trained))
    if subject == REGIONS:
        rows["observed"] = label_records(rows[["T_REC", "NOAA_ARS"]], catalogue, window)["flare_class"]
    else:
        rows["observed"] = disc_flares(rows["T_REC"], catalogue, window)["disc_class"]
    rows = leave_out("whose window the flare lists do not cover", rows["observed"].isna())
    if rows.empty:
        return Verified(model, subject, 0, None, 0, left_out, [], {})

    events, probabilities = events_of(rows["observed"]), rows[PROBABILITY_COLUMNS].to_numpy()
    if subject == REGIONS:
        groups: Any = linked_groups(len(rows), [listed_numbers(rows["NOAA_ARS"])])
        levels: Any = np.array(model.alarm_levels)
    else:
        groups, levels = rotations(rows["T_REC"]), DISC_ALARM_LEVEL
    skills = measure_skill(subject, events, {MODEL: probabilities}, levels, groups, seed=1)
    span = f"{rows['day'].min():%F}", f"{rows['day'].max():%F}"
    hindcasts = int((rows["issued"] >= rows["T_REC"] + window).sum())
    curves = reliability_curves(events, probabilities)
    return Verified(model, subject, len(rows), span, hindcasts, left_out, skills, curves)
