"""Model files. The format is described in docs/reference.md."""

import os
from pathlib import Path

from flarerf.errors import InputError
from flarerf.files import atomic_path
from flarerf.forest.model import Forest
from flarerf.forest.storage.consistency import check_forest
from flarerf.forest.storage.container import read_parts, write_parts
from flarerf.forest.storage.fields import from_parts, to_parts


def save(forest: Forest, path: str | os.PathLike[str]) -> None:
    parts = to_parts(forest)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        write_parts(file, parts)
        file.flush()
        os.fsync(file.fileno())


def load(path: str | os.PathLike[str]) -> Forest:
    """Open a forest that `Forest.save` or `flarerf fit` wrote. Nothing in the file is run or trusted."""
    try:
        with Path(path).open("rb") as file:
            parts = read_parts(file)
        return check_forest(from_parts(Forest, parts))
    except InputError as error:
        raise InputError(f"{path} cannot be loaded: {error}") from None
