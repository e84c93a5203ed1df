"""What all use of the network shares: when it is allowed, retries, and how long a cached copy stays good."""

import ipaddress
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from urllib.parse import urlsplit

from flarerf.errors import InputError

T = TypeVar("T")

RETRIES = 4
FIRST_PAUSE_SECONDS = 2.0
SHORT_LIFE = timedelta(hours=6)
# JSOC's definitive records come about 35 days late, and later after an outage. NOAA edits its lists too.
SETTLING_TIME = timedelta(days=180)


def is_offline() -> bool:
    """Whether `FLARERF_OFFLINE` forbids downloads."""
    return os.environ.get("FLARERF_OFFLINE", "").strip().lower() not in ("", "0", "false", "no")


def folder_address(url: str, server: str) -> str:
    """A user's address of a folder on a web server, with its closing slash."""
    if not re.match(r"https?://[^/]", url):
        raise InputError(f"{server}'s address must start with http:// or https://, unlike {url!r}")
    return url.rstrip("/") + "/"


def is_loopback(url: str) -> bool:
    with suppress(ValueError):
        address = urlsplit(url)
        host = address.hostname or ""
        return "@" not in address.netloc and (host == "localhost" or ipaddress.ip_address(host).is_loopback)
    return False


def may_connect(url: str) -> bool:
    """Offline, a server on this machine may still be asked."""
    return is_loopback(url) or not is_offline()


def request_options(url: str, timeout: float) -> dict[str, Any]:
    """Arguments for `requests`. Neither a proxy nor a redirect may take a loopback request elsewhere."""
    direct = {"proxies": {"no_proxy": urlsplit(url).hostname}, "allow_redirects": False}
    return {"timeout": timeout, **(direct if is_loopback(url) else {})}


def check_limits(timeout: float, retries: int) -> None:
    if not 0 < timeout <= 86_400 or retries < 0:
        raise InputError("the time-out must be above 0 and at most a day, and retries at least 0")


def with_retries(action: Callable[[], T], is_transient: Callable[[Exception], bool], retries: int) -> T:
    """Call `action`, and again after each transient failure, with a pause that doubles up to a minute."""
    for attempt in range(retries):
        try:
            return action()
        except Exception as error:
            if not is_transient(error):
                raise
        time.sleep(min(60, FIRST_PAUSE_SECONDS * 2**attempt))
    return action()


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def allowed_age(last_day: datetime) -> timedelta:
    """The greatest age of a usable copy of data up to `last_day`: one made after it settled never expires."""
    return max(SHORT_LIFE, utc_now() - last_day - SETTLING_TIME)
