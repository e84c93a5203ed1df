"""The order in which R sorts text, whatever this machine's locale is."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from flarerf._util.checks import one_of

# "en" is ICU's English order, which R uses on most desktops: `control` comes before `T2D`.
# "C" is the order of the bytes, in which every capital comes before every small letter.
COLLATIONS = ["en", "C"]


def r_sorted(texts: Iterable[str], collation: str = "en") -> list[str]:
    """R's `sort(texts)`."""
    english = one_of("collation", collation, COLLATIONS) == "en"
    return sorted(texts, key=_english_collator().getSortKey if english else None)


@cache
def _english_collator() -> Any:
    import icu

    return icu.Collator.createInstance(icu.Locale("en_US"))
