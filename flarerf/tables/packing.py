"""Opening a file through the decompressor that its suffix names."""

import bz2
import gzip
import lzma
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from flarerf._util.checks import listed

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Beside its table, an archive may hold folders, macOS's hidden files and documentation.
_NO_TABLE = r"/$|(^|/)(\.[^/]*|index|(read_?me|licen[cs]e)[^/]*)$|\.(names|info|md|pdf|docx?|html?)$"


@contextmanager
def open_packed(path: Path, mode: str) -> Iterator[tuple[IO[bytes], str]]:
    """The unpacked bytes to read ("r") or write ("w"), and the suffix of the table that they hold."""
    if (suffix := path.suffix.lower()) != ".zip":
        with _OPENERS.get(suffix, open)(path, f"{mode}b") as file:
            yield file, Path(path.stem).suffix.lower() if suffix in _OPENERS else suffix
        return
    with ZipFile(path, mode, ZIP_DEFLATED) as archive:  # type: ignore[call-overload]
        tables = [name for name in archive.namelist() if not re.search(_NO_TABLE, name, re.IGNORECASE)]
        if mode == "w":
            tables = [path.stem if Path(path.stem).suffix else f"{path.stem}.csv"]
        if len(tables) != 1:
            raise ValueError(
                f"it holds {listed(tables)}; unzip the one you want" if tables else "it holds none"
            )
        with archive.open(tables[0], mode, force_zip64=True) as file:
            yield file, Path(tables[0]).suffix.lower()
