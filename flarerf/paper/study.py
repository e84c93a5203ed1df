"""What all the jobs of a run share: the samples, encoded once, with their regions and earlier flares."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from flarerf.errors import FlarerfError
from flarerf.evaluation.folds import Rows, create_folds
from flarerf.evaluation.groups import group_folds, linked_groups
from flarerf.evaluation.holdout import Splits, encode_table
from flarerf.evaluation.scores import count_confusions
from flarerf.forest.predictors import as_predictors
from flarerf.forest.response import Response
from flarerf.paper.history import History, find_history
from flarerf.paper.protocol import FOLDS, MTRY, TUNED_MTRY, Protocol
from flarerf.paper.samples import Samples
from flarerf.r.stream import RRandom
from flarerf.solar.columns import SolarColumns

FOLD_KINDS = {"random": "Random folds", "grouped": "Folds grouped by region"}
FEWEST_REGIONS = 2 * FOLDS


class Study:
    """The data and settings of a run. `skipped` says why a section of the report cannot be made."""

    def __init__(self, samples: Samples, protocol: Protocol, *, extensions: bool = False) -> None:
        self.samples, self.protocol, self.extensions = samples, protocol, extensions
        self.x, self.y = encode_table(samples.x, samples.y)
        self.binary = Response(samples.y.isin(["M", "X"]).astype(np.int32), pd.Index(["BC", "MX"]))
        self.skipped: dict[str, str] = {}
        self.predictors = {"magnetic": self.x}
        self.regions: Rows | None = None
        self.history: History | None = None
        self._find_regions()
        if extensions:
            self._find_history()

    def _find_regions(self) -> None:
        names = self.samples.flares.get("region")
        if names is None:
            self.skipped["grouped"] = "the table has no column of regions"
        elif names.hasnans:
            self.skipped["grouped"] = f"sample {int(np.argmax(names.isna())) + 1} has no region"
        elif names.nunique() < FEWEST_REGIONS:
            self.skipped["grouped"] = f"the table has fewer than {FEWEST_REGIONS} regions"
        else:
            # Samples that share a number, such as "11158" and "11158,11160", stay together too.
            numbers = SolarColumns.object_numbers(names) if names.dtype.kind == "O" else None
            self.regions = linked_groups(len(names), [names] if numbers is None else [names, numbers])

    def _find_history(self) -> None:
        try:
            self.history = history = find_history(self.samples)
        except FlarerfError as error:
            self.skipped |= dict.fromkeys(("history", "flare_index"), str(error))
            return
        self.predictors["both"] = as_predictors(self.samples.x.join(history.predictors))
        self.predictors["history"] = as_predictors(history.predictors)
        if len(history.indexed_rows) < 2 * FEWEST_REGIONS:
            self.skipped["flare_index"] = "the catalogues cover too few of the samples' own days"

    @property
    def fold_kinds(self) -> list[str]:
        """The kinds of folds that the data allow, the strictest last."""
        return ["random"] if self.regions is None else list(FOLD_KINDS)

    def response(self, experiment: str) -> Response:
        return self.binary if experiment == "binary" else self.y

    def classes(self, experiment: str = "multiclass") -> list[str]:
        return list(self.response(experiment).classes)  # type: ignore[arg-type]

    def undersampled_rows(self, experiment: str, data_set: int) -> Rows:
        """All rows, but with class C, or the larger of two, cut to the size of the largest other class."""
        codes = self.response(experiment).values
        reduced = codes == np.bincount(codes).argmax() if experiment == "binary" else self.samples.y == "C"
        pool = np.flatnonzero(reduced)
        size = min(len(pool), int(np.bincount(codes[~reduced]).max()))
        stream = self.protocol.stream(self.protocol.job_seed(experiment, data_set, 0))
        return np.union1d(np.flatnonzero(~reduced), pool[stream.sample(len(pool), size)])

    @cached_property
    def reference_rows(self) -> Rows:
        """The one data set of the paper's section 4.1: Table 5's stars, or else the first that is drawn."""
        if self.samples.starred is None:
            return self.undersampled_rows("multiclass", 1)
        return np.flatnonzero(self.samples.starred | (self.samples.y != "C"))

    def splits(self, y: Response, rows: Rows, kind: str, stream: RRandom, k: int = FOLDS) -> Splits:
        """The training and the test rows of each fold of `rows`."""
        if kind == "grouped" and self.regions is not None:
            folds = group_folds(y.take_rows(rows), self.regions[rows], k, seed=stream)
        else:
            folds = create_folds(y.take_rows(rows), k, seed=stream)
        return [(np.delete(rows, fold), rows[fold]) for fold in folds]

    def identity(self) -> dict[str, Any]:
        """Everything that a job's result depends on, besides its name in a checkpoint."""
        labels = "".join(np.asarray(self.samples.y)).encode()
        return {
            "samples": hashlib.sha256(self.x.cells.astype("<f8").tobytes() + labels).hexdigest(),
            "parameters": list(self.samples.x.columns),
            "starred": self.samples.starred is not None,
            "seed": self.protocol.seed,
            "ntree": self.protocol.ntree,
            "mtry": MTRY,
            "tuned_mtry": TUNED_MTRY,
            "folds": FOLDS,
            **self.protocol.version_option,
        }

    @cached_property
    def digests(self) -> dict[str, str]:
        """Checksums of what the identity leaves out: the `regions` alone, and with the `history`."""
        regions = b"" if self.regions is None else self.regions.astype("<i8").tobytes()
        history = b""
        if self.history:
            cells = np.column_stack([self.history.predictors, np.nan_to_num(self.history.flare_index)])
            history = cells.astype("<f8").tobytes()
        contents = {"regions": regions, "history": regions + history}
        return {name: hashlib.sha256(content).hexdigest()[:12] for name, content in contents.items()}


def confusion(y: Response, predicted: Rows, rows: Rows | slice = slice(None)) -> list[list[int]]:
    """The confusion matrix of `rows`, from class codes for the whole table."""
    return count_confusions(y.values[rows], predicted[rows], int(y.values.max()) + 1).tolist()
