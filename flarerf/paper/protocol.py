"""The settings of a run, its list of jobs, and the rule that gives each job its seed."""

from dataclasses import dataclass, fields, replace

from flarerf._util.checks import whole_number

FOLDS = 10
MTRY = 6
TUNED_MTRY = (2, 3, 6, 9)

# These numbers enter the job seeds, so they never change.
EXPERIMENT_NUMBERS = {
    "multiclass": 1,
    "binary": 2,
    "unbalanced": 3,
    "importance": 4,
    "tuning": 5,
    "rfcv": 6,
    "beyond": 7,
}
MAX_COUNT = 999  # three digits of a job seed
MAX_SEED = 899_999_999  # keeps a job seed's arithmetic exact in R's doubles


@dataclass(frozen=True)
class Job:
    """One run of one experiment. Data sets and repeats count from 1."""

    experiment: str
    data_set: int
    repeat: int

    @property
    def name(self) -> str:
        return f"{self.experiment}/{self.data_set}/{self.repeat}"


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

    def __post_init__(self) -> None:
        limits = {"seed": (0, MAX_SEED), "ntree": (2, 100_000)}
        for field in fields(self):
            lowest, highest = limits.get(field.name, (1, MAX_COUNT))
            number = whole_number(field.name, getattr(self, field.name), lowest=lowest, highest=highest)
            object.__setattr__(self, field.name, number)  # a plain int, which JSON can hold

    @property
    def default_ntree(self) -> int:
        """Stands for R's default of 500 trees, which the paper doubled."""
        return self.ntree // 2

    def with_repeats(self, count: int) -> "Protocol":
        """The same settings, with every experiment repeated `count` times."""
        return replace(
            self, repeats=count, unbalanced_repeats=count, rfcv_repeats=count, tuning_repeats=count
        )

    def job_seed(self, experiment: str, data_set: int, repeat: int) -> int:
        """The argument of `set.seed` for a job. Repeat 0 draws the data set itself."""
        digits = 10**7 * self.seed + 10**6 * EXPERIMENT_NUMBERS[experiment] + 10**3 * data_set + repeat
        return digits % (2**31 - 1)

    def jobs(self) -> list[Job]:
        """Every job, the long ones first so that all workers finish together."""
        counts = {
            "tuning": (1, self.tuning_repeats),
            "rfcv": (1, self.rfcv_repeats),
            "unbalanced": (1, self.unbalanced_repeats),
            "multiclass": (self.data_sets, self.repeats),
            "binary": (self.data_sets, self.repeats),
            "importance": (1, 1),
        }
        return [
            Job(experiment, data_set, repeat)
            for experiment, (data_sets, repeats) in counts.items()
            for data_set in range(1, data_sets + 1)
            for repeat in range(1, repeats + 1)
        ]


FULL = Protocol().with_repeats(100)
