"""Timing rivals side by side, on a machine whose speed drifts."""

import gc
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

ROUNDS = 7
# A rival that has used this much sits out the later rounds, unless it is near the lead.
SECONDS_EACH = 1.5


@dataclass(frozen=True)
class Result:
    """What some work cost each rival, flarerf first. `unit` is "s" unless it is not a time."""

    work: str
    costs: dict[str, float]
    unit: str = "s"
    accuracy: dict[str, float] = field(default_factory=dict)
    regression: bool = False


def race(rivals: Mapping[str, Callable[[], Any]]) -> tuple[dict[str, float], dict[str, Any]]:
    """Each rival's best time in seconds, over rounds in which they take turns; and what it returned."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    returned = {}
    for number in range(ROUNDS):
        leaders = sorted(times, key=lambda name: min(times[name], default=0))[:2]
        for name, run in rivals.items():
            if sum(times[name]) < SECONDS_EACH or (number < 3 and name in leaders):
                gc.collect(1)
                start = time.perf_counter()
                result = run()
                times[name].append(time.perf_counter() - start)
                returned[name] = result
    return {name: min(own) for name, own in times.items()}, returned
