"""How commands print tables and JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

import typer

from flarerf._util.text import count, counted, number, printable

_MOST_CLASSES_ACROSS = 12


def print_notes(notes: Iterable[str | None]) -> None:
    """Say on standard error what was done to the input, so that the output stays a clean table."""
    for note in filter(None, notes):
        typer.echo(f"note: {note}", err=True)


def print_json(value: Any) -> None:
    from flarerf._util.json import json_text

    typer.echo(json_text(value), nl=False)


def print_table(
    headings: Sequence[Any],
    rows: Iterable[Sequence[Any]],
    *,
    labels: int = 1,
    notes: bool = False,
    most: int = 25,
    rest: str | None = None,
) -> None:
    """Print a blank line and a table. No cell is cut to fit the window.

    The first `labels` columns are aligned left, and so is the last if it holds `notes`. If `rest` says where
    the whole table is, as in "--json has them all", only the first `most` rows are printed.
    """
    from rich.cells import cell_len

    rows = list(rows)
    lines = [list(map(printable, row)) for row in (headings, *rows[: most if rest else None])]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    left = {*range(labels), *([len(widths) - 1] if notes else [])}

    def padded(at: int, cell: str) -> str:
        padding = " " * (widths[at] - cell_len(cell))
        return cell + padding if at in left else padding + cell

    typer.echo()
    for line in lines:
        typer.echo("  ".join(padded(at, cell) for at, cell in enumerate(line)).rstrip())
    if hidden := len(rows) + 1 - len(lines):
        typer.echo(f"... and {counted(hidden, 'more row')}; {rest}.")


def print_confusion(classes: Sequence[Any], counts: Any) -> None:
    if len(classes) > _MOST_CLASSES_ACROSS:
        typer.echo(f"\nThe confusion matrix of {len(classes):,} classes is too wide to show; --json has it.")
        return
    rows = ([label, *map(count, row)] for label, row in zip(classes, counts, strict=True))
    print_table(["Observed \\ predicted", *classes], rows)


def print_importance(importance: Any) -> None:
    if not importance.empty:
        ranked = importance.sort_values(importance.columns[0], ascending=False, kind="stable")
        rows = ([name, *map(number, values)] for name, *values in ranked.itertuples())
        print_table(["Most important", *ranked], rows, most=10, rest="--json has them all")
