"""Finding columns by name, whatever their letter case and spacing."""

import re
from collections.abc import Iterable

from flarerf._util.checks import listed
from flarerf.errors import InputError


def _key(name: str) -> str:
    # Spaces become dots in R, and underscores or nothing in programs. Between digits they tell names apart.
    return re.sub(r"(?<!\d) | (?!\d)", "", re.sub(r"[\s_.]+", " ", name.lstrip("#"))).casefold()


class Header:
    """A table's column names, indexed so that looking up all of a wide table's takes linear time."""

    def __init__(self, names: Iterable[object]) -> None:
        self.names = [str(name) for name in names]
        self._alike: dict[str, list[str]] = {}
        for name in self.names:
            self._alike.setdefault(_key(name), []).append(name)

    def find(self, wanted: str) -> str | None:
        alike = self._alike.get(_key(wanted), [])
        matches = [name for name in alike if name == wanted] or alike
        if len(matches) > 1:
            raise InputError(f"more than one column is named {wanted!r}: {listed(matches)}; rename one")
        return matches[0] if matches else None

    def lacks(self, wanted: list[str]) -> InputError:
        return InputError(f"no column named {listed(wanted, 25)}; the columns are {listed(self.names, 25)}")


def find_column(table: Iterable[object], *names: str) -> str | None:
    """The spelling of the first of `names` in a DataFrame or a list of column names, or None."""
    return next(filter(None, map(Header(table).find, names)), None)


def require_column(table: Iterable[object], *names: str) -> str:
    """As `find_column`, but a table that has none of `names` is an `InputError`."""
    if (found := find_column(header := list(table), *names)) is None:
        raise Header(header).lacks(list(names[:1]))
    return found
