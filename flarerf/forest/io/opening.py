"""Opening a model by what its file holds, whatever the file is called."""

import os
from pathlib import Path

from flarerf.errors import InputError
from flarerf.forest.io.r_serialization import R_FILE_STARTS
from flarerf.forest.io.rds import read_rds
from flarerf.forest.io.storage import load
from flarerf.forest.model import Forest


def open_model(path: str | os.PathLike[str], name: str | None = None) -> Forest:
    """flarerf's own model file, or one from R. `name` picks one of the models in R's workspace or list."""
    with Path(path).open("rb") as file:
        start = file.read(2)
    if start in R_FILE_STARTS:
        return read_rds(path, name=name)
    if name is not None:
        raise InputError(f"{path} is not a file from R, so it holds no model named {name!r}")
    return load(path)
