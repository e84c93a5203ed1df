"""`flarerf predict`: a saved forest's answers for a table."""

from pathlib import Path
from typing import Annotated

import typer

from flarerf.cli.options import AsJson, Table, Threads
from flarerf.cli.terminal import check_output, print_json
from flarerf.errors import InputError


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From flarerf fit, or R's .rds file.")],
    table: Table,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write a .csv, .tsv, .xlsx or .parquet file instead.")
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's share of the votes.")] = False,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMNS", help="Copy these columns, as in id,date.")
    ] = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Copy every column.")] = False,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Leave the answer empty for rows with gaps.")
    ] = False,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Print a forest's answer for each row of a table, as CSV."""
    import flarerf
    from flarerf.tables import write_table
    from flarerf.workflows.prediction import predict_table

    if out:
        if as_json or out.suffix.lower() == ".json":
            raise InputError("--out writes a table; for a JSON file, use --json > FILE")
        check_output(out, model, table)
    forest = flarerf.read_rds(model) if model.suffix.lower() == ".rds" else flarerf.load(model)
    answers = predict_table(
        forest,
        table,
        keep=None if keep_all else keep or (),
        proba=proba,
        drop_missing=drop_missing,
        threads=threads,
    )
    if unanswered := answers["predicted"].isna().sum():
        typer.echo(
            f"warning: no answer for the rows with gaps ({unanswered:,} of {len(answers):,})", err=True
        )
    if as_json:
        print_json(answers.astype(object).to_dict("records"))
    else:
        write_table(answers, out)
