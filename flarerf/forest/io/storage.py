"""Model files. The format is described in docs/reference.md."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from flarerf._util.files import atomic_path
from flarerf.errors import InputError
from flarerf.forest.io.consistency import check_forest
from flarerf.forest.io.container import MAGIC, read_parts, write_parts
from flarerf.forest.io.fields import from_parts, to_parts
from flarerf.forest.model import Forest

T = TypeVar("T")


def save(model: Any, path: str | os.PathLike[str], magic: bytes = MAGIC) -> None:
    parts = to_parts(model)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        write_parts(file, parts, magic)
        file.flush()
        os.fsync(file.fileno())


def load(path: str | os.PathLike[str]) -> Forest:
    """Open a forest that `Forest.save` or `flarerf fit` wrote. Nothing in the file is run or trusted."""
    return load_checked(path, Forest, MAGIC, check_forest)


def load_checked(path: str | os.PathLike[str], kind: type[T], magic: bytes, check: Callable[[T], T]) -> T:
    try:
        with Path(path).open("rb") as file:
            parts = read_parts(file, magic)
        return check(from_parts(kind, parts))
    except InputError as error:
        raise InputError(f"{path} cannot be loaded: {error}") from None
