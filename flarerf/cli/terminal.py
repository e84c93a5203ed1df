"""How commands talk to the terminal."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import typer

from flarerf.errors import InputError


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse before the work what would fail, or lose data, after it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, so it cannot be written")
    if path.exists() and any(path.samefile(other) for other in inputs):
        raise InputError(f"{path} is an input of this command, so it will not be overwritten")
    if not (nearest := next(filter(Path.exists, path.absolute().parents))).is_dir():
        raise InputError(f"{path} cannot be written, as {nearest} is not a folder")


@contextmanager
def tree_progress(trees: int) -> Iterator[Any]:
    """A bar on a terminal's standard error. Yields its `update`, which takes `completed` or `advance`."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    console.quiet = not console.is_terminal
    with Progress(console=console, transient=True, disable=console.quiet) as bar:
        yield partial(bar.update, bar.add_task(f"Growing {trees:,} trees", total=trees))


def print_json(value: Any) -> None:
    from flarerf.workflows.fitting import as_json

    typer.echo(json.dumps(as_json(value), indent=2))


def print_table(headings: Sequence[Any], rows: Iterable[Sequence[Any]], *, notes: bool = False) -> None:
    """Names down the left and figures on the right, then any `notes`. No cell is cut to fit the window."""
    from rich.cells import cell_len

    from flarerf.workflows.wording import shown

    lines = [list(map(shown, row)) for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    typer.echo()
    for name, *figures in lines:
        gaps = [" " * (width - cell_len(cell)) for width, cell in zip(widths, [name, *figures], strict=True)]
        if notes:
            gaps[-1] = ""
        typer.echo("  ".join([name + gaps[0], *map(str.__add__, gaps[1:], figures)]))


def print_confusion(classes: Sequence[Any], counts: Any) -> None:
    from flarerf.workflows.wording import count

    if len(classes) <= 12:
        rows = ([label, *map(count, row)] for label, row in zip(classes, counts, strict=True))
        print_table(["Observed \\ predicted", *classes], rows)


def print_importance(importance: Any) -> None:
    from flarerf.workflows.wording import number

    if not importance.empty:
        top = importance.nlargest(10, importance.columns[0])
        print_table(["Most important", *top], ([name, *map(number, row)] for name, row in top.iterrows()))
