"""The `flarerf` command. Each command imports its work when it runs, so that `--help` is quick."""

import io
import sys
import warnings
from functools import cache, partial
from typing import Annotated

import typer

from flarerf.cli.build import build
from flarerf.cli.evaluate import evaluate
from flarerf.cli.fit import fit
from flarerf.cli.forecast import forecast, train_forecast, verify
from flarerf.cli.predict import predict
from flarerf.cli.profile import profile
from flarerf.cli.reproduce import reproduce
from flarerf.errors import FlarerfError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(reproduce)
app.command()(fit)
app.command()(predict)
app.command()(evaluate)
app.command()(build)
app.command()(forecast)
app.command()(train_forecast)
app.command()(verify)
app.command()(profile)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"flarerf {version('flarerf')}")
        raise typer.Exit


@app.callback()
def describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Random forests that equal R's, and solar flare prediction with them."""


def main() -> None:
    """Run a command, turning bad input and failed file access into a plain message and exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Printed tables are UTF-8, as written ones are.
    say_once = cache(partial(typer.echo, err=True))  # Each fold's forest may give the same warning.
    warnings.showwarning = lambda message, *_, **__: say_once(f"warning: {message}")
    try:
        app()
    except OSError as error:
        sys.exit(f"error: {': '.join(map(str, filter(None, [error.filename, error.strerror or error])))}")
    except (FlarerfError, MemoryError) as error:
        sys.exit(f"error: {str(error) or 'out of memory'}")
