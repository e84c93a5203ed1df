"""`flarerf forecast`, `train-forecast` and `verify`: the probability of a flare, and how good it is."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flarerf._util.files import check_outputs, output_folder, write_text
from flarerf._util.text import counted, printable
from flarerf.cli.build import ClassScale, JsocUrl, Retries, Timeout, Window
from flarerf.cli.options import AsJson, Table
from flarerf.cli.terminal import print_json, print_table
from flarerf.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from flarerf.solar.forecast.bulletin import Bulletin
    from flarerf.solar.forecast.card import Card

Catalogues = Annotated[
    list[Path] | None, typer.Option("--catalogue", help="A file or folder of flares. Repeatable.")
]
SwpcUrl = Annotated[str | None, typer.Option(help="The folder that holds a server's text/ and json/ lists.")]
_FORECAST_FILES = ("forecast.csv", "whole_disc.csv", "forecast.json", "forecast.html")
_VERIFY_FILES = ("verification.json", "verification.html")


def forecast(
    table: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="SHARP records. By default JSOC's newest.")
    ] = None,
    date: Annotated[str | None, typer.Option(help="That day's records, from the table or JSOC.")] = None,
    model: Annotated[Path | None, typer.Option(help="From train-forecast. By default flarerf's own.")] = None,
    catalogue: Catalogues = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Write a page, CSV and JSON here.")
    ] = None,
    archive: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add this run to a folder, for flarerf verify.")
    ] = None,
    as_json: AsJson = False,
    card: Annotated[
        bool, typer.Option("--card", help="Only show the model's data, skill and limits.")
    ] = False,
    swpc_url: SwpcUrl = None,
    jsoc_url: JsocUrl = None,
    timeout: Timeout = 60,
    retries: Retries = 2,
) -> None:
    """Give the probability of a flare of at least C, M and X, for each region and for the whole disc."""
    from flarerf.solar.catalogues.current import Swpc
    from flarerf.solar.forecast import load_model
    from flarerf.solar.forecast.issuing import Sources, issue_forecast
    from flarerf.solar.forecast.page import forecast_page
    from flarerf.solar.forecast.verification import add_to_archive
    from flarerf.solar.jsoc.client import JSOC_URL, Jsoc
    from flarerf.tables import write_table

    outputs = [out / name for name in _FORECAST_FILES] if out else []
    check_outputs([*outputs, archive and archive / "run.json"], [table, model, *(catalogue or [])])
    forecaster = load_model(model)
    if card:
        (print_json if as_json else _print_card)(forecaster.card.without_rare_scores())
        return

    notes: list[str] = []
    jsoc = Jsoc(jsoc_url or JSOC_URL, timeout=timeout, retries=retries, cache=False)
    swpc = Swpc(url=swpc_url, timeout=timeout, retries=retries, report=notes.append)
    sources = Sources(
        table=table,
        jsoc=jsoc,
        swpc=swpc if swpc_url or not table else None,
        catalogues=catalogue or (),
        notes=notes,
    )
    bulletin = issue_forecast(forecaster, sources, None if date is None else _typed_day(date))
    for note in notes:
        warnings.warn(printable(note), stacklevel=1)
    # The files come first, so that a closed pipe cannot lose them.
    archived = add_to_archive(bulletin, archive) if archive else None
    if out:
        with output_folder(out, last=_FORECAST_FILES[2:], stale=_FORECAST_FILES) as staging:
            write_table(bulletin.forecasts, staging / "forecast.csv")
            if bulletin.disc is not None:
                write_table(bulletin.disc, staging / "whole_disc.csv")
            write_text(staging / "forecast.json", bulletin.json())
            write_text(staging / "forecast.html", forecast_page(bulletin))
    if as_json:
        typer.echo(bulletin.json(), nl=False)
    else:
        _print_bulletin(bulletin)
    if archived:
        typer.echo(f"Archived as {archived}", err=as_json)
    if out:
        typer.echo(f"Page: {out / 'forecast.html'}", err=as_json)


def train_forecast(
    table: Table,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="MODEL", help="The model file to write.")],
    test_from: Annotated[
        str | None, typer.Option(metavar="DATE", help="Train before it, and measure the skill after.")
    ] = None,
    catalogue: Annotated[
        list[Path] | None,
        typer.Option("--catalogue", help="Make the labels and history from this file or folder. Repeatable."),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column with the class of the window's largest flare."),
    ] = None,
    window: Window = None,
    scale: Annotated[
        ClassScale | None, typer.Option(help="By default the table's own; science for labels that are made.")
    ] = None,
    seed: Annotated[int, typer.Option(help="It decides the trees.")] = 1,
) -> None:
    """Train a forecast model on a table from `flarerf build --daily`, or on records and a flare catalogue."""
    from flarerf.solar.forecast.training import train_on_table
    from flarerf.workflows.arguments import typed_date

    check_outputs([out], [table, *(catalogue or [])])
    model = train_on_table(
        table,
        catalogues=catalogue or (),
        label=label,
        scale=scale.value if scale else None,
        window_hours=window,
        test_from=None if test_from is None else typed_date(test_from, "--test-from"),
        seed=seed,
    )
    model.save(out)
    _print_card(model.card)
    typer.echo(f"\nWrote {out}.")


def verify(
    archive: Annotated[Path, typer.Argument(metavar="ARCHIVE", help="The folder of forecast --archive.")],
    catalogue: Catalogues = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="Write JSON and a page with reliability plots here."),
    ] = None,
    as_json: AsJson = False,
    swpc_url: SwpcUrl = None,
    timeout: Timeout = 60,
    retries: Retries = 2,
) -> None:
    """Score archived forecasts against the flares that followed."""
    from flarerf._util.json import json_text
    from flarerf.solar.catalogues.current import Swpc
    from flarerf.solar.forecast.card import how_to_read
    from flarerf.solar.forecast.page import render
    from flarerf.solar.forecast.verification import verify_archive

    check_outputs([out / name for name in _VERIFY_FILES] if out else [], [archive, *(catalogue or [])])
    swpc = Swpc(url=swpc_url, timeout=timeout, retries=retries, report=warnings.warn)
    results = verify_archive(archive, catalogue or swpc)
    if out:
        with output_folder(out, last=_VERIFY_FILES) as staging:
            write_text(staging / "verification.json", json_text({"verified": results}))
            write_text(
                staging / "verification.html", render("verification.html", archive=archive, results=results)
            )
    if as_json:
        print_json({"verified": results})
    else:
        for result in results:
            typer.echo(printable(f"{result.title()}: {result.summary()}"))
            if result.skills:
                _print_rows(result.rows(), labels=2)
            typer.echo()
        typer.echo(how_to_read())
    if out:
        typer.echo(f"Page: {out / 'verification.html'}", err=as_json)


def _typed_day(text: str) -> "pd.Timestamp":
    from flarerf.workflows.arguments import typed_date

    day = typed_date(text, "--date", whole_days=True)
    if day != day.normalize():
        raise InputError(f"--date takes a day without a time, not {text!r}")
    return day


def _print_rows(rows: list[list[str]], **options: Any) -> None:
    if len(rows) > 1:
        print_table(rows[0], rows[1:], **options)


def _print_bulletin(bulletin: "Bulletin") -> None:
    from flarerf.solar.forecast.card import SCALES

    card = bulletin.model.card
    typer.echo(f"The probability of a flare within {card.window_hours} hours. {bulletin.age()}")
    for table, rows in [(bulletin.disc, bulletin.disc_rows(7)), (bulletin.forecasts, bulletin.rows(40))]:
        _print_rows(rows, notes=True)
        if table is not None and (hidden := len(table) + 1 - len(rows)):
            typer.echo(f"... and {counted(hidden, 'more row')}; --out and --json have them all.")
    typer.echo(f"\n{SCALES[card.class_scale]}")
    for caution in bulletin.cautions():
        typer.echo(printable(caution))


def _print_card(card: "Card") -> None:
    from flarerf.solar.forecast.card import LIMITS, how_to_read

    typer.echo("\n".join(printable(f"{name}: {fact}") for name, fact in card.facts().items()))
    for subset, rows in card.skill_tables().items():
        typer.echo(f"\nSkill: {printable(subset)}", nl=False)
        _print_rows(rows, labels=2)
    if card.skills:
        typer.echo(f"\n{printable(how_to_read(card.brier_reference))}")
    typer.echo("\nLimits:" + "".join(f"\n- {limit}" for limit in LIMITS))
