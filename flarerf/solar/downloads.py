"""Outside files: taken from the folder `FLARERF_DATA`, else from the cache, else downloaded into it."""

import ftplib
import os
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

from flarerf._util.files import atomic_path
from flarerf.errors import FlarerfError
from flarerf.solar.remote import is_offline, request_options, with_retries

TIMEOUT_SECONDS = 20


class UnavailableError(FlarerfError):
    """There is no local copy of a file, and it could not be downloaded."""


class NotPublishedError(UnavailableError):
    """The server answered that it has no such file."""


class ChecksumError(FlarerfError):
    """A file differs from the published one."""


def is_transient(error: Exception) -> bool:
    """Whether another try at a download may succeed."""
    return type(error) is UnavailableError


def supplied_folder() -> Path | None:
    folder = os.environ.get("FLARERF_DATA")
    return Path(folder).expanduser() if folder else None


def cache_folder() -> Path:
    """`FLARERF_CACHE`, else the system's cache folder for flarerf."""
    import pooch

    return Path(os.environ.get("FLARERF_CACHE") or pooch.os_cache("flarerf")).expanduser()


def fetch(
    name: str,
    url: str,
    *,
    sha256: str | None = None,
    check: Callable[[Path], object] | None = None,
    max_age: timedelta = timedelta.max,
    timeout: float = TIMEOUT_SECONDS,
    retries: int = 0,
) -> Path:
    """Return the path of the file `name`, which may have folders, as in "goes-xrs-report/x.txt".

    The file must match `sha256`, if given. For files without a fixed checksum, `check` sees a fresh
    download first, and keeps it out of the cache by raising. A cached copy older than `max_age` is
    downloaded again, unless downloads are forbidden.
    """
    import pooch

    if (folder := supplied_folder()) and (supplied := folder / name).is_file():
        if sha256 and (found := pooch.file_hash(str(supplied))) != sha256:
            raise ChecksumError(f"{supplied} is not the published file: its SHA-256 is {found}, not {sha256}")
        return supplied

    cached = cache_folder() / name
    usable = cached.is_file() and (not sha256 or pooch.file_hash(str(cached)) == sha256)
    if usable and (is_offline() or time.time() - cached.stat().st_mtime <= max_age.total_seconds()):
        return cached
    if is_offline():
        raise UnavailableError(f"{name} is not in FLARERF_DATA or the cache, and FLARERF_OFFLINE is set")
    with atomic_path(cached) as fresh:  # The old copy stays until the new one has passed the check.
        with_retries(partial(download, url, fresh, sha256=sha256, timeout=timeout), is_transient, retries)
        if check:
            check(fresh)
    return cached


def download(url: str, path: Path, *, sha256: str | None = None, timeout: float = TIMEOUT_SECONDS) -> None:
    """Retrieve a file with pooch, and turn its failures into flarerf's errors."""
    import pooch

    pooch.get_logger().setLevel("WARNING")  # It would print two messages for each of a year's daily lists.
    if url.startswith("ftp:"):
        downloader = pooch.FTPDownloader(timeout=timeout)
    else:
        downloader = pooch.HTTPDownloader(**request_options(url, timeout))
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader)
    except (OSError, EOFError, ftplib.Error) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        if status in (404, 410) or isinstance(error, ftplib.error_perm):
            raise NotPublishedError(f"{url} does not exist ({cause})") from error
        raise UnavailableError(f"could not download {url} ({cause})") from error
    except ValueError as error:
        raise ChecksumError(f"{url} is not the published file: {error}") from None
