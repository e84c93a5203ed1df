"""The bytes of R's `saveRDS` and `save`, as described in the manual "R Internals".

The rdata package stops at raw vectors, at the base namespace and at some byte code, all of which caret's
models and ordinary workspaces hold.
"""

import bz2
import codecs
import gzip
import io
import lzma
import struct
from collections.abc import Callable, Generator
from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.forest.io.r_values import RValue

MAX_UNPACKED_BYTES = 4 << 30
_MAX_DEPTH = 1_000_000  # a formula nests once for each column
_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
    b"\x28\xb5": lambda file: pa.CompressedInputStream(file, "zstd"),
}
R_FILE_STARTS = {*_OPENERS, b"RD", b"X\n", b"B\n", b"A\n", b"A\r"}
_HAS_ATTRIBUTES, _HAS_TAG, _LATIN_1, _UTF_8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15
_NULL, _OTHER = RValue(), RValue("other")

# A step of the parser yields the steps whose results it needs, so that nesting does not use Python's stack.
Step = Generator[Any, Any, Any]


class Type(IntEnum):
    SYMBOL, PAIRLIST, CLOSURE, ENVIRONMENT, PROMISE, CALL, SPECIAL, BUILTIN, STRING, LOGICAL = range(1, 11)
    INTEGER, DOUBLE, COMPLEX, TEXT, DOTS = range(13, 18)
    LIST, EXPRESSION, BYTE_CODE, POINTER, WEAK_REFERENCE, RAW, OBJECT = range(19, 26)
    ALTREP, PAIRLIST_WITH_ATTRIBUTES, CALL_WITH_ATTRIBUTES, BASE_ENVIRONMENT, EMPTY_ENVIRONMENT = range(
        238, 243
    )
    SHARED_CELL_REFERENCE, SHARED_CELL = 243, 244
    PERSISTENT, PACKAGE, NAMESPACE, BASE_NAMESPACE, MISSING, UNBOUND, GLOBAL, NULL, REFERENCE = range(
        247, 256
    )


_CELLS = {Type.PAIRLIST, Type.CLOSURE, Type.PROMISE, Type.CALL, Type.DOTS}
_ATTRIBUTED_CELLS = {Type.PAIRLIST_WITH_ATTRIBUTES, Type.CALL_WITH_ATTRIBUTES}
_CODE_CELLS = {Type.PAIRLIST, Type.CALL, Type.SHARED_CELL, Type.SHARED_CELL_REFERENCE, *_ATTRIBUTED_CELLS}
_MARKERS = {
    Type.BASE_ENVIRONMENT,
    Type.EMPTY_ENVIRONMENT,
    Type.BASE_NAMESPACE,
    Type.MISSING,
    Type.UNBOUND,
    Type.GLOBAL,
}


def parse_r_file(content: bytes) -> RValue:
    """The value of an .rds file, or the objects of a workspace as a named list."""
    data = _unpacked(content)
    start = data.index(b"\n") + 1 if data.startswith((b"RDX", b"RDB", b"RDA")) else 0
    source: _BinarySource | _TextSource
    match data[start : start + 2]:
        case b"X\n":
            source = _BinarySource(data, start + 2, ">")
        case b"B\n":
            source = _BinarySource(data, start + 2, "<")
        case b"A\n" | b"A\r":
            source = _TextSource(data[start:])
        case _:
            raise InputError("it is not a file from R's saveRDS() or save()")
    steps, result = [_Parser(source, len(data)).item()], None
    while steps:
        try:
            steps.append(steps[-1].send(result))
            result = None
        except StopIteration as finished:
            steps.pop()
            result = finished.value
        if len(steps) > _MAX_DEPTH:
            raise InputError("its values are nested too deeply")
    return result or _NULL


def _unpacked(content: bytes) -> bytes:
    if content[:2] not in _OPENERS:
        return content
    unpacked = io.BytesIO()
    with _OPENERS[content[:2]](io.BytesIO(content)) as file:
        while unpacked.write(file.read(1 << 22)):
            if unpacked.tell() > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
    return unpacked.getvalue()


class _BinarySource:
    def __init__(self, data: bytes, start: int, byte_order: str) -> None:
        self.data, self.at, self.byte_order = data, start, byte_order
        self.unpack = struct.Struct(f"{byte_order}i").unpack_from

    def integer(self) -> int:
        self.at += 4
        return self.unpack(self.data, self.at - 4)[0]

    def array(self, code: str, count: int) -> NDArray[Any]:
        values = np.frombuffer(self.data, self.byte_order + code, count, self.at)
        self.at += values.nbytes
        return values

    def string(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]


class _TextSource:
    """With `ascii=TRUE`, R writes one number or escaped string a line."""

    def __init__(self, data: bytes) -> None:
        self.lines = io.BytesIO(data)
        next(self.lines)

    def integer(self) -> int:
        line = self.lines.readline()
        return -(2**31) if line.startswith(b"NA") else int(line)

    def double(self) -> float:
        line = self.lines.readline().decode().replace("NA", "nan")
        return float.fromhex(line) if "x" in line else float(line)

    def array(self, code: str, count: int) -> NDArray[Any]:
        read = {"i4": self.integer, "f8": self.double, "u1": lambda: int(self.lines.readline(), 16)}[code]
        return np.array([read() for _ in range(count)], code)

    def string(self, size: int) -> bytes:
        line = self.lines.readline().rstrip(b"\r\n").replace(b"\\?", b"?")
        return line.decode("unicode_escape").encode("latin-1")


class _Parser:
    def __init__(self, source: _BinarySource | _TextSource, size: int) -> None:
        self.source, self.integer = source, source.integer
        self.references: list[RValue] = []
        self.sequence_room = size  # R stores 1:n as three numbers, so a few bytes could fill the memory
        version, _, _ = (self.integer() for _ in range(3))
        if version not in (2, 3):
            raise InputError(f"it has R's format {version}, but only 2 and 3 can be read")
        self.encoding = "utf-8"
        if version == 3:
            self.encoding = codecs.lookup(
                source.string(self.length()).decode().replace("unknown", "utf-8")
            ).name

    def length(self) -> int:
        if (length := self.integer()) < 0:
            raise ValueError("a length is negative")
        return length

    def string(self, flags: int) -> str | None:
        if (size := self.integer()) < 0:
            return None
        encoding = "cp1252" if flags & _LATIN_1 else "utf-8" if flags & _UTF_8 else self.encoding
        return self.source.string(size).decode("utf-8" if encoding == "ascii" else encoding, "replace")

    def strings(self) -> list[str | None]:
        return [self.string(self.integer()) for _ in range(self.length())]

    def item(self, flags: int | None = None) -> Step:
        flags = self.integer() if flags is None else flags
        match kind := Type(flags & 255):
            case Type.NULL:
                return _NULL
            case _ if kind in _MARKERS:
                return _OTHER
            case Type.REFERENCE:
                return self.references[(flags >> 8 or self.integer()) - 1]
            case Type.SYMBOL:
                self.references.append(RValue("other", self.string(self.integer())))
                return self.references[-1]
            case Type.PERSISTENT | Type.PACKAGE | Type.NAMESPACE:
                self.integer()
                self.strings()
                self.references.append(_OTHER)
                return _OTHER
            case Type.ENVIRONMENT:
                self.integer()
                self.references.append(_OTHER)
                for _ in ("parent", "frame", "hash table", "attributes"):
                    yield self.item()
                return _OTHER
            case _ if kind in _CELLS:
                return (yield self.pairlist(flags))
            case Type.ALTREP:
                description, state, attributes = (yield self.item()), (yield self.item()), (yield self.item())
                value = self.expanded(description.content[0].content, state)
                return replace(value, attributes=_by_tag(attributes))
        value = yield from self.vector(kind, flags)
        return replace(value, attributes=_by_tag((yield self.item()))) if flags & _HAS_ATTRIBUTES else value

    def vector(self, kind: Type, flags: int) -> Step:
        match kind:
            case Type.LOGICAL | Type.INTEGER | Type.DOUBLE:
                return RValue(
                    "numbers", self.source.array("f8" if kind == Type.DOUBLE else "i4", self.length())
                )
            case Type.TEXT:
                return RValue("text", self.strings())
            case Type.LIST | Type.EXPRESSION:
                items = []
                for _ in range(self.length()):
                    items.append((yield self.item()))
                return RValue("list", items)
            case Type.COMPLEX:
                self.source.array("f8", 2 * self.length())
            case Type.RAW:
                self.source.array("u1", self.length())
            case Type.SPECIAL | Type.BUILTIN | Type.STRING:
                self.string(flags)
            case Type.POINTER | Type.WEAK_REFERENCE:
                self.references.append(_OTHER)
                for _ in ("protected value", "tag") if kind == Type.POINTER else ():
                    yield self.item()
            case Type.BYTE_CODE:
                self.integer()
                yield self.skip_byte_code()
        return _OTHER

    def pairlist(self, flags: int) -> Step:
        """A chain of cells as a named list. A call keeps only its attributes, which are a formula's terms."""
        is_data, tags, items, attributes = flags & 255 == Type.PAIRLIST, [], [], None
        while flags & 255 in _CELLS:
            own = _by_tag((yield self.item())) if flags & _HAS_ATTRIBUTES else {}
            attributes = own if attributes is None else attributes
            tags.append((yield self.item()).content if flags & _HAS_TAG else None)
            items.append((yield self.item()))
            flags = self.integer()
        if (last := (yield self.item(flags))) is not _NULL:
            tags, items = [*tags, None], [*items, last]
        if is_data:
            return RValue("list", items, {"names": RValue("text", tags)})
        return RValue("other", None, attributes or {})

    def expanded(self, name: str, state: RValue) -> RValue:
        """One of the compact forms that R 3.5 and later give some vectors."""
        if name in ("compact_intseq", "compact_realseq"):
            count, first, step = state.doubles()
            if not 0 <= count <= self.sequence_room:
                return _OTHER
            self.sequence_room -= int(count)
            values = first + step * np.arange(count)
            return RValue("numbers", values.astype(np.int32) if name == "compact_intseq" else values)
        if name == "deferred_string" and state.content[0].kind == "numbers":
            return RValue("text", [f"{number:.15g}" for number in state.content[0].array().flat])
        return state.content[0] if name.startswith("wrap_") else _OTHER

    def skip_byte_code(self) -> Step:
        yield self.item()
        for _ in range(self.length()):
            kind = self.integer()
            yield self.skip_byte_code() if kind == Type.BYTE_CODE else self.skip_constant(kind)

    def skip_constant(self, kind: int) -> Step:
        while kind in _CODE_CELLS:
            if kind == Type.SHARED_CELL_REFERENCE:
                self.integer()
                return
            if kind == Type.SHARED_CELL:
                _, kind = self.integer(), self.integer()
            for _ in ("attributes", "tag") if kind in _ATTRIBUTED_CELLS else ("tag",):
                yield self.item()
            yield self.skip_constant(self.integer())
            kind = self.integer()
        yield self.item()


def _by_tag(pairlist: RValue) -> dict[str, RValue]:
    return dict(zip(pairlist.attributes["names"].content, pairlist.content, strict=True)) if pairlist else {}
