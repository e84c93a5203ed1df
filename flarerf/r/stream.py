"""R's random stream."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flarerf._engine import core
from flarerf._util.checks import MAX_INTEGER, flag, one_of, whole_number
from flarerf.errors import InputError

# The first number of .Random.seed: Mersenne-Twister with inversion, and the kind of sample().
_KIND_CODES = {"rounding": 403, "rejection": 10403}
_STATE_WORDS = 624
_LARGEST_POOL = 10_000_000


class RRandom:
    """The stream that R gives after `set.seed(seed)`; without a seed, a fresh one.

    `sample_kind="rounding"` is the `sample()` of R before 3.6. A thread that draws from a stream while
    another is using it gets an error.
    """

    def __init__(self, seed: int | None = None, *, sample_kind: str = "rejection") -> None:
        if seed is None:
            seed = secrets.randbelow(MAX_INTEGER)
        self.sample_kind = one_of("sample_kind", sample_kind, list(_KIND_CODES))
        self._lock = threading.RLock()
        self.words = np.empty(_STATE_WORDS + 1, np.uint32)  # the position, then the generator's state
        core.seed_state(self.words, whole_number("seed", seed, lowest=-MAX_INTEGER) % 2**32)

    @property
    def state(self) -> NDArray[np.int32]:
        """R's `.Random.seed`, which can be assigned too."""
        return np.insert(self.words.view(np.int32), 0, _KIND_CODES[self.sample_kind])

    @state.setter
    def state(self, state: ArrayLike) -> None:
        numbers = np.asarray(state)
        if numbers.shape != (_STATE_WORDS + 2,) or numbers.dtype.kind not in "iu":
            raise InputError(f"state must be the {_STATE_WORDS + 2} integers of R's .Random.seed")
        kinds = [
            kind
            for kind, code in _KIND_CODES.items()
            if code % 100 == numbers[0] % 100 == 3 and code // 10000 == numbers[0] // 10000
        ]
        if not kinds:
            raise InputError(
                f"state begins with {numbers[0]}, so it is not from R's Mersenne-Twister generator"
            )
        words = numbers[1:].astype(np.uint32)
        if not 1 <= words[0] <= _STATE_WORDS or not (words[1] >> 31 or words[2:].any()):
            raise InputError("state is not one that R's generator can be in")
        with self.exclusive():
            self.sample_kind, self.words = kinds[0], words

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other threads from drawing until the block ends. Blocks of one thread may nest."""
        if not self._lock.acquire(blocking=False):
            raise InputError(
                "another thread is using this RRandom; give each thread a seed or an RRandom of its own"
            )
        try:
            yield
        finally:
            self._lock.release()

    def __getstate__(self) -> dict[str, Any]:
        return {"sample_kind": self.sample_kind, "words": self.words.copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def copy(self) -> "RRandom":
        twin = object.__new__(RRandom)
        twin.__setstate__(self.__getstate__())
        return twin

    def runif(self, n: int) -> NDArray[np.float64]:
        """R's `runif(n)`."""
        values = np.empty(whole_number("n", n, lowest=0))
        with self.exclusive():
            core.fill_uniform(self.words, values)
        return values

    def sample(self, n: int, size: int | None = None, replace: bool = False) -> NDArray[np.int64]:
        """R's `sample(n, size, replace) - 1`: numbers from 0 to n - 1."""
        n = whole_number("n", n, lowest=0)
        size = n if size is None else whole_number("size", size, lowest=0)
        if size > n and not (flag("replace", replace) and n):
            raise InputError(f"cannot draw {size} of {n} numbers" + (" without replacement" if n else ""))
        if replace:
            return self._draw(n, size, None)
        if n <= _LARGEST_POOL or size > n / 2:
            return self._draw(n, size, np.arange(n, dtype=np.int64))
        # For so large an n, R keeps no pool and draws again on a repeat.
        distinct: dict[int, None] = {}
        while len(distinct) < size:
            distinct.update(dict.fromkeys(self._draw(n, size - len(distinct), None).tolist()))
        return np.fromiter(distinct, np.int64, size)

    def _draw(self, n: int, size: int, pool: NDArray[np.int64] | None) -> NDArray[np.int64]:
        values = np.empty(size, np.int64)
        with self.exclusive():
            core.fill_sample(self.words, values, n, pool, self.sample_kind == "rounding")
        return values


def as_stream(seed: Any) -> RRandom:
    """A given stream itself, so that the caller's is advanced; else a new one."""
    return seed if isinstance(seed, RRandom) else RRandom(seed)
