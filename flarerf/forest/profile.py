"""Where the time of a fit goes."""

import time
from dataclasses import dataclass
from typing import Any

import pandas as pd

from flarerf._engine import VECTOR_PATH, core
from flarerf.forest.counters import counting
from flarerf.forest.fit import random_forest
from flarerf.forest.model import Forest

STAGES = core.MEASURE_NAMES[: core.MEASURE_NAMES.index("nodes")]
_NODE_STAGES = ["sort", "search", "partition"]


@dataclass(frozen=True, eq=False)
class Profile:
    """Times are in seconds."""

    forest: Forest
    vector_path: str
    seconds: float
    nodes: int  # The nodes that were searched.
    gaps: int  # The candidate splits: one between each two rows of a node, in each column that it drew.
    draws: int
    stages: pd.DataFrame  # The stage "other" is the checks, set-up and results in Python.
    by_node_size: pd.DataFrame
    routes: dict[str, int]  # How often each route was taken.

    @property
    def nanoseconds_per_gap(self) -> float:
        """The time of the stages that work on nodes, per candidate split."""
        return float(1e9 * self.by_node_size[_NODE_STAGES].to_numpy().sum() / max(self.gaps, 1))


def profile_fit(x: Any, y: Any = None, **options: Any) -> Profile:
    """Run `random_forest` on one stream with a clock on every stage. The forest is the same as without it."""
    start = time.perf_counter()
    with counting() as counters:
        forest = random_forest(x, y, streams="single", **options)
    seconds = time.perf_counter() - start

    bands = pd.DataFrame(counters.bands, columns=core.MEASURE_NAMES).rename(columns={"candidates": "gaps"})
    times = bands[STAGES] / 1e9
    stages = pd.DataFrame({"seconds": {**times.sum(), "other": seconds - times.to_numpy().sum()}})
    stages["share"] = stages["seconds"] / seconds
    sizes = pd.DataFrame({"from_rows": 2**bands.index // 2, "to_rows": 2**bands.index - 1})
    sizes = sizes.join(bands[["nodes", "gaps"]]).join(times[_NODE_STAGES])[bands["gaps"] > 0]
    sizes["nanoseconds_per_gap"] = 1e9 * sizes[_NODE_STAGES].sum(axis=1) / sizes["gaps"]
    nodes, gaps = int(bands["nodes"].sum()), int(bands["gaps"].sum())
    return Profile(
        forest,
        VECTOR_PATH,
        seconds,
        nodes,
        gaps,
        counters.draws,
        stages,
        sizes.reset_index(drop=True),
        counters.routes_taken,
    )
