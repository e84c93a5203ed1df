"""A built table on disk: the table, and beside it a JSON file of its provenance."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf._util.files import atomic_path, is_stream
from flarerf._util.json import json_text
from flarerf.errors import InputError
from flarerf.solar.parameters import T_REC_FORMAT
from flarerf.tables import find_column, read_header, read_table, write_table

FORMAT = "flarerf-build-1"


@dataclass(frozen=True, eq=False)
class Built:
    table: pd.DataFrame
    provenance: dict[str, Any] | None
    """None for a stored table whose provenance file is gone, or describes other contents."""


def provenance_path(path: str | os.PathLike[str]) -> Path:
    return Path(f"{os.fspath(path)}.provenance.json")


def sha256_of(path: str | os.PathLike[str]) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_built(built: Built, path: str | os.PathLike[str]) -> list[Path]:
    """Write the table and its provenance, which names the table by its checksum. Return the paths.

    A pipe gets the table alone.
    """
    table = built.table.assign(format=FORMAT)
    if "T_REC" in table:
        table["T_REC"] = table["T_REC"].dt.strftime(T_REC_FORMAT)
    if is_stream(Path(path)):
        write_table(table, path)
        return [Path(path)]
    with atomic_path(provenance_path(path)) as about, atomic_path(path) as scratch:
        write_table(table, scratch)
        provenance = {**(built.provenance or {}), "format": FORMAT, "sha256": sha256_of(scratch)}
        about.write_text(json_text(provenance), "utf-8")
    return [Path(path), provenance_path(path)]


def read_built(path: str | os.PathLike[str]) -> Built:
    """Read a table that `flarerf build` wrote."""
    if not find_column(read_header(path), "format"):
        raise InputError(f"{path} was not written by flarerf build: it has no column named 'format'")
    table = read_table(path, text=["NOAA_ARS", "format"], dates=["date", "start", "T_REC"])
    if others := set(table.pop("format")) - {FORMAT}:
        raise InputError(f"{path} has rows of format {others.pop()!r}, but this flarerf reads {FORMAT!r}")
    return Built(table, read_provenance(path))


def read_provenance(path: str | os.PathLike[str]) -> dict[str, Any] | None:
    """What is known of the table at `path`, unless it has been changed since it was built."""
    about = provenance_path(path)
    try:
        provenance = json.loads(about.read_bytes()) if about.is_file() else {}
    except ValueError:
        raise InputError(f"{about} is not valid JSON") from None
    describes_table = (
        isinstance(provenance, dict) and provenance and provenance.get("sha256") == sha256_of(path)
    )
    return provenance if describes_table else None
