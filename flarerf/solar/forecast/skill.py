"""The scores of forecasts against what happened, for a model's card and for `flarerf verify`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.evaluation.bootstrap import SumBootstrap
from flarerf.evaluation.probabilities import Floats, reliability, roc_placements, skill
from flarerf.evaluation.scores import scores_from_counts
from flarerf.solar.forecast.card import EVENTS, FEWEST_EVENTS, Score, Skill
from flarerf.solar.samples.daily import RANKS, class_ranks

DISC_ALARM_LEVEL = 0.5
_SOLAR_ROTATION = pd.Timedelta(days=27)
_RELIABILITY_BINS = 5

Flags = NDArray[np.bool_]
Curve = tuple[tuple[float, float, int], ...]


def events_of(classes: pd.Series) -> Flags:
    """Rows by `EVENTS`: whether the class is at least that one."""
    return class_ranks(classes)[:, None] >= [RANKS[event] for event in EVENTS]


def rotations(times: pd.Series) -> pd.Series:
    """Groups of days for a bootstrap, as the same regions stay on the disc for weeks."""
    return (times - times.min()) // _SOLAR_ROTATION


def measure_skill(
    subset: str,
    events: Flags,
    methods: Mapping[str, Floats],
    alarm_levels: Floats | float,
    groups: Any,
    seed: int,
) -> list[Skill]:
    """Score each method's probabilities, which like `events` are rows by `EVENTS`."""
    skills = []
    for at, event in enumerate(EVENTS):
        happened = events[:, at]
        count = int(happened.sum())
        for name, probabilities in methods.items():
            alarms = (probabilities > alarm_levels)[:, at]
            scores = _counts(happened, probabilities[:, at], alarms) if count >= FEWEST_EVENTS else {}
            # At solar maximum it is the days without a C flare that are too few.
            if min(count, len(happened) - count) >= FEWEST_EVENTS:
                scores |= _scores(happened, probabilities[:, at], alarms, groups, seed)
            skills.append(Skill(event, name, count, subset, **scores))
    return skills


def reliability_curves(events: Flags, probabilities: Floats) -> dict[str, Curve]:
    """For each event that is common enough: each bin's mean probability, observed frequency and rows."""
    return {
        event: tuple(reliability(happened, own, bins=_RELIABILITY_BINS).itertuples(index=False, name=None))
        for event, happened, own in zip(EVENTS, events.T, probabilities.T, strict=True)
        if happened.sum() >= FEWEST_EVENTS
    }


def _counts(happened: Flags, probabilities: Floats, alarms: Flags) -> dict[str, Any]:
    hits, false_alarms = int((alarms & happened).sum()), int((alarms & ~happened).sum())
    return {
        "hits": hits,
        "false_alarms": false_alarms,
        "false_alarm_ratio": round(false_alarms / int(alarms.sum()), 4) if alarms.any() else np.nan,
        "bias": round(float(probabilities.mean() / happened.mean()), 4),
    }


def _scores(happened: Flags, probabilities: Floats, alarms: Flags, groups: Any, seed: int) -> dict[str, Any]:
    placements = roc_placements(happened, probabilities)
    area = placements[happened].mean()
    terms = [np.ones(len(happened)), happened, alarms, alarms & happened, (probabilities - happened) ** 2]
    terms = [*terms, placements * happened, placements * ~happened]

    def score(totals: Floats) -> Floats:
        """TSS, HSS, Brier skill and ROC area, for each row of totals of the terms."""
        rows, events, raised, hits, error, of_events, of_others = totals.T
        both_outcomes = [
            [hits, rows - events - raised + hits],
            [events, rows - events],
            [raised, rows - raised],
        ]
        counted = scores_from_counts(*map(np.column_stack, both_outcomes))
        brier = skill(error, events * (1 - events / rows))
        with np.errstate(invalid="ignore"):
            areas = (of_events / events + of_others / (rows - events) - area).clip(0, 1)
        return np.column_stack([counted["tss"][:, 0], counted["hss"][:, 0], brier, areas])

    bootstrap = SumBootstrap(groups, seed=seed)
    sums = bootstrap.sums(np.column_stack(terms))
    figures = np.vstack([score(sums.sum(axis=0, keepdims=True)), bootstrap.interval(score, sums)]).round(4)
    names = ("tss", "hss", "brier_skill", "roc_area")
    return {name: Score(*own) for name, own in zip(names, figures.T.tolist(), strict=True)}
