"""Checks of single options, and the limits on size."""

import math
import numbers
import os
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from flarerf.errors import InputError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 2_000_000
MAX_CLASSES = 10_000
MAX_TREES = 10_000_000
MAX_INTEGER = 2**31 - 1


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def whole_number(name: str, value: Any, *, lowest: int = 1, highest: int = MAX_INTEGER) -> int:
    if not (is_number(value) and lowest <= value <= highest and value == math.floor(value)):
        raise InputError(f"{name} must be a whole number from {lowest:,} to {highest:,}, not {value!r}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value


def listed(labels: Any, most: int = 8) -> str:
    """Labels for a message."""
    labels = pd.Index(labels, tupleize_cols=False).tolist()
    return ", ".join(map(repr, labels[:most])) + (", ..." if len(labels) > most else "")


def position_of(name: str, label: Any, labels: pd.Index) -> int:
    if not (isinstance(label, Hashable) and label in labels):
        raise InputError(f"{name} must be one of {listed(labels)}, not {label!r}")
    return labels.tolist().index(label)


def thread_count(threads: int | None) -> int:
    """`threads`, or else every core that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, highest=4096)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_memory(what: str, size: int) -> None:
    """Refuse at once what could never fit, rather than let the system kill the process later."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if size > installed:
        raise InputError(
            f"{what} would need {size / 1e9:,.1f} GB of memory; this machine has {installed / 1e9:,.1f} GB"
        )
