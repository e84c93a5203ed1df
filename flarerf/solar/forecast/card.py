"""A model's card: its data, its class scale, its skill and its limits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from flarerf.solar.classes import Scale

EVENTS = ("C", "M", "X")
FEWEST_EVENTS = 10  # No score is shown from fewer.
MODEL = "this model"
ALL_RECORDS, CYCLE_25, LIMB, WHOLE_DISC = (
    "All records",
    "Solar cycle 25",
    "Beyond 70° longitude",
    "Whole disc",
)
SCALES: dict[Scale, str] = {
    "operational": "Classes are on the operational scale of GOES 8 to 15, and of the paper. "
    "Its C1, M1 and X1 are C1.4, M1.4 and X1.4 in reports since 2020.",
    "science": "Classes are on the science scale, as in NOAA's reports since 2020.",
}
LIMITS = (
    "A probability is for the whole SHARP patch, which may hold several regions.",
    "X flares are too rare to train on, so their probability is calibrated from the model for M.",
    "A flare that the catalogue gives to no region counts for the whole disc, but for no patch.",
    "Skill was measured on definitive records. Near-real-time values are preliminary.",
    "Beyond about 70° from the centre of the disc, the magnetic values are less reliable.",
)
_OWN_RATE = "the event's own rate among the scored forecasts"


def how_to_read(brier_reference: str = _OWN_RATE) -> str:
    return (
        "Events are the forecasts that such a flare followed. An alarm is a probability above the event's "
        "rate in the training records, or above 50% for the whole disc. Bias is the mean probability "
        f"divided by the observed rate. Brier skill is against {brier_reference}. In brackets are 95% "
        "intervals, from a bootstrap over regions or solar rotations. "
        f"No score is given from fewer than {FEWEST_EVENTS} events, or as few forecasts without one."
    )


def event_heading(event: str, scale: str) -> str:
    """Such as "M1+ (science)", for a flare of at least M1.0 on that scale."""
    return f"{event}1+ ({scale})"


@dataclass(frozen=True)
class Score:
    """A score with its 95% interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def __str__(self) -> str:
        return "-" if math.isnan(self.value) else f"{self.value:z.2f} ({self.low:z.2f} to {self.high:z.2f})"


@dataclass(frozen=True)
class Skill:
    """How well one method forecast one event. Models of format 1 have no counts of alarms, and no bias."""

    event: str
    method: str
    events: int
    subset: str = ALL_RECORDS
    hits: int | None = None
    false_alarms: int | None = None
    false_alarm_ratio: float = math.nan
    bias: float = math.nan
    tss: Score = Score()
    hss: Score = Score()
    brier_skill: Score = Score()
    roc_area: Score = Score()


def skill_rows(skills: Sequence[Skill], scale: str) -> list[list[str]]:
    """Rows of text under a row of headings. Events that are too few to score get one row without scores."""

    def shown(value: float | None, form: str) -> str:
        return "-" if value is None or math.isnan(value) else format(value, form)

    counts = ["Events", "Hits", "False alarms", "False-alarm ratio"]
    rows = [["Flare", "Method", *counts, "Bias", "TSS", "Brier skill", "HSS", "ROC area"]]
    for skill in skills:
        row = [event_heading(skill.event, scale), skill.method, f"{skill.events:,}"]
        if skill.events >= FEWEST_EVENTS:
            row += [shown(skill.hits, ","), shown(skill.false_alarms, ",")]
            row += [shown(skill.false_alarm_ratio, ".0%"), shown(skill.bias, ".2f")]
            row += [str(skill.tss), str(skill.brier_skill)]
            rows.append([*row, shown(skill.hss.value, "z.2f"), shown(skill.roc_area.value, ".2f")])
        elif skill.method == MODEL:
            rows.append([row[0], "too few events to score", row[2], *"-" * 8])
    return rows


@dataclass(frozen=True)
class Period:
    first: str
    last: str
    rows: int
    groups: int
    events: tuple[int, int, int]  # the rows with a flare of at least each of EVENTS

    def __str__(self) -> str:
        flares = ", ".join(f"{count:,} {event}" for event, count in zip(EVENTS, self.events, strict=True))
        return (
            f"{self.first} to {self.last}: {self.rows:,} records of {self.groups:,} separate regions; "
            f"records with a flare of at least each class: {flares}"
        )


@dataclass(frozen=True)
class Card:
    data: str
    scale: str
    seed: int
    training: Period
    test: Period | None = None
    skills: tuple[Skill, ...] = ()
    reliability: dict[str, tuple[tuple[float, float, int], ...]] | None = None  # probability, frequency, rows
    window_hours: int = 24
    test_starts: tuple[str, ...] = ()  # The model was trained again before each of these test periods.
    brier_reference: str = _OWN_RATE

    def facts(self) -> dict[str, str]:
        tested = str(self.test or "nothing, so its skill is unknown")
        if self.test_starts:
            tested += (
                f". The periods from {', '.join(self.test_starts)} were each forecast by the same method, "
                "trained only on the records before them"
            )
        return {
            "Data": self.data,
            "Trained on": str(self.training),
            "Tested on": tested,
            "Window": f"{self.window_hours} hours from each record",
            "Class scale": SCALES[self.class_scale],
        }

    @property
    def class_scale(self) -> Scale:
        return "science" if self.scale == "science" else "operational"

    def skill_tables(self) -> dict[str, list[list[str]]]:
        """The `skill_rows` of each subset of the test records."""
        subsets = dict.fromkeys(skill.subset for skill in self.skills)
        return {
            name: skill_rows([s for s in self.skills if s.subset == name], self.scale) for name in subsets
        }

    def without_rare_scores(self) -> "Card":
        """Models of format 1 stored scores from any number of events."""
        rare = {s.event for s in self.skills if s.subset == ALL_RECORDS and s.events < FEWEST_EVENTS}
        skills = (
            Skill(s.event, s.method, s.events, s.subset) if s.events < FEWEST_EVENTS else s
            for s in self.skills
        )
        curves = {event: curve for event, curve in (self.reliability or {}).items() if event not in rare}
        return replace(self, skills=tuple(skills), reliability=curves or None)
