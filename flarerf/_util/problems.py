"""Reporting all of a file's problems at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from flarerf.errors import InputError

_MOST_SHOWN = 20


class ReadError(InputError):
    """A problem with a file, or with its cell in `row`. `advice` names options of `fit` that solve it."""

    def __init__(self, problem: str, advice: str = "", row: int = 0) -> None:
        super().__init__(problem)
        self.advice, self.row = advice, row


class Problems:
    """A block that gathers `InputError`s, and ends by raising them as one that names the file.

    With `advise`, for commands that have those options, a `ReadError`'s advice is added to its message.
    """

    def __init__(self, path: str | os.PathLike[str], *, advise: bool = False) -> None:
        self._path, self._advise = path, advise
        self._messages: list[str] = []
        self.last_resort = ""  # A way around all the problems, which ends the message.

    def add(self, problem: InputError | str) -> None:
        advice = problem.advice if self._advise and isinstance(problem, ReadError) else ""
        self._messages.append(f"{problem}; {advice}" if advice else str(problem))

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Note an `InputError` of the inner block, and go on after it."""
        try:
            yield
        except InputError as error:
            self.add(error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            self.add(error)
        elif error:
            return
        messages = list(dict.fromkeys(self._messages))
        if len(messages) == 1:
            raise InputError(
                "; ".join(filter(None, [f"{self._path}: {messages[0]}", self.last_resort]))
            ) from None
        if messages:
            more = [f"and {len(messages) - _MOST_SHOWN:,} more"] * (len(messages) > _MOST_SHOWN)
            lines = [
                f"{self._path} has {len(messages):,} problems:",
                *messages[:_MOST_SHOWN],
                *more,
                self.last_resort,
            ]
            raise InputError("\n  ".join(filter(None, lines))) from None
