from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_State = NDArray[np.uint32]
_Doubles = NDArray[np.float64]
_Int32s = NDArray[np.int32]

# The core lies below `flarerf.forest`, so its Plan, OutputBuffers and Counters are not named here.
_Plan = Any
_Buffers = Any
_Counters = Any

LIMITS: dict[str, int]
MEASURE_NAMES: list[str]
ROUTE_NAMES: list[str]

def runnable_paths() -> list[str]: ...
def error_bounds(
    draws: float, weight: float, lightest: float, near_unit: bool, score: float, largest_y: float
) -> dict[str, float]: ...
def read_past_block(overrun: bool) -> int: ...
def seed_state(state: _State, seed: int) -> None: ...
def fill_uniform(state: _State, out: _Doubles) -> None: ...
def fill_sample(
    state: _State, out: NDArray[np.int64], count: int, pool: NDArray[np.int64] | None, rounding: bool
) -> None: ...

class RankedTable:
    def __init__(self, plan: _Plan) -> None: ...

class Accumulator:
    def __init__(self, plan: _Plan, buffers: _Buffers, state: _State) -> None: ...
    @property
    def trees(self) -> int: ...
    def save_state(self, state: _State) -> None: ...

class Grower:
    def __init__(
        self,
        plan: _Plan,
        ranked: RankedTable,
        batch_room: int,
        on_check: Callable[[], object],
        counters: _Counters | None,
    ) -> None: ...
    @property
    def draws(self) -> int: ...
    def rank_columns(self, start: int, stop: int) -> None: ...
    def grow_forest(self, accumulator: Accumulator, trees: int) -> None: ...
    def grow_batch(self, seeds: NDArray[np.int64]) -> None: ...
    def add_batch(self, accumulator: Accumulator) -> None: ...

def traverse_trees(
    nodes: NDArray[Any],
    starts: NDArray[np.int64],
    levels: _Int32s | None,
    cells: _Doubles,
    totals: _Doubles | None,
    leaves: _Int32s | None,
    counters: _Counters | None,
) -> None: ...
def choose_winners(
    votes: _Doubles, cast: float, shares: _Doubles, state: _State | None, old_version: bool, winners: _Int32s
) -> None: ...
def count_shared_leaves(leaves: _Int32s, partner_leaves: _Int32s, shared: _Doubles) -> None: ...
