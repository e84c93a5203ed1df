from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.forest.buffers import Record
from flarerf.forest.plan import Plan

_State = NDArray[np.uint32]

def runnable_paths() -> list[str]: ...
def seed_state(state: _State, seed: int) -> None: ...
def fill_uniform(state: _State, out: NDArray[np.float64]) -> None: ...
def fill_sample(
    state: _State, out: NDArray[np.int64], count: int, pool: NDArray[np.int64] | None, rounding: bool
) -> None: ...

class Index:
    def __init__(self, plan: Plan) -> None: ...

class Book:
    def __init__(self, plan: Plan, record: Record, state: _State) -> None: ...
    @property
    def trees(self) -> int: ...
    def save_state(self, state: _State) -> None: ...

class Grower:
    def __init__(
        self,
        plan: Plan,
        index: Index,
        batch: int,
        pulse: Callable[[], object],
        profile: NDArray[np.int64] | None,
    ) -> None: ...
    @property
    def draws(self) -> int: ...
    def index_columns(self, start: int, stop: int) -> None: ...
    def grow_forest(self, book: Book, trees: int) -> None: ...
    def grow_batch(self, seeds: NDArray[np.int64]) -> None: ...
    def enter_batch(self, book: Book) -> None: ...

def walk_trees(
    nodes: NDArray[Any],
    starts: NDArray[np.int64],
    levels: NDArray[np.int32] | None,
    cells: NDArray[np.float64],
    totals: NDArray[np.float64] | None,
    leaves: NDArray[np.int32] | None,
) -> None: ...
def choose_classes(
    votes: NDArray[np.float64],
    cast: float,
    cutoff: NDArray[np.float64],
    state: _State,
    winners: NDArray[np.int32],
) -> None: ...
def count_shared_leaves(
    leaves: NDArray[np.int32], partner_leaves: NDArray[np.int32], shared: NDArray[np.float64]
) -> None: ...
