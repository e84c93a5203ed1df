"""`flarerf fit`: grow a forest on a table, and save it."""

from pathlib import Path
from typing import Annotated

import typer

from flarerf._util.progress import progress_bar
from flarerf.cli.options import (
    AsJson,
    Columns,
    Growth,
    Seed,
    Table,
    Threads,
    forest_option,
    given,
    with_groups,
)
from flarerf.cli.terminal import check_output, print_confusion, print_importance, print_json


@with_groups
def fit(
    table: Table,
    selection: Columns,
    growth: Growth,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="MODEL", help="The model file to write.")],
    seed: Seed = None,
    threads: Threads = None,
    as_json: AsJson = False,
    local_imp: Annotated[bool, forest_option("Store each row's importances.", "--local-imp")] = False,
    proximity: Annotated[bool, forest_option("Store the rows' proximities.", "--proximity")] = False,
    keep_inbag: Annotated[bool, forest_option("Store each tree's bag.", "--keep-inbag")] = False,
) -> None:
    """Grow a forest on a table, save it, and show its out-of-bag error."""
    from flarerf.forest.fit import random_forest
    from flarerf.workflows.fitting import describe_fit, describe_training, forest_options, overall_importance
    from flarerf.workflows.training import read_training
    from flarerf.workflows.wording import number, training_lines

    check_output(out, table)
    training = read_training(table, **given(selection))
    with progress_bar("Growing trees", growth.ntree) as update:
        forest = random_forest(
            training.x,
            training.y,
            **forest_options(training, given(growth)),
            local_imp=local_imp,
            proximity=proximity,
            keep_inbag=keep_inbag,
            seed=seed,
            threads=threads,
            progress=lambda trees: update(completed=trees),
        )
    forest.save(out)
    about = {**describe_training(training), **describe_fit(forest), "model": out}
    if as_json:
        print_json(about)
        return
    typer.echo("\n".join(training_lines(training)))
    typer.echo(f"Forest: {forest.ntree:,} trees, mtry {forest.mtry}, seed {forest.seed}")
    scores = about["out_of_bag"]
    if forest.classes is None:
        typer.echo(f"Out of bag: mean squared error {number(scores['mse'])}, R² {number(scores['rsq'])}")
    else:
        typer.echo(f"Out of bag: error rate {number(scores['error'])}")
        print_confusion(about["classes"], scores["confusion"])
    print_importance(overall_importance(forest))
    typer.echo(f"\nWrote {out}.")
