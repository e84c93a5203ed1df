"""Recognising the tables that a forest was fitted on, without keeping them."""

import zlib
from typing import Any

import numpy as np


def fingerprints(**tables: Any) -> dict[str, int]:
    """A checksum of each array of numbers that is not None."""
    return {name: _checksum(table) for name, table in tables.items() if table is not None}


def _checksum(table: Any) -> int:
    bits = np.ascontiguousarray(table, np.float64).view(np.uint64)
    # Summing each row's bits first is several times quicker than checksumming them all.
    return zlib.crc32((bits.sum(axis=1) if bits.ndim > 1 else bits).data)
