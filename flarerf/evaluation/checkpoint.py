"""Finished jobs on disk: a header line, then one line of JSON per job, appended as each one ends."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from flarerf._util.files import write_text
from flarerf.errors import InputError

FORMAT = "flarerf checkpoint"
VERSION = 1


class Checkpoint:
    """The results of one study. `identity` is any JSON value that covers its data and settings.

    A file that was made with another identity is refused, and left as it is.
    """

    def __init__(self, path: str | os.PathLike[str], identity: Any) -> None:
        self.path = Path(path)
        self.results: dict[str, Any] = {}
        header = json.dumps({"format": FORMAT, "version": VERSION, "identity": identity})
        if self.path.exists():
            self._read(json.loads(header)["identity"])
        else:
            write_text(self.path, header)

    def add(self, name: str, result: Any) -> Any:
        """Store a result, and return it as a later run will read it."""
        try:
            line = json.dumps([name, result], separators=(",", ":"))
        except TypeError as error:
            raise InputError(f"the result of job {name!r} cannot go into a checkpoint: {error}") from error
        # The newline comes first, so a line that a kill cut short never swallows the next one.
        with self.path.open("ab") as file:
            file.write(f"\n{line}".encode())
        self.results[name] = json.loads(line)[1]
        return self.results[name]

    def _read(self, identity: Any) -> None:
        first, *lines = self.path.read_bytes().split(b"\n")
        header = None
        with suppress(ValueError):
            header = json.loads(first)
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise InputError(f"{self.path} is not a flarerf checkpoint; move or delete it to start afresh")
        if header.get("version") != VERSION:
            raise InputError(f"{self.path} was written by a newer flarerf (format {header.get('version')})")
        if header.get("identity") != identity:
            raise InputError(f"{self.path} was made with other data or settings; choose another file")
        for line in lines:
            with suppress(ValueError, TypeError):  # cut short: that job runs again
                name, result = json.loads(line)
                self.results[name] = result
