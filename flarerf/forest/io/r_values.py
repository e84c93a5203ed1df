"""A value that R saved, as plain data. Calls, functions and environments stay unread."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class RValue:
    """Asking for what is absent gives a value that is false; asking for the wrong type, an `InputError`."""

    # "null"; "numbers", an array; "text", a list of str or None; "list", a list of values; or "other".
    kind: str = "null"
    content: Any = None
    attributes: dict[str, "RValue"] = field(default_factory=dict)
    name: str = "content"  # for messages

    def __bool__(self) -> bool:
        # R's combine leaves numeric(0) for what its forests lacked.
        return len(self.content) > 0 if self.kind == "numbers" else self.kind != "null"

    def __getitem__(self, name: str) -> "RValue":
        names = self.attribute("names").texts() or []
        if name not in names:
            return RValue(name=name)
        self._require("list")
        return replace(self.content[names.index(name)], name=name)

    def attribute(self, name: str) -> "RValue":
        return replace(self.attributes.get(name, RValue()), name=f"{name} of {self.name}")

    @property
    def classes(self) -> list[str]:
        return self.attribute("class").texts() or []

    def items(self) -> list["RValue"]:
        self._require("list")
        return [replace(item, name=self.name) for item in self.content]

    def by_name(self) -> dict[str, Any]:
        """The elements of a named list or vector; none if it is absent."""
        names = self.attribute("names").texts()
        if not names:
            return {}
        values = self.items() if self.kind == "list" else self.texts() or self.array().tolist()
        return dict(zip(names, values, strict=True))

    def texts(self) -> list[str] | None:
        return ["NA" if text is None else text for text in self.content] if self.kind == "text" else None

    def array(self) -> NDArray[Any]:
        """Integers or doubles in R's shape. A missing integer is the lowest one."""
        self._require("numbers")
        values = self.content.astype(self.content.dtype.newbyteorder("="))
        return values.reshape(shape.array(), order="F") if (shape := self.attribute("dim")) else values

    def doubles(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.array(), np.float64)

    def _require(self, kind: str) -> None:
        if self.kind != kind:
            raise InputError(f"its {self.name} is missing or of the wrong type")
