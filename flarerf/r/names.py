"""R's rules for the names of columns."""

import re
from collections.abc import Iterable

_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE", "NULL"),
    *("Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"),
}


def make_name(text: str) -> str:
    """R's `make.names(text)`: `2nd try` becomes `X2nd.try`."""
    prefix = "" if text[:1].isalpha() or re.match(r"\.(?![0-9])", text) else "X"
    name = prefix + "".join(
        letter if letter.isalpha() or letter.isdecimal() or letter == "_" else "." for letter in text
    )
    return f"{name}." if name in _RESERVED else name


def make_names(texts: Iterable[str]) -> list[str]:
    """R's `make.names(texts, unique=TRUE)`. Of equal names, one that needed no change has the first claim."""
    given = list(texts)
    names = [make_name(text) for text in given]
    taken = set(names)
    last_suffix: dict[str, int] = {}
    for at in sorted(range(len(names)), key=lambda at: names[at] != given[at]):
        name = names[at]
        if name not in last_suffix:
            last_suffix[name] = 0
            continue
        while names[at] in taken:
            last_suffix[name] += 1
            names[at] = f"{name}.{last_suffix[name]}"
        taken.add(names[at])
    return names
