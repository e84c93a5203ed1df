"""`flarerf fit`: grow a forest on a table, and save it."""

from pathlib import Path
from typing import Annotated

import typer

from flarerf._util.files import check_outputs
from flarerf._util.progress import progress_bar
from flarerf._util.text import number
from flarerf.cli.options import (
    AsJson,
    Columns,
    Growth,
    Reading,
    Seed,
    Table,
    Threads,
    forest_option,
    given,
    with_groups,
)
from flarerf.cli.terminal import print_confusion, print_importance, print_json, print_notes


@with_groups
def fit(
    table: Table,
    selection: Columns,
    reading: Reading,
    growth: Growth,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="MODEL", help="The model file to write.")],
    seed: Seed = None,
    threads: Threads = None,
    as_json: AsJson = False,
    local_imp: Annotated[bool, forest_option("Store each row's importances.", "--local-imp")] = False,
    proximity: Annotated[bool, forest_option("Store the rows' proximities.", "--proximity")] = False,
    keep_inbag: Annotated[bool, forest_option("Store the rows that each tree drew.", "--keep-inbag")] = False,
) -> None:
    """Grow a forest on a table, save it, and show its out-of-bag error."""
    from flarerf.forest.fit import random_forest
    from flarerf.workflows.arguments import forest_options
    from flarerf.workflows.crossvalidation import overall_importance
    from flarerf.workflows.dataset import read_dataset
    from flarerf.workflows.summaries import dataset_lines, describe_dataset, describe_fit

    check_outputs([out], [table])
    dataset = read_dataset(table, reading=reading.options(), **given(selection))
    print_notes([dataset.source.skipped_rows()])
    with progress_bar("Growing trees", growth.ntree) as update:
        forest = random_forest(
            dataset.x,
            dataset.y,
            **forest_options(given(growth), dataset.y, dataset.strata, dataset.weights),
            local_imp=local_imp,
            proximity=proximity,
            keep_inbag=keep_inbag,
            seed=seed,
            threads=threads,
            progress=lambda trees: update(completed=trees),
        )
    forest.save(out)
    about = {**describe_dataset(dataset), **describe_fit(forest), "model": out}
    if as_json:
        print_json(about)
        return
    typer.echo("\n".join(dataset_lines(dataset, forest)))
    typer.echo(f"Forest: {forest.ntree:,} trees, mtry {forest.mtry}, seed {forest.seed}")
    scores = about["out_of_bag"]
    if forest.classes is None:
        typer.echo(f"Out of bag: mean squared error {number(scores['mse'])}, R² {number(scores['rsq'])}")
    else:
        typer.echo(f"Out of bag: error rate {number(scores['error'])}")
        print_confusion(forest.classes.tolist(), scores["confusion"])
    print_importance(overall_importance(forest))
    typer.echo(f"\nWrote {out}.")
