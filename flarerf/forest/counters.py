"""What the core counts on request: its time by stage, its draws, and the routes that it takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from flarerf._engine import core


class Counters:
    def __init__(self, forced_route: str | None) -> None:
        self.bands = np.zeros((core.LIMITS["size_bands"], len(core.MEASURE_NAMES)), np.int64)
        self.routes = np.zeros(len(core.ROUTE_NAMES), np.int64)
        self.forced_route = -1 if forced_route is None else core.ROUTE_NAMES.index(forced_route)
        self.draws = 0

    @property
    def routes_taken(self) -> dict[str, int]:
        """How often each route that ran was taken: once per column of a node, or per group of trees."""
        return {name: int(count) for name, count in zip(core.ROUTE_NAMES, self.routes, strict=True) if count}


COUNTERS: ContextVar[Counters | None] = ContextVar("counters", default=None)


@contextmanager
def counting(forced_route: str | None = None) -> Iterator[Counters]:
    """Count the work that this thread does itself: fits on a single stream, and predictions on one thread.

    The core takes `forced_route` wherever it is valid, however slow. That never changes a result.
    """
    counters = Counters(forced_route)
    token = COUNTERS.set(counters)
    try:
        yield counters
    finally:
        COUNTERS.reset(token)
