"""`flarerf predict`: a saved forest's answers for a table."""

from pathlib import Path
from typing import Annotated

import typer

from flarerf._util.files import check_outputs
from flarerf.cli.options import AsJson, Ordered, Reading, Table, Threads, with_groups
from flarerf.cli.terminal import print_json, print_notes
from flarerf.errors import InputError


@with_groups
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From flarerf fit, or saved in R.")],
    table: Table,
    reading: Reading,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write a .csv, .tsv, .xlsx or .parquet file instead.")
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's share of the votes.")] = False,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMNS", help="Copy these columns, as in id,date.")
    ] = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Copy every column.")] = False,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Give no answer for rows with missing values.")
    ] = False,
    ordered: Ordered = None,
    r_ties: Annotated[
        bool, typer.Option("--r-ties", help="Settle tied votes as R does, by draws that run down the rows.")
    ] = False,
    model_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which model, if R's file holds several.")
    ] = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Print a forest's answer for each row of a table, as CSV."""
    from flarerf.forest.io.opening import open_model
    from flarerf.tables import write_table
    from flarerf.workflows.prediction import predict_table

    if out:
        if as_json or out.suffix.lower() == ".json":
            raise InputError("--out writes a table; for a JSON file, use --json > FILE")
        check_outputs([out], [model, table])
    answers, notes = predict_table(
        open_model(model, model_name),
        table,
        reading.options(),
        keep=None if keep_all else keep or (),
        ordered=ordered or (),
        proba=proba,
        drop_missing=drop_missing,
        r_ties=r_ties,
        threads=threads,
    )
    print_notes(notes)
    if as_json:
        print_json(answers)
    else:
        write_table(answers, out)
