"""The errors that flarerf raises on purpose. Commands print them as one line."""


class FlarerfError(Exception):
    """Something outside the program went wrong; the message says what."""


class InputError(FlarerfError, ValueError):
    """Data, a file or an option cannot be used; the message names the cause."""
