"""Where the time of a fit goes."""

import time
from dataclasses import dataclass
from typing import Any

import pandas as pd

from flarerf._engine import VECTOR_PATH
from flarerf.forest.fit import random_forest
from flarerf.forest.growth import METER, Meter
from flarerf.forest.model import Forest

# In the order of the measures in _core/watch.pxd.
STAGES = ["sort", "bag", "search", "partition", "tally", "importance"]
_NODE_STAGES = ["sort", "search", "partition"]


@dataclass(frozen=True, eq=False)
class Profile:
    """Times are in seconds. A gap lies between two neighbouring rows of a node, in a column that it drew."""

    forest: Forest
    vector_path: str
    seconds: float
    nodes: int  # that were searched
    gaps: int
    draws: int
    stages: pd.DataFrame  # seconds and share; "other" is the checks, set-up and results in Python
    by_node_size: pd.DataFrame

    @property
    def nanoseconds_per_gap(self) -> float:
        """The time of the stages that work on nodes, over the gaps."""
        return float(1e9 * self.by_node_size[_NODE_STAGES].to_numpy().sum() / max(self.gaps, 1))


def profile_fit(x: Any, y: Any = None, **options: Any) -> Profile:
    """Run `random_forest` on one stream with a clock on every stage. The forest is the same as without it."""
    meter = Meter()
    token = METER.set(meter)
    start = time.perf_counter()
    try:
        forest = random_forest(x, y, streams="single", **options)
    finally:
        METER.reset(token)
    seconds = time.perf_counter() - start

    bands = pd.DataFrame(meter.bands, columns=[*STAGES, "nodes", "gaps"])
    times = bands[STAGES] / 1e9
    stages = pd.DataFrame({"seconds": {**times.sum(), "other": seconds - times.to_numpy().sum()}})
    stages["share"] = stages["seconds"] / seconds
    sizes = pd.DataFrame({"from_rows": 2**bands.index // 2, "to_rows": 2**bands.index - 1})
    sizes = sizes.join(bands[["nodes", "gaps"]]).join(times[_NODE_STAGES])[bands["gaps"] > 0]
    sizes["nanoseconds_per_gap"] = 1e9 * sizes[_NODE_STAGES].sum(axis=1) / sizes["gaps"]
    nodes, gaps = int(bands["nodes"].sum()), int(bands["gaps"].sum())
    return Profile(
        forest, VECTOR_PATH, seconds, nodes, gaps, meter.draws, stages, sizes.reset_index(drop=True)
    )
