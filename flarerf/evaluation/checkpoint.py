"""Finished jobs on disk: a header line, then one line of JSON per job, appended as each one ends.

A job's line is `[name, result, revision]`. Results of revision 1 have no third item.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from flarerf._util.checks import whole_number
from flarerf._util.files import write_text
from flarerf.errors import InputError

FORMAT = "flarerf checkpoint"
VERSION = 1
# Raise this with any fix that changes what a seed gives, so that results from before it are computed again.
RESULTS_REVISION = 2


class Checkpoint:
    """The results of one study. `identity` is any JSON value that covers its data and settings.

    A file that was made with another identity is refused, and left as it is. Results from before flarerf's
    last change of results are kept but not reused, unless `oldest_revision` says that they still hold.
    """

    def __init__(
        self, path: str | os.PathLike[str], identity: Any, *, oldest_revision: int = RESULTS_REVISION
    ) -> None:
        self.path = Path(path)
        self._oldest_revision = whole_number("oldest_revision", oldest_revision, highest=RESULTS_REVISION)
        # Each job's revision and line. Lines are parsed anew for each caller, so none can change them.
        self._jobs: dict[str, tuple[int, bytes]] = {}
        header = json.dumps({"format": FORMAT, "version": VERSION, "identity": identity})
        if self.path.exists():
            self._read(json.loads(header)["identity"])
        else:
            write_text(self.path, header)

    @property
    def results(self) -> dict[str, Any]:
        """Each job's latest result, whatever its revision."""
        return {name: json.loads(line)[1] for name, (_, line) in self._jobs.items()}

    def is_outdated(self, name: str) -> bool:
        """Whether the job has a stored result, but of a revision that must not be reused."""
        return name in self._jobs and not self._oldest_revision <= self._jobs[name][0] <= RESULTS_REVISION

    def add(self, name: str, result: Any) -> Any:
        """Store a result, and return it as a later run will read it."""
        try:
            line = json.dumps([name, result, RESULTS_REVISION], separators=(",", ":")).encode()
        except TypeError as error:
            raise InputError(f"the result of job {name!r} cannot go into a checkpoint: {error}") from error
        # The newline comes first, so a line that a kill cut short never swallows the next one.
        with self.path.open("ab") as file:
            file.write(b"\n" + line)
        self._jobs[name] = RESULTS_REVISION, line
        return json.loads(line)[1]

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
            with suppress(ValueError, TypeError):  # A kill cut this line short, so its job runs again.
                name, _, *revision = json.loads(line)
                self._jobs[name] = int(revision[0]) if revision else 1, line
