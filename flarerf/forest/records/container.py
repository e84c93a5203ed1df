"""The outside of a model file: a version, a checksum, and compressed parts."""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa

from flarerf._util.checks import require_memory
from flarerf._util.threads import thread_pool
from flarerf.errors import InputError

_MAGIC_PREFIX = b"\x89flare"
# No file unpacks to more than this many times its size, so a small one cannot fill the memory.
MAX_EXPANSION = 64

_HEADER = struct.Struct("<8sII")  # the magic, the version, and the CRC-32 of all that follows
_COUNT = struct.Struct("<Q")
_SIZES = struct.Struct("<QQ")  # packed, then unpacked
_FRAME_BYTES = 1 << 22
_MOST_PARTS = 10_000
_OTHER_FILES = {
    b"\x1f\x8b": "; for a forest saved by R, use read_rds",
    b"\x80\x04": "; it looks like a pickle",
    b"\x80\x05": "; it looks like a pickle",
}


@dataclass(frozen=True)
class FileFormat:
    magic: bytes  # the first eight bytes, which start with `_MAGIC_PREFIX`
    version: int  # the one that is written, and the newest that is read
    holds: str  # for messages, as in "a forest"


def write_parts(file: BinaryIO, parts: Sequence[memoryview], form: FileFormat) -> None:
    def pack(piece: memoryview) -> bytes:
        return pa.Codec("zstd", 1).compress(piece, asbytes=True)

    body = [_COUNT.pack(len(parts))]
    with thread_pool(pa.cpu_count()) as pool:
        for part in parts:
            pieces = [part[start : start + _FRAME_BYTES] for start in range(0, len(part), _FRAME_BYTES)]
            frames = list(pool.map(pack, pieces) if len(pieces) > 1 else map(pack, pieces))
            body += [_SIZES.pack(sum(map(len, frames)), len(part)), *frames]
    shortest = -(-sum(map(len, parts)) // MAX_EXPANSION)
    body.append(bytes(max(0, shortest - sum(map(len, body)))))
    checksum = 0
    for piece in body:
        checksum = zlib.crc32(piece, checksum)
    file.writelines([_HEADER.pack(form.magic, form.version, checksum), *body])


def read_parts(file: BinaryIO, form: FileFormat) -> tuple[list[Any], int]:
    """Each part as an aligned buffer, and the file's version."""
    body, version = _checked_body(file, form)
    try:
        packed = _split(body)
        total = sum(size for _, size in packed)
        if total > MAX_EXPANSION * len(body):
            raise InputError("it claims to hold more than a file of its size can")
        require_memory("it", total)
        parts = [pa.Codec("zstd").decompress(part, size) if size else bytearray() for part, size in packed]
    except (struct.error, OSError):
        raise InputError("its parts are damaged") from None
    return parts, version


def _checked_body(file: BinaryIO, form: FileFormat) -> tuple[memoryview, int]:
    header = file.read(_HEADER.size)
    if not header.startswith(form.magic):
        if header.startswith(_MAGIC_PREFIX) and len(header) == _HEADER.size:
            raise InputError(f"it holds another kind of flarerf model, not {form.holds}")
        raise InputError("it is not a flarerf model file" + _OTHER_FILES.get(header[:2], ""))
    _, version, checksum = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
    if version > form.version:
        raise InputError(f"it has format {version}, but this flarerf reads {form.version}; upgrade flarerf")
    body = file.read()
    if not (version and body) or zlib.crc32(body) != checksum:
        raise InputError("its checksum is wrong, so it was cut short or altered")
    return memoryview(body), version


def _split(body: memoryview) -> list[tuple[memoryview, int]]:
    (count,) = _COUNT.unpack_from(body)
    if not 0 < count <= _MOST_PARTS:
        raise InputError(f"it claims to have {count:,} parts")
    parts, start = [], _COUNT.size
    for _ in range(count):
        packed, unpacked = _SIZES.unpack(body[start : start + _SIZES.size])
        start += _SIZES.size + packed
        parts.append((body[start - packed : start], unpacked))
    return parts
