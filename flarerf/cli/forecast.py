"""`flarerf forecast` and `flarerf train-forecast`: the chance of a flare within 24 hours."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flarerf.cli.build import ClassScale, JsocUrl, Retries, Timeout
from flarerf.cli.options import AsJson, Table
from flarerf.cli.terminal import check_output, print_table
from flarerf.errors import FlarerfError, InputError

if TYPE_CHECKING:
    import pandas as pd

    from flarerf.solar.forecast.card import Card

Catalogues = Annotated[
    list[Path] | None, typer.Option("--catalogue", help="A file or folder of earlier flares. Repeatable.")
]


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
    as_json: AsJson = False,
    card: Annotated[
        bool, typer.Option("--card", help="Only show the model's data, skill and limits.")
    ] = False,
    jsoc_url: JsocUrl = None,
    timeout: Timeout = 60,
    retries: Retries = 2,
) -> None:
    """Give each region's chance of a flare of at least C, M and X within 24 hours."""
    from flarerf._util.files import write_text
    from flarerf.solar import forecast as forecasting
    from flarerf.solar.forecast.bulletin import Bulletin
    from flarerf.solar.forecast.card import SCALES
    from flarerf.solar.forecast.history import with_history
    from flarerf.tables import write_table

    files = {kind: out / f"forecast.{kind}" for kind in ("html", "json", "csv")} if out else {}
    for path in files.values():
        check_output(path, *filter(None, [table, model]), *(catalogue or []))
    forecaster = forecasting.load_model(model)
    if card:
        _print_card(forecaster.card)
        return
    day, scale = None if date is None else _typed_day(date), forecaster.card.scale
    if table:
        records, source = _from_table(table, day, None if catalogue else scale), table.name
    else:
        from flarerf.solar.forecast.live import newest_records, records_of_day
        from flarerf.solar.jsoc.client import JSOC_URL, Jsoc

        jsoc = Jsoc(jsoc_url or JSOC_URL, timeout=timeout, retries=retries, cache=False)
        records, source = newest_records(jsoc) if day is None else records_of_day(jsoc, day)
    if forecaster.history and (catalogue or not table):
        try:
            records = with_history(records, scale, catalogue or ())
        except FlarerfError as error:
            if catalogue:
                raise
            warnings.warn(f"earlier flares are not used, as {error}", stacklevel=1)

    bulletin = Bulletin(forecasting.forecast(records, forecaster), source, forecaster.card)
    if as_json:
        typer.echo(bulletin.json(), nl=False)
    else:
        typer.echo(f"The chance of a flare within 24 hours of each record. {bulletin.age()}")
        headings, *rows = bulletin.rows()
        print_table(headings, rows, notes=True)
        typer.echo(f"\n{SCALES[scale]}")
    if files:
        write_table(bulletin.forecasts, files["csv"])
        write_text(files["json"], bulletin.json())
        write_text(files["html"], bulletin.page())
        typer.echo(f"Page: {files['html']}", err=as_json)


def train_forecast(
    table: Table,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="MODEL", help="The model file to write.")],
    test_from: Annotated[
        str | None, typer.Option(metavar="DATE", help="Train before it, and measure the skill after.")
    ] = None,
    catalogue: Catalogues = None,
    scale: Annotated[
        ClassScale | None, typer.Option(help="The labels' scale. By default as built, else operational.")
    ] = None,
    seed: Annotated[int, typer.Option(help="It decides the folds and the trees.")] = 1,
) -> None:
    """Train a forecast model on a table from `flarerf build --daily`."""
    from flarerf.solar.built import read_provenance, sha256_of
    from flarerf.solar.forecast import read_records, train_model
    from flarerf.solar.forecast.history import with_history
    from flarerf.tables.dates import typed_date

    check_output(out, table, *(catalogue or []))
    cut = None if test_from is None else typed_date(test_from, "--test-from")
    records, provenance = read_records(table, labelled=True), read_provenance(table) or {}
    own_scale = scale.value if scale else provenance.get("class_scale", "operational")
    if catalogue:
        records = with_history(records, own_scale, catalogue)
    data = f"{table.name}, SHA-256 {sha256_of(table)}"
    model = train_model(records, data=data, scale=own_scale, test_from=cut, seed=seed)
    model.save(out)
    _print_card(model.card)
    typer.echo(f"\nWrote {out}.")


def _typed_day(text: str) -> "pd.Timestamp":
    from flarerf.tables.dates import typed_date

    day = typed_date(text, "--date", whole_days=True)
    if day != day.normalize():
        raise InputError(f"--date takes a day without a time, not {text!r}")
    return day


def _from_table(path: Path, day: "pd.Timestamp | None", scale: str | None) -> "pd.DataFrame":
    """`scale` is the one that the table's own history must be on."""
    from flarerf.solar.built import read_provenance
    from flarerf.solar.forecast import read_records

    records, built_scale = read_records(path), (read_provenance(path) or {}).get("class_scale", scale)
    if scale and "past_class_24h" in records and built_scale != scale:
        raise InputError(f"{path} has classes on the {built_scale} scale; build it with --scale {scale}")
    if day is None:
        return records
    if "T_REC" not in records:
        raise InputError(f"--date needs a column of times, such as T_REC, and {path} has none")
    if not (chosen := records["T_REC"].dt.normalize() == day).any():
        raise InputError(f"{path} has no record of {day:%F}")
    return records[chosen]


def _print_card(card: "Card") -> None:
    from flarerf.solar.forecast.card import LIMITS
    from flarerf.workflows.wording import shown

    typer.echo("\n".join(shown(f"{name}: {fact}") for name, fact in card.facts().items()))
    if card.skills:
        headings, *rows = card.skill_rows()
        print_table(headings, rows)
    typer.echo("\nLimits:" + "".join(f"\n- {limit}" for limit in LIMITS))
