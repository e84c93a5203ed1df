"""The settings of a run, and the rule that gives each job its seed."""

from dataclasses import dataclass, fields, replace
from typing import Any

from flarerf._util.checks import one_of, whole_number
from flarerf.r.stream import RRandom

FOLDS = 10
MTRY = 6
TUNED_MTRY = (2, 3, 6, 9)
CURRENT_R, PAPERS_R = "4.7", "4.6-12"  # releases of the randomForest package

# These numbers enter the job seeds, so they never change.
EXPERIMENT_NUMBERS = {"multiclass": 1, "binary": 2, "unbalanced": 3, "importance": 4, "tuning": 5, "rfcv": 6}
# Experiments that the paper did not run share the next number, and differ in the last three digits.
_ADDED_NUMBER = 7
_ADDED_RUNS = {
    "grouped_multiclass": 10,
    "grouped_binary": 20,
    "models": 30,
    "parameters": 40,
    "flare_index": 50,
    "nested": 60,
}
MAX_COUNT = 999  # A count has three digits of a job seed.
MAX_SEED = 899_999_999  # This keeps a job seed's arithmetic exact in R's doubles.
Result = dict[str, Any]  # what a job returns: plain JSON


@dataclass(frozen=True)
class Job:
    """One run of one experiment. Data sets and repeats count from 1."""

    experiment: str
    data_set: int
    repeat: int
    folds: str = "random"  # or "grouped"


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How much to run. Raising a count adds jobs and changes none."""

    seed: int = 1
    ntree: int = 1000
    data_sets: int = 100
    repeats: int = 1
    unbalanced_repeats: int = 15
    rfcv_repeats: int = 5
    tuning_repeats: int = 3
    r_version: str = CURRENT_R

    def __post_init__(self) -> None:
        one_of("r_version", self.r_version, [CURRENT_R, PAPERS_R])
        limits = {"seed": (0, MAX_SEED), "ntree": (2, 100_000)}
        for field in (field for field in fields(self) if field.type is int):
            lowest, highest = limits.get(field.name, (1, MAX_COUNT))
            number = whole_number(field.name, getattr(self, field.name), lowest=lowest, highest=highest)
            object.__setattr__(self, field.name, number)  # JSON cannot hold NumPy's integers.

    @property
    def default_ntree(self) -> int:
        """Stands for R's default of 500 trees, which the paper doubled."""
        return self.ntree // 2

    @property
    def small_ntree(self) -> int:
        """The size of the many forests of the flare index's regression and of the nested validation."""
        return max(2, self.ntree // 4)

    @property
    def version_option(self) -> dict[str, str]:
        return {} if self.r_version == CURRENT_R else {"version": self.r_version}

    def forest_options(self, **options: Any) -> dict[str, Any]:
        """A job's options for `random_forest`. Jobs run side by side, so each takes one thread."""
        return {"ntree": self.ntree, "threads": 1, **self.version_option, **options}

    def stream(self, seed: int) -> RRandom:
        """R of the paper's time drew samples by rounding."""
        return RRandom(seed, sample_kind="rounding" if self.r_version == PAPERS_R else "rejection")

    def with_repeats(self, count: int) -> "Protocol":
        """The same settings, with every experiment repeated `count` times."""
        return replace(
            self, repeats=count, unbalanced_repeats=count, rfcv_repeats=count, tuning_repeats=count
        )

    def job_seed(self, experiment: str, data_set: int, repeat: int, folds: str = "random") -> int:
        """The argument of `set.seed` for a job. Repeat 0 draws the data set itself."""
        number = EXPERIMENT_NUMBERS.get(experiment, _ADDED_NUMBER)
        run = _ADDED_RUNS[experiment] + (folds == "grouped") if number == _ADDED_NUMBER else repeat
        return (10**7 * self.seed + 10**6 * number + 10**3 * data_set + run) % (2**31 - 1)


FULL = Protocol().with_repeats(100)
