"""Keeping a fitted forest from being changed through what it hands out."""

from typing import Any

import numpy as np


def freeze_arrays(record: Any) -> None:
    """Make every array of a dataclass, and of the dataclasses in it, read-only."""
    for value in vars(record).values():
        if isinstance(value, np.ndarray):
            value.setflags(write=False)
        elif hasattr(value, "__dataclass_fields__"):
            freeze_arrays(value)


class CopiedField:
    """A dataclass field, without a default, whose value is copied on the way in and on the way out."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, record: Any, owner: type) -> Any:
        if record is None:
            raise AttributeError(self.name)  # this tells `dataclass` that there is no default
        return vars(record)[self.name].copy()

    def __set__(self, record: Any, value: Any) -> None:
        vars(record)[self.name] = value.copy()
