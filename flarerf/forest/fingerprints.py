"""Recognising the tables that a forest was fitted on, without keeping them."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

_SAMPLED_ROWS = 129


def fingerprints(x: NDArray[np.float64], **others: Any) -> dict[str, int]:
    """A hash of `x` and of each other array of numbers that is not None, and a signature of `x`'s rows."""
    tables = {name: table for name, table in {"x": x, **others}.items() if table is not None}
    hashes = {
        name: xxh3_64_intdigest(np.ascontiguousarray(table, np.float64).data)
        for name, table in tables.items()
    }
    return {**hashes, "rows": _row_signature(x)}


def _row_signature(x: NDArray[np.float64]) -> int:
    """A hash of where each column rises and falls. Reordering, rescaling or negating columns keeps it."""
    sample = x[:: -(-len(x) // _SAMPLED_ROWS) or 1]
    rises, falls = (
        np.packbits(steps, axis=0).T for steps in (sample[1:] > sample[:-1], sample[1:] < sample[:-1])
    )
    return sum(map(xxh3_64_intdigest, np.vstack([rises, falls]).copy())) % 2**64


def are_of_format_1(stored: dict[str, int]) -> bool:
    return "rows" not in stored


def format_1_fingerprints(**tables: Any) -> dict[str, int]:
    """What files of format 1 hold. These checksums miss reordered columns and pairs of changed signs."""
    checksums = {}
    for name, table in tables.items():
        if table is not None:
            bits = np.ascontiguousarray(table, np.float64).view(np.uint64)
            checksums[name] = zlib.crc32((bits.sum(axis=1) if bits.ndim > 1 else bits).data)
    return checksums
