"""The old name of `printable`, until `flarerf forecast` has moved to it."""

from flarerf._util.text import printable as shown

__all__ = ["shown"]
