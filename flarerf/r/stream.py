"""R's random stream."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flarerf._engine import core
from flarerf._util.checks import MAX_INTEGER, flag, is_number, one_of, whole_number
from flarerf.errors import InputError
from flarerf.r import _samplers

# The first number of .Random.seed: Mersenne-Twister with inversion, and the kind of sample().
_KIND_CODES = {"rounding": 403, "rejection": 10403}
_STATE_WORDS = 624
_LARGEST_POOL = 10_000_000
_MOST_WEIGHTS_TO_SCAN = 200  # With more sizeable weights than this, R uses the alias method.
_COARSE_STEPS = 2**27  # rnorm joins two draws, as one has too few bits for the tails.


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
        # The first word is the position, and the rest are the generator's state.
        self.words = np.empty(_STATE_WORDS + 1, np.uint32)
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

    def runif(self, n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> NDArray[np.float64]:
        """R's `runif(n, min, max)`. As in R, the ends are recycled, and equal ones use no draw."""
        n = whole_number("n", n, lowest=0)
        if isinstance(min, float) and isinstance(max, float) and (min, max) == (0, 1):
            return self._uniforms(n)
        lows = _recycled("min", min, n)
        widths = _recycled("max", max, n) - lows
        if (widths < 0).any():
            raise InputError("min must not be above max")
        drawn = widths > 0
        lows[drawn] += widths[drawn] * self._uniforms(int(drawn.sum()))
        return lows

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> NDArray[np.float64]:
        """R's `rnorm(n, mean, sd)`. As in R, `mean` and `sd` are recycled, and an `sd` of 0 uses no draw."""
        n = whole_number("n", n, lowest=0)
        means, spreads = _recycled("mean", mean, n), _recycled("sd", sd, n)
        if (spreads < 0).any():
            raise InputError("sd must not be negative")
        drawn = spreads > 0
        coarse, fine = self._uniforms(2 * int(drawn.sum())).reshape(-1, 2).T
        normal = (np.floor(_COARSE_STEPS * coarse) + fine) / _COARSE_STEPS
        _samplers.to_normal_quantiles(normal)
        means[drawn] += spreads[drawn] * normal
        return means

    def sample(
        self, n: int, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        """R's `sample(n, size, replace, prob) - 1`: numbers from 0 to n - 1.

        A fractional `size`, such as `0.7 * n`, is rounded down.
        """
        n, replace = whole_number("n", n, lowest=0), flag("replace", replace)
        size = n if size is None else size
        size = whole_number("size", int(size) if is_number(size) and 0 < size < np.inf else size, lowest=0)
        if size > n and not (replace and n):
            raise InputError(f"cannot draw {size} of {n} numbers" + (" without replacement" if n else ""))
        if prob is not None:
            return self._weighted(_shares(prob, n, 1 if replace else size), size, replace)
        if replace:
            return self._draw(n, size, None)
        if n <= _LARGEST_POOL or size > n / 2:
            return self._draw(n, size, np.arange(n, dtype=np.int64))
        # For so large an n, R keeps no pool and draws again on a repeat.
        distinct: dict[int, None] = {}
        while len(distinct) < size:
            distinct.update(dict.fromkeys(self._draw(n, size - len(distinct), None).tolist()))
        return np.fromiter(distinct, np.int64, size)

    def _weighted(self, shares: NDArray[np.float64], size: int, replace: bool) -> NDArray[np.int64]:
        if replace and np.count_nonzero(len(shares) * shares > 0.1) > _MOST_WEIGHTS_TO_SCAN:
            return self._by_alias(shares, size)
        items, uniforms = np.arange(len(shares), dtype=np.int64), self._uniforms(size)
        _samplers.sort_downwards(shares, items)
        if replace or size < 2:
            return items[np.searchsorted(np.cumsum(shares[:-1]), uniforms)]
        _samplers.take_without_replacement(shares, items, uniforms)
        return items[:size]

    def _by_alias(self, shares: NDArray[np.float64], size: int) -> NDArray[np.int64]:
        """Walker's method: choose an item evenly, and then either keep it or take its alias."""
        n = len(shares)
        heights, aliases = shares * n, np.arange(n, dtype=np.int64)
        short, tall = np.flatnonzero(heights < 1), np.flatnonzero(heights >= 1)
        _samplers.fill_aliases(heights, np.append(short, tall[::-1]), len(short), aliases)
        if self.sample_kind == "rounding":
            places = self._uniforms(size) * n
            items = places.astype(np.int64)
            return np.where(places < heights[items] + items, items, aliases[items])
        items, uniforms, done = np.empty(size, np.int64), np.empty(size), 0
        with self.exclusive():
            while done < size:
                # Rejection uses an unknown number of draws, so look ahead and then spend only those used.
                ahead = self.copy()._uniforms(3 * (size - done) + 100)
                pairs, used = _samplers.pair_indices_with_uniforms(ahead, n, items[done:], uniforms[done:])
                self._uniforms(used)
                done += pairs
        return np.where(uniforms < heights[items], items, aliases[items])

    def _uniforms(self, size: int) -> NDArray[np.float64]:
        values = np.empty(size)
        with self.exclusive():
            core.fill_uniform(self.words, values)
        return values

    def _draw(self, n: int, size: int, pool: NDArray[np.int64] | None) -> NDArray[np.int64]:
        values = np.empty(size, np.int64)
        with self.exclusive():
            core.fill_sample(self.words, values, n, pool, self.sample_kind == "rounding")
        return values


def _finite_numbers(name: str, values: Any) -> NDArray[np.float64]:
    numbers = np.ravel(values)
    if numbers.dtype.kind not in "biuf" or not len(numbers) or not np.isfinite(numbers).all():
        raise InputError(f"{name} must hold finite numbers")
    return numbers.astype(np.float64)


def _recycled(name: str, values: ArrayLike, n: int) -> NDArray[np.float64]:
    numbers = _finite_numbers(name, values)
    return np.tile(numbers, n // len(numbers) + 1)[:n]


def _shares(prob: ArrayLike, n: int, positive: int) -> NDArray[np.float64]:
    """The weights divided by their sum, which R adds in order and in doubles."""
    weights = _finite_numbers("prob", prob)
    if len(weights) != n or (weights < 0).any():
        raise InputError(f"prob must hold {n:,} weights, none of them negative")
    if np.count_nonzero(weights) < max(positive, 1):
        raise InputError(f"prob has too few weights above zero: the draw needs {max(positive, 1):,}")
    return weights / np.cumsum(weights)[-1]


def as_stream(seed: Any) -> RRandom:
    """A given stream itself, so that the caller's is advanced; else a new one."""
    return seed if isinstance(seed, RRandom) else RRandom(seed)
