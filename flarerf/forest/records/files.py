"""Saving any dataclass as a model file, and opening it again. docs/reference.md describes the format."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from flarerf._util.files import atomic_path
from flarerf.errors import InputError
from flarerf.forest.records.container import FileFormat, read_parts, write_parts
from flarerf.forest.records.fields import from_parts, to_parts

T = TypeVar("T")


def save_record(record: Any, path: str | os.PathLike[str], form: FileFormat) -> None:
    parts = to_parts(record)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        write_parts(file, parts, form)
        file.flush()
        os.fsync(file.fileno())


def load_record(
    path: str | os.PathLike[str],
    kind: type[T],
    form: FileFormat,
    check: Callable[[T], T],
    upgrade: Callable[[Any, int], Any] = lambda description, version: description,
) -> T:
    """`upgrade` turns the JSON of the file's version into today's, and `check` vets the decoded record."""
    try:
        with Path(path).open("rb") as file:
            parts, version = read_parts(file, form)
        return check(from_parts(kind, parts, lambda description: upgrade(description, version)))
    except InputError as error:
        raise InputError(f"{path} cannot be loaded: {error}") from None
