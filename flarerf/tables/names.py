"""Finding columns by name, whatever their letter case and spacing."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from flarerf.errors import InputError

_NAMES_SHOWN = 25


def _key(name: str) -> str:
    # R turns the spaces in a name into dots, and programmers into underscores.
    return re.sub(r"[\s_.]+", " ", name).strip().casefold()


def _listing(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + more


class Header:
    """A table's column names, indexed so that looking up all of a wide table's takes linear time."""

    def __init__(self, names: Iterable[object]) -> None:
        self.names = [str(name) for name in names]
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            self._alike[_key(name)].append(name)

    def find(self, wanted: str) -> str | None:
        alike = self._alike.get(_key(wanted), [])
        matches = [name for name in alike if name == wanted] or alike
        if len(matches) > 1:
            raise InputError(f"more than one column is named {wanted!r}: {_listing(matches)}; rename one")
        return matches[0] if matches else None

    def lacks(self, wanted: list[str]) -> InputError:
        return InputError(f"no column named {_listing(wanted)}; the columns are {_listing(self.names)}")


def place(path: Path, row: int, column: str) -> str:
    return f"{path}: data row {row + 1}, column {column!r}"


def find_column(table: Iterable[object], *names: str) -> str | None:
    """The table's own spelling of the first of `names` that it has, or None.

    `table` is a DataFrame or a list of column names. An exact match wins. Otherwise letter case is
    ignored, and spaces, dots and underscores count as the same.
    """
    header = Header(table)
    return next(filter(None, map(header.find, names)), None)


def require_column(table: Iterable[object], *names: str) -> str:
    """As `find_column`, but a table that has none of `names` is an `InputError`."""
    header = Header(table)
    found = find_column(header.names, *names)
    if found is None:
        raise header.lacks(list(names[:1]))
    return found
