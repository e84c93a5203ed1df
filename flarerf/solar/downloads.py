"""Outside files: taken from the folder `FLARERF_DATA`, else from the cache, else downloaded into it."""

import os
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import pooch

from flarerf._util.files import atomic_path
from flarerf.errors import FlarerfError

TIMEOUT_SECONDS = 20


class UnavailableError(FlarerfError):
    """There is no local copy of a file, and it could not be downloaded."""


class NotPublishedError(UnavailableError):
    """The server answered that it has no such file."""


class ChecksumError(FlarerfError):
    """A file differs from the published one."""


def is_offline() -> bool:
    """Whether `FLARERF_OFFLINE` forbids downloads."""
    return os.environ.get("FLARERF_OFFLINE", "").strip().lower() not in ("", "0", "false", "no")


def cache_folder() -> Path:
    """`FLARERF_CACHE`, else the system's cache folder for flarerf."""
    return Path(os.environ.get("FLARERF_CACHE") or pooch.os_cache("flarerf")).expanduser()


def fetch(
    name: str,
    url: str,
    *,
    sha256: str | None = None,
    check: Callable[[Path], object] | None = None,
    max_age: timedelta | None = None,
) -> Path:
    """Return the path of the file `name`, which may have folders, as in "goes-xrs-report/x.txt".

    Every copy must match `sha256`, if given. For files without a fixed checksum, `check` sees a fresh
    download first, and keeps it out of the cache by raising. A cached copy older than `max_age` is
    downloaded again, unless downloads are forbidden.
    """
    folder = os.environ.get("FLARERF_DATA")
    if folder and (supplied := Path(folder).expanduser() / name).is_file():
        _verify(supplied, sha256, str(supplied))
        return supplied

    cached = cache_folder() / name
    if cached.is_file() and (is_offline() or not _is_stale(cached, max_age)):
        _verify(cached, sha256, str(cached))
        return cached

    if is_offline():
        raise UnavailableError(f"{name} is not in FLARERF_DATA or the cache, and FLARERF_OFFLINE is set")
    with atomic_path(cached) as scratch:
        _download(url, scratch)
        _verify(scratch, sha256, url)
        if check:
            check(scratch)
    return cached


def _is_stale(path: Path, max_age: timedelta | None) -> bool:
    return max_age is not None and time.time() - path.stat().st_mtime > max_age.total_seconds()


def _verify(path: Path, sha256: str | None, origin: str) -> None:
    if sha256 and (found := pooch.file_hash(str(path))) != sha256:
        raise ChecksumError(f"{origin} is not the published file: its SHA-256 is {found}, not {sha256}")


def _download(url: str, path: Path) -> None:
    # Opened here, so that a full or read-only disk is not taken for a network failure.
    with path.open("wb") as output:
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, output, None)
        except OSError as error:
            if not hasattr(error, "response"):
                raise
            status = getattr(error.response, "status_code", None)
            if status in (404, 410):
                raise NotPublishedError(f"{url} does not exist (HTTP {status})") from error
            cause = f"HTTP {status}" if status else type(error).__name__
            raise UnavailableError(f"could not download {url} ({cause})") from error
