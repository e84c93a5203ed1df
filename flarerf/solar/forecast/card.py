"""A model's card: its data, its class scale, its skill and its limits."""

from dataclasses import dataclass

EVENTS = ("C", "M", "X")
SCALES = {
    "operational": "Classes are on the scale of GOES 8 to 15, and of the paper. Its C1, M1 and X1 are "
    "C1.4, M1.4 and X1.4 in reports since 2020.",
    "science": "Classes are on the science scale, as in reports since 2020.",
}
LIMITS = (
    "A chance is for the whole SHARP patch, which may hold several regions.",
    "X flares are few, so the chance of X follows from the model for M, and its skill is very uncertain.",
    "Flares that the catalogue gave to no region are not counted, so the chances run a little low.",
    "Near-real-time values are preliminary, and no skill was measured on them.",
    "Beyond about 70° from the centre of the disc, the magnetic values are less reliable.",
)


@dataclass(frozen=True)
class Score:
    """With its 95% interval, from a bootstrap over regions."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return "-" if self.value != self.value else f"{self.value:z.3f} ({self.low:z.2f} to {self.high:z.2f})"


@dataclass(frozen=True)
class Skill:
    event: str
    method: str
    tss: Score
    hss: Score
    brier_skill: Score
    roc_area: Score


@dataclass(frozen=True)
class Period:
    first: str
    last: str
    rows: int
    groups: int
    events: tuple[int, int, int]  # rows with a flare of at least each of EVENTS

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
    reliability: dict[str, tuple[tuple[float, float, int], ...]] | None = None  # chance, frequency, rows

    def facts(self) -> dict[str, str]:
        return {
            "Data": self.data,
            "Trained on": str(self.training),
            "Tested on": str(self.test or "nothing, so its skill is unknown"),
            "Class scale": SCALES[self.scale],
        }

    def skill_rows(self) -> list[list[str]]:
        """Rows of text, under a row of headings."""
        return [["At least", "TSS", "HSS", "Brier skill", "ROC area"]] + [
            [f"{s.event}: {s.method}", *map(str, (s.tss, s.hss, s.brier_skill, s.roc_area))]
            for s in self.skills
        ]
