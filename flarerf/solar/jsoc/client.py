"""Keyword queries to JSOC through `drms`: checked, retried and cached. Values stay text."""

import gzip
import hashlib
import http.client
import ipaddress
import json
import re
import socket
import urllib.request
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import filterfalse
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit

import drms
import pandas as pd

from flarerf._util.files import atomic_path
from flarerf.errors import FlarerfError, InputError
from flarerf.solar import remote
from flarerf.solar.downloads import UnavailableError, cache_folder, is_offline
from flarerf.solar.parameters import T_REC_FORMAT

JSOC_URL = "http://jsoc.stanford.edu/cgi-bin/ajax/"
CADENCE = pd.Timedelta(minutes=12)
UNKNOWN_KEYWORD = "Invalid KeyLink"
# A week of all patches is about 20,000 records, and the server stops at 75,000 or fewer.
_MOST_SLOTS_IN_RANGE = 7 * 120
_MOST_SLOTS_IN_LIST = 31
# drms raises the last three for replies that are not JSON, or not the JSON that it expects.
_FAULTS = (drms.DrmsError, OSError, http.client.HTTPException, ValueError, KeyError, AttributeError)
_VALUES = {
    "HARPNUM": r"\d+",
    "T_REC": r"\d{4}\.\d\d\.\d\d_\d\d:\d\d:\d\d(\.0+)?_TAI",
    "QUALITY": r"0x[0-9a-f]{1,8}|-?\d+",
    "NOAA_ARS": r"\d+( *, *\d+)*|MISSING|",
}
_NUMBER = rf"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)|MISSING|{UNKNOWN_KEYWORD}"


class JsocError(FlarerfError):
    """JSOC did not give a whole and valid answer."""


class Jsoc:
    """A client for series whose prime keys are HARPNUM and T_REC, and whose other keywords are numbers."""

    def __init__(
        self, url: str = JSOC_URL, *, timeout: float = 120, retries: int = remote.RETRIES, cache: bool = True
    ) -> None:
        if not re.match(r"https?://[^/]", url):
            raise InputError(f"JSOC's address must start with http:// or https://, unlike {url!r}")
        if not 0 < timeout <= 86_400 or retries < 0:
            raise InputError("the time-out must be above 0 and at most a day, and retries at least 0")
        self.url, self.timeout, self.retries = url.rstrip("/") + "/", timeout, retries
        self.cache = cache
        self.fetch_times: list[datetime] = []
        """When each reply that was used came from the server, which for a cached one is earlier than now."""
        server = drms.ServerConfig(name="JSOC", cgi_baseurl=self.url, cgi_jsoc_info="jsoc_info")
        self._client, self._counter = drms.Client(server), drms.HttpJsonClient(server)

    def query(self, series: str, times: pd.DatetimeIndex, keywords: Sequence[str]) -> pd.DataFrame:
        """Every patch's records at `times`, which are one or more 12-minute slots in TAI, in order."""
        if not re.fullmatch(r"\w+\.\w+", series) or not all(re.fullmatch(r"\w+", key) for key in keywords):
            raise InputError(f"not a JSOC series and its keywords: {series!r}, {list(keywords)!r}")
        if not isinstance(times, pd.DatetimeIndex) or times.empty or (times != times.floor(CADENCE)).any():
            raise InputError("JSOC's record times are multiples of 12 minutes")
        is_range = len(times) > 1 and bool((times[1:] - times[:-1] == CADENCE).all())
        stamps = (times[[0, -1]] if is_range else times).strftime(T_REC_FORMAT)
        record_set = f"{series}[][{('-' if is_range else ',').join(stamps)}]"
        key = hashlib.sha256(json.dumps([self.url, record_set, list(keywords)]).encode()).hexdigest()
        path = cache_folder() / "jsoc" / f"{key}.json.gz"
        if (records := self._cached(path, times.max()) if self.cache else None) is not None:
            return records

        if len(times) <= (_MOST_SLOTS_IN_RANGE if is_range else _MOST_SLOTS_IN_LIST):
            records = self._ask(record_set, list(keywords))
        if records is None:
            if len(times) == 1:
                raise JsocError(f"JSOC sends fewer records than it counts for {record_set}")
            halves = times[: len(times) // 2], times[len(times) // 2 :]
            records = pd.concat([self.query(series, half, keywords) for half in halves], ignore_index=True)
        self.fetch_times.append(remote.utc_now())
        if self.cache:
            entry = {"fetched": self.fetch_times[-1].isoformat(), "columns": records.to_dict("list")}
            with atomic_path(path) as scratch:
                scratch.write_bytes(gzip.compress(json.dumps(entry).encode(), compresslevel=3))
        return records

    def _cached(self, path: Path, last_time: datetime) -> pd.DataFrame | None:
        # A damaged entry is fetched again, like an absent one.
        with suppress(OSError, EOFError, ValueError, KeyError, zlib.error):
            entry = json.loads(gzip.decompress(path.read_bytes()))
            records, fetched = pd.DataFrame(entry["columns"], dtype=object), entry["fetched"]
            # A series that has nothing for these times may yet be extended.
            life = remote.SHORT_LIFE if records.empty else remote.allowed_age(last_time)
            if remote.utc_now() - datetime.fromisoformat(fetched) <= life or not self._may_connect():
                self.fetch_times.append(datetime.fromisoformat(fetched))
                return records
        return None

    def _is_loopback(self) -> bool:
        address = urlsplit(self.url)
        with suppress(ValueError):
            host = address.hostname or ""
            return "@" not in address.netloc and (
                host == "localhost" or ipaddress.ip_address(host).is_loopback
            )
        return False

    def _may_connect(self) -> bool:
        return self._is_loopback() or not is_offline()

    def _ask(self, record_set: str, keywords: list[str]) -> pd.DataFrame | None:
        """The records, or None if the server cut its reply short, which it does without saying so."""
        if not self._may_connect():
            raise UnavailableError("records are needed from JSOC, but FLARERF_OFFLINE is set")

        def attempt() -> pd.DataFrame | None:
            records = self._client.query(record_set, key=keywords, convert_numeric=False)
            summary = self._counter.rs_summary(record_set)
            if summary["status"] != 0:
                raise drms.DrmsQueryError(f"{summary.get('error', '')} [status={summary['status']}]")
            if len(records) < int(summary["count"]):
                return None
            return _checked(records, keywords, record_set)

        try:
            with _connection(self.timeout, direct=self._is_loopback()):
                return remote.with_retries(attempt, may_pass=_may_pass, retries=self.retries)
        except _FAULTS as error:
            cause = "its reply is not JSON" if isinstance(error, json.JSONDecodeError) else str(error).strip()
            cause = f"HTTP {error.code}" if isinstance(error, HTTPError) else cause
            advice = "; run again to resume" if _may_pass(error) else ""
            raise JsocError(f"JSOC failed on {record_set[:60]}: {cause}{advice}") from error


def _may_pass(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code >= 500 or error.code in (408, 429)
    # Status 1 is the server program's considered refusal.
    return isinstance(error, _FAULTS) and "[status=1]" not in str(error)


def _checked(records: pd.DataFrame, keywords: list[str], record_set: str) -> pd.DataFrame:
    if records.empty:  # drms gives it no columns
        return pd.DataFrame(columns=keywords, dtype=object)
    for keyword in keywords:
        values = set(map(str, records[keyword].tolist()))
        if values == {UNKNOWN_KEYWORD}:
            raise JsocError(f"JSOC's series {record_set.partition('[')[0]} has no keyword {keyword}")
        valid = re.compile(_VALUES.get(keyword, _NUMBER), re.IGNORECASE | re.ASCII)
        if (junk := next(filterfalse(valid.fullmatch, values), None)) is not None:
            raise ValueError(f"it gave {keyword} the value {junk[:40]!r}")
    return records[keywords].astype(object)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: object, **options: object) -> None:
        return None


@contextmanager
def _connection(timeout: float, *, direct: bool) -> Iterator[None]:
    """drms takes its time-out and its proxies from process-wide settings, so set those for a while."""
    old_timeout, old_opener = socket.getdefaulttimeout(), vars(urllib.request).get("_opener")
    socket.setdefaulttimeout(timeout)
    if direct:  # neither a proxy nor a redirect may carry a loopback query off this machine
        urllib.request.install_opener(
            urllib.request.build_opener(urllib.request.ProxyHandler({}), _NoRedirects)
        )
    try:
        yield
    finally:
        socket.setdefaulttimeout(old_timeout)
        urllib.request.install_opener(old_opener)
