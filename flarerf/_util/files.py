"""Writing files and folders so that a failure loses nothing, and checking beforehand that they can be."""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from flarerf.errors import InputError

_SCRATCH_PREFIX = ".flarerf-scratch-"


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before the work, files that could not be written or whose writing would lose data.

    Entries that are None are skipped. Scratch files that a killed run left beside the outputs are removed.
    """
    existing = [path for path in inputs if path and path.exists()]
    seen = set()
    for path in filter(None, outputs):
        _check_writable(path)
        if path.is_file() and any(map(path.samefile, existing)):
            raise InputError(f"{path} is an input of this command, so it will not be overwritten")
        if (target := path.resolve()) in seen:
            raise InputError(f"{path} is named for two outputs of this command")
        seen.add(target)
        _remove_abandoned_scratch(target.parent)


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path of the same name, whose contents go to `path` only if the block succeeds.

    A symbolic link is followed, a pipe or device is written to, and an existing file keeps its mode.
    """
    path = Path(path)
    _check_writable(path)
    streamed, target = is_stream(path), path.resolve()
    mode = stat.S_IMODE(target.stat().st_mode) if target.is_file() else None
    with _scratch_folder(None if streamed else target.parent) as folder:
        scratch = folder / path.name
        try:
            yield scratch
        except OSError as error:
            if error.filename in (str(scratch), scratch):
                error.filename = str(path)
            raise
        if streamed:
            with scratch.open("rb") as source, path.open("ab") as stream:
                shutil.copyfileobj(source, stream)
            return
        if mode is not None:
            scratch.chmod(mode)
        scratch.replace(target)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, "utf-8")


@contextmanager
def output_folder(
    folder: str | os.PathLike[str], *, last: Sequence[str], stale: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield an empty scratch folder, whose files move into `folder` only if the block succeeds.

    `last` names the files that make a folder look complete, such as its report. Their old versions are
    removed before any file is replaced, and the new ones arrive after all the others. `stale` names files
    that an earlier run may have written; those that this run does not write are removed. Other files stay.
    """
    folder = Path(folder)
    check_outputs(folder / name for name in last)
    with _scratch_folder(folder) as staging, ExitStack() as moves:
        yield staging
        written = [path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file()]
        # The stack finishes its moves in reverse order.
        for name in sorted(written, key=lambda name: name not in last):
            shutil.move(staging / name, moves.enter_context(atomic_path(folder / name)))
        for name in last:
            if (folder / name).is_file() and not is_stream(folder / name):
                (folder / name).resolve().unlink()
        for name in set(stale) - set(written):
            (folder / name).unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device or a descriptor, which is written to instead of replaced."""
    # These names stand for an open descriptor, which the shell may have pointed at a plain file.
    descriptor = str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (path.exists() and not path.is_file())


def _is_read_only(path: Path) -> bool:
    # The superuser may write anything, but a mode without write permission still states a wish.
    return not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, so it cannot be written")
    if path.exists() and _is_read_only(path):
        raise InputError(f"{path} is read-only, so it will not be overwritten")
    if is_stream(path):
        return
    nearest = next(filter(Path.exists, path.resolve().parents))
    if not nearest.is_dir():
        raise InputError(f"{path} cannot be written, as {nearest} is not a folder")
    if _is_read_only(nearest):
        raise InputError(f"{path} cannot be written, as its folder is read-only")


@contextmanager
def _scratch_folder(parent: Path | None) -> Iterator[Path]:
    """A private folder, locked while in use so that no other run takes it for abandoned."""
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=parent) as name, _locked(Path(name)):
        yield Path(name)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Yield whether the lock was had. The system releases it when its process dies."""
    descriptor, locked = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked = True
        yield locked
    finally:
        os.close(descriptor)


def _remove_abandoned_scratch(parent: Path) -> None:
    for folder in parent.glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(OSError), _locked(folder) as abandoned:
            if abandoned:
                shutil.rmtree(folder)
