"""Keyword queries to JSOC's `jsoc_info`: checked, retried and cached. Values stay text.

The requests are those of JSOC's own client, drms, which cannot be given a time-out or a proxy of its own.
"""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import filterfalse
from pathlib import Path
from typing import Any

import pandas as pd

from flarerf._util.files import atomic_path
from flarerf.errors import FlarerfError, InputError
from flarerf.solar import remote
from flarerf.solar.downloads import UnavailableError, cache_folder
from flarerf.solar.parameters import T_REC_FORMAT

JSOC_URL = "http://jsoc.stanford.edu/cgi-bin/ajax/"
CADENCE = pd.Timedelta(minutes=12)
UNKNOWN_KEYWORD = "Invalid KeyLink"
# A week of all patches is about 20,000 records, and the server stops at 75,000 or fewer.
_MOST_SLOTS_IN_RANGE = 7 * 120
_MOST_SLOTS_IN_LIST = 31
_OPTIONAL_KEYWORDS = {"LAT_FWT"}  # Only the map of the disc needs it.
_VALUES = {
    "HARPNUM": r"\d+",
    "T_REC": r"\d{4}\.\d\d\.\d\d_\d\d:\d\d:\d\d(\.0+)?_TAI",
    "QUALITY": r"0x[0-9a-f]{1,8}|-?\d+",
    "NOAA_ARS": r"\d+( *, *\d+)*|MISSING|",
}
_NUMBER = rf"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)|MISSING|{UNKNOWN_KEYWORD}"


class JsocError(FlarerfError):
    """JSOC did not give a whole and valid answer."""


class _TransientError(JsocError):
    """A failure that another try may cure."""


class Jsoc:
    """A client for series whose prime keys are HARPNUM and T_REC, and whose other keywords are numbers."""

    def __init__(
        self, url: str = JSOC_URL, *, timeout: float = 120, retries: int = remote.RETRIES, cache: bool = True
    ) -> None:
        remote.check_limits(timeout, retries)
        self.url, self.timeout, self.retries = remote.folder_address(url, "JSOC"), timeout, retries
        self.cache = cache
        self.fetch_times: list[datetime] = []
        """When each reply that was used came from the server, which for a cached one is earlier than now."""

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
            if remote.utc_now() - datetime.fromisoformat(fetched) <= life or not remote.may_connect(self.url):
                self.fetch_times.append(datetime.fromisoformat(fetched))
                return records
        return None

    def _ask(self, record_set: str, keywords: list[str]) -> pd.DataFrame | None:
        """The records, or None if the server cut its reply short, which it does without saying so."""
        if not remote.may_connect(self.url):
            raise UnavailableError("records are needed from JSOC, but FLARERF_OFFLINE is set")

        def attempt() -> pd.DataFrame | None:
            try:
                reply = self._request(op="rs_list", ds=record_set, key=",".join(keywords))
                columns = {column["name"]: column["values"] for column in reply.get("keywords", [])}
                records = pd.DataFrame(columns, dtype=object)
                if len(records) < int(self._request(op="rs_summary", ds=record_set)["count"]):
                    return None
                return _checked(records, keywords)
            except (ValueError, LookupError, TypeError):
                raise _TransientError("its reply is not JSON of the expected form") from None

        try:
            return remote.with_retries(
                attempt, lambda error: isinstance(error, _TransientError), self.retries
            )
        except JsocError as error:
            advice = "; run again to resume" if self.cache and isinstance(error, _TransientError) else ""
            asked = re.sub(",.*,", ",...,", record_set)
            raise JsocError(f"JSOC failed on {asked}: {error}{advice}") from error

    def _request(self, **query: str) -> Any:
        import requests

        try:
            options = remote.request_options(self.url, self.timeout)
            response = requests.get(self.url + "jsoc_info", query, **options)
        except requests.Timeout:
            raise _TransientError(f"it timed out after {self.timeout:g} s") from None
        except requests.RequestException as error:
            raise _TransientError(f"the connection failed ({type(error).__name__})") from error
        if (code := response.status_code) != 200:
            raise (_TransientError if code >= 500 or code in (408, 429) else JsocError)(f"HTTP {code}")
        reply = json.loads(response.content.decode("latin-1"))
        if (status := reply["status"]) != 0:
            # Status 1 means that the server understood the query and refuses it.
            kind = JsocError if status == 1 else _TransientError
            raise kind(f"{reply.get('error', '')} [status={status}]".strip())
        return reply


def _checked(records: pd.DataFrame, keywords: list[str]) -> pd.DataFrame:
    if records.empty:  # Such a reply has no columns.
        return pd.DataFrame(columns=keywords, dtype=object)
    for keyword in keywords:
        values = set(map(str, records[keyword].tolist()))
        if values == {UNKNOWN_KEYWORD} and keyword not in _OPTIONAL_KEYWORDS:
            raise JsocError(f"the series has no keyword {keyword}")
        valid = re.compile(_VALUES.get(keyword, _NUMBER), re.IGNORECASE | re.ASCII)
        if (junk := next(filterfalse(valid.fullmatch, values), None)) is not None:
            raise _TransientError(f"it gave {keyword} the value {junk[:40]!r}")
    return records[keywords]
