"""What a model remembers of the file that `flarerf fit` read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainingFile:
    """A few new rows may not show how they are to be read, so `flarerf predict` goes by the training file."""

    separator: str | None = None
    decimal: str | None = None  # The decimal mark, if the user stated it or the cells proved it.
    encoding: str | None = None  # The encoding that the user stated, unless it was one of Unicode's.
    unnamed_columns: int = 0  # How many columns it had, if they were V1, V2 and so on.
    target: str = ""
