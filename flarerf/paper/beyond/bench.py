"""What the trials beyond the paper share: their data, their list and their seeds."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from flarerf.evaluation.folds import Rows, create_folds
from flarerf.evaluation.groups import group_folds
from flarerf.forest.predictors import Predictors, as_predictors
from flarerf.forest.response import Response
from flarerf.paper.beyond.history import History, NoHistoryError, find_history
from flarerf.paper.experiments import Study
from flarerf.paper.protocol import FOLDS
from flarerf.r.stream import RRandom

SCHEMES = {"random": "Random folds", "grouped": "Folds grouped by region"}
# A part's place here enters its seeds, so new ones go last.
PARTS = ("multiclass", "binary", "variants", "parameters", "flare_index", "nested")
GROUPED_PARTS = PARTS[:2]
GROUPED_DATA_SETS = 15  # for each of the protocol's repeats
EXTENSION_RUNS = {"nested": 5, "flare_index": 3, "variants": 10, "parameters": 10}
FEWEST_REGIONS = 2 * FOLDS
REVISION = 1  # raise it when a trial's result changes, so that stored ones are not resumed


@dataclass(frozen=True)
class Trial:
    """One cross-validation. Numbers count from 1, and name the undersampled data set where there is one."""

    part: str
    scheme: str
    number: int


class Bench:
    """A study with its samples' regions and, for the extensions, their history."""

    def __init__(self, study: Study, *, extensions: bool) -> None:
        self.study, self.extensions = study, extensions
        self.skipped: dict[str, str] = {}  # the reason, by section
        self.regions: Rows | None = None
        self.history: History | None = None
        self.tables: dict[str, Predictors] = {"magnetic": study.x}
        self._find_regions()
        if extensions:
            self._find_history()

    def _find_regions(self) -> None:
        names = self.study.samples.flares.get("region")
        if names is None:
            self.skipped["grouped"] = "the table has no column of regions"
        elif names.hasnans:
            self.skipped["grouped"] = f"sample {int(np.argmax(names.isna())) + 1} has no region"
        elif names.nunique() < FEWEST_REGIONS:
            self.skipped["grouped"] = f"the table has fewer than {FEWEST_REGIONS} regions"
        else:
            self.regions = pd.factorize(names)[0]

    def _find_history(self) -> None:
        try:
            self.history = history = find_history(self.study.samples)
        except NoHistoryError as error:
            self.skipped |= dict.fromkeys(("history", "flare_index"), str(error))
            return
        self.tables["both"] = as_predictors(self.study.samples.x.join(history.predictors))
        self.tables["history"] = as_predictors(history.predictors)
        if len(self.indexed_rows) < 2 * FEWEST_REGIONS:
            self.skipped["flare_index"] = "the catalogues list too few flares on the samples' own days"

    @property
    def indexed_rows(self) -> Rows:
        """The samples on whose day the catalogues give their region a flare."""
        return np.flatnonzero(self.history.flare_index > 0) if self.history else np.arange(0)

    @property
    def schemes(self) -> list[str]:
        return ["random"] if self.regions is None else list(SCHEMES)

    def trials(self) -> list[Trial]:
        """Every trial that the data allow, the long ones first."""
        protocol = self.study.protocol
        runs = dict(EXTENSION_RUNS) if self.extensions else {}
        if self.regions is not None:
            runs |= dict.fromkeys(GROUPED_PARTS, GROUPED_DATA_SETS * protocol.repeats)
        return [
            Trial(part, scheme, number + 1)
            for part, count in runs.items()
            if part not in self.skipped
            for scheme in (self.schemes[-1:] if part in (*GROUPED_PARTS, "parameters") else self.schemes)
            for number in range(min(count, protocol.data_sets))
        ]

    def seed(self, trial: Trial) -> int:
        run = 10 * (PARTS.index(trial.part) + 1) + (trial.scheme == "grouped")
        return self.study.protocol.job_seed("beyond", trial.number, run)

    def splits(
        self, y: Response, rows: Rows, scheme: str, stream: RRandom, k: int = FOLDS
    ) -> list[tuple[Rows, Rows]]:
        """The training and the test rows of each fold of `rows`."""
        if scheme == "grouped" and self.regions is not None:
            folds = group_folds(y.take_rows(rows), self.regions[rows], k, seed=stream)
        else:
            folds = create_folds(y.take_rows(rows), k, seed=stream)
        return [(np.delete(rows, fold), rows[fold]) for fold in folds]

    def job_name(self, trial: Trial) -> str:
        """It covers what the study's identity does not, so that no stale result is resumed."""
        digest = self._digests[trial.part not in GROUPED_PARTS]
        return f"beyond-{REVISION}-{digest}/{trial.part}/{trial.scheme}/{trial.number}"

    @cached_property
    def _digests(self) -> list[str]:
        """Of the regions alone, and with the history."""
        regions = b"" if self.regions is None else self.regions.astype("<i8").tobytes()
        history = b""
        if self.history:
            cells = np.column_stack([self.history.predictors, np.nan_to_num(self.history.flare_index)])
            history = cells.astype("<f8").tobytes()
        return [hashlib.sha256(content).hexdigest()[:12] for content in (regions, regions + history)]
