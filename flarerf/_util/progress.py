"""The progress bar. It is drawn on standard error, and only if that is a terminal."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def progress_bar(
    title: str, total: float, *, completed: float = 0, shown: bool = True
) -> Iterator[Callable[..., None]]:
    """Yield a function that takes `advance=` or `completed=`. Any thread may call it."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    console.quiet = not (shown and console.is_terminal)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=console.quiet) as bar:
        yield partial(bar.update, bar.add_task(escape(title), total=total, completed=int(completed)))


def track(items: Collection[Item], title: str) -> Iterator[Item]:
    """Iterate over `items` under a progress bar."""
    with progress_bar(title, len(items)) as update:
        for item in items:
            yield item
            update(advance=1)
