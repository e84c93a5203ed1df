"""What catalogue downloads and JSOC queries share: retries, and how long a cached copy stays good."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

T = TypeVar("T")

RETRIES = 4
FIRST_PAUSE_SECONDS = 2.0
SHORT_LIFE = timedelta(hours=6)
# JSOC's definitive records come about 35 days late, and NOAA edits its lists.
_SETTLING_TIME = timedelta(days=90)


def with_retries(action: Callable[[], T], *, may_pass: Callable[[Exception], bool], retries: int) -> T:
    """Call `action`, again after each failure that `may_pass`, with a pause that doubles up to a minute."""
    for attempt in range(retries):
        try:
            return action()
        except Exception as error:
            if not may_pass(error):
                raise
        time.sleep(min(60, FIRST_PAUSE_SECONDS * 2**attempt))
    return action()


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def allowed_age(last_day: datetime) -> timedelta:
    """The greatest age of a usable copy of data up to `last_day`: one made after it settled never expires."""
    return max(SHORT_LIFE, utc_now() - last_day - _SETTLING_TIME)
