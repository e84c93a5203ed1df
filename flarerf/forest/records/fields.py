"""A forest's dataclasses as JSON and arrays.

The annotations drive both directions, so a new field is stored with no code here. It needs a default, which
files from before it will get.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.forest.records.labels import index_from_json, index_to_json
from flarerf.forest.trees import NODE
from flarerf.r.stream import RRandom

T = TypeVar("T")

_ARRAY_TYPES: dict[str, np.dtype[Any]] = {
    "int32": np.dtype("<i4"),
    "int64": np.dtype("<i8"),
    "float64": np.dtype("<f8"),
    "bool": np.dtype("?"),
    "node": NODE,
}
_TYPE_NAMES = {dtype: name for name, dtype in _ARRAY_TYPES.items()}
# What JSON, numpy and pandas raise for a value that makes no sense to them.
_DECODING_ERRORS = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RecursionError)


def to_parts(record: Any) -> list[memoryview]:
    """The JSON description, then the bytes of each array that it refers to."""
    arrays: list[memoryview] = []

    def encode(value: Any) -> Any:
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, pd.Index):
            return index_to_json(value)
        if isinstance(value, RRandom):
            return value.state
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        return {"part": len(arrays), "type": _TYPE_NAMES[value.dtype], "shape": value.shape}

    description = json.dumps(record, default=encode, separators=(",", ":"))
    return [memoryview(description.encode()), *arrays]


def from_parts(kind: type[T], parts: Sequence[Any], upgrade: Callable[[Any], Any]) -> T:
    """Every value has its annotated type. Whether the values fit each other is not checked here."""
    try:
        description = upgrade(json.loads(bytes(parts[0])))
    except _DECODING_ERRORS:
        raise InputError("its description is not valid") from None
    return _Decoder(parts).field(kind, description, kind.__name__.lower())


@cache
def _annotations(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


class _Decoder:
    def __init__(self, parts: Sequence[Any]) -> None:
        self.unused = dict(enumerate(parts[1:], 1))

    def field(self, hint: Any, stored: Any, name: str) -> Any:
        try:
            return self._value(hint, stored, name)
        except InputError:
            raise
        except _DECODING_ERRORS:
            raise InputError(f"{name} is not valid") from None

    def _value(self, hint: Any, stored: Any, name: str) -> Any:
        kind, inner = get_origin(hint) or hint, get_args(hint)
        if kind in (Union, UnionType):
            (present,) = (choice for choice in inner if choice is not NoneType)
            return None if stored is None else self._value(present, stored, name)
        if is_dataclass(kind):
            return self._record(kind, stored, name)
        if kind in (np.ndarray, NDArray):
            return self._array(hint, stored)
        if kind is pd.Index:
            return index_from_json(stored)
        if kind is RRandom:
            stream = RRandom(0)
            stream.state = self._array(NDArray[np.int32], stored)
            return stream
        if kind is tuple and isinstance(stored, list):
            hints = inner[:1] * len(stored) if inner[-1] is Ellipsis else inner
            return tuple(self._value(*pair, name) for pair in zip(hints, stored, strict=True))
        if kind is dict:
            return {inner[0](key): self._value(inner[1], value, name) for key, value in stored.items()}
        if type(stored) is kind or (kind is float and type(stored) is int):
            return kind(stored)
        raise TypeError

    def _record(self, kind: Any, stored: Any, name: str) -> Any:
        hints = _annotations(kind)
        if unknown := stored.keys() - hints.keys():
            raise InputError(f"{name} has {min(unknown)[:60]!r}, which only a newer flarerf may know")
        return kind(**{key: self.field(hints[key], value, f"{name}.{key}") for key, value in stored.items()})

    def _array(self, hint: Any, stored: Any) -> NDArray[Any]:
        # Each part serves once, so no file can multiply its size by repeating one.
        array = np.frombuffer(self.unused.pop(stored["part"]), _ARRAY_TYPES[stored["type"]])
        if _element(hint) not in (Any, array.dtype.type):
            raise TypeError
        return array.reshape(stored["shape"])


def _element(hint: Any) -> Any:
    """The `np.int32` of `NDArray[np.int32]`."""
    while get_args(hint):
        hint = get_args(hint)[-1]
    return hint
