"""The value in a file from R's `saveRDS`, as plain data. Calls, functions and environments stay unread."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flarerf.errors import FlarerfError, InputError

MAX_UNPACKED_BYTES = 4 << 30
_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_FORMAT_MARKS = (b"X\n", b"B\n", b"A\n", b"A\r")
_LATIN_1 = 4  # a flag on R's strings


@dataclass(frozen=True)
class RValue:
    """Asking for what is absent gives a value that is false; asking for the wrong type, an `InputError`."""

    node: Any  # rdata's RObject, or None
    name: str

    def __bool__(self) -> bool:
        # R's combine leaves numeric(0) for what its forests lacked.
        return len(self.node.value) > 0 if self._type == "REAL" else self._type not in ("NIL", "NILVALUE")

    def __getitem__(self, name: str) -> "RValue":
        names = self.attribute("names").texts() or []
        return RValue(self.items()[names.index(name)].node if name in names else None, name)

    def attribute(self, name: str) -> "RValue":
        return RValue(self._attributes.get(name), f"{name} of {self.name}")

    def items(self) -> list["RValue"]:
        self._require("VEC")
        return [RValue(item, self.name) for item in self.node.value]

    def texts(self) -> list[str] | None:
        return [_text(item) for item in self.node.value] if self._type == "STR" else None

    def array(self) -> NDArray[Any]:
        """Integers or doubles in R's shape. A missing integer is the lowest one."""
        self._require("INT", "REAL")
        values, shape = np.ma.filled(self.node.value, np.iinfo(np.int32).min), self.attribute("dim")
        return values.reshape(shape.array(), order="F") if shape else values

    def doubles(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.array(), np.float64)

    @property
    def _type(self) -> str:
        return "NIL" if self.node is None else self.node.info.type.name

    @cached_property
    def _attributes(self) -> dict[str, Any]:
        found, pair = {}, self.node and self.node.attributes
        while pair is not None and pair.info.type.name == "LIST":
            symbol = pair.tag.referenced_object or pair.tag
            found[_text(symbol.value)], pair = pair.value
        return found

    def _require(self, *types: str) -> None:
        if self._type not in types:
            raise InputError(f"its {self.name} is missing or of the wrong type")


def parse_rds(content: bytes) -> RValue:
    try:
        from rdata.parser import DEFAULT_ALTREP_MAP, parse_data
    except ImportError:
        raise FlarerfError("reading R's files needs the rdata package: pip install rdata") from None
    data = _unpacked(content)
    if data.startswith(b"RD"):
        raise InputError("it is a workspace from save(); write the forest with saveRDS()")
    if not data.startswith(_FORMAT_MARKS):
        raise InputError("it is not a file from R's saveRDS()")
    room = len(data)

    def expand_sequence(expand: Callable[[Any], Any], state: Any) -> Any:
        # R stores 1:n as three numbers, so a few bytes could ask for any amount of memory.
        nonlocal room
        room -= 2 * max(state.value[0], 0)
        if not room >= 0:
            raise InputError("it holds sequences too long for a forest of its size")
        return expand(state)

    expanders = {
        name: partial(expand_sequence, expand) if name.startswith(b"compact") else expand
        for name, expand in DEFAULT_ALTREP_MAP.items()
    }
    return RValue(parse_data(data, extension=".rds", altrep_constructor_dict=expanders).object, "content")


def _unpacked(content: bytes) -> bytes:
    if content[:2] not in _OPENERS:
        return content
    unpacked = io.BytesIO()
    with _OPENERS[content[:2]](io.BytesIO(content)) as file:
        while unpacked.write(file.read(1 << 22)):
            if unpacked.tell() > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
    return unpacked.getvalue()


def _text(string: Any) -> str:
    if string.value is None:
        return "NA"
    return str(string.value.decode("latin-1" if string.info.gp & _LATIN_1 else "utf-8"))
