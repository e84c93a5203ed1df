"""`flarerf evaluate`: cross-validate forests on a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flarerf.cli.options import AsJson, Columns, Growth, Seed, Table, Threads, given, with_groups
from flarerf.cli.terminal import (
    check_output,
    print_confusion,
    print_importance,
    print_json,
    print_table,
    tree_progress,
)

if TYPE_CHECKING:
    from flarerf.modelling.assessment import Assessment


@with_groups
def evaluate(
    table: Table,
    selection: Columns,
    growth: Growth,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Write a report with plots here.")
    ] = None,
    folds: Annotated[int, typer.Option(help="Folds, balanced by class or by quantile.")] = 10,
    repeats: Annotated[int, typer.Option(help="How often to draw the folds anew.")] = 1,
    seed: Seed = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Score forests on a table by cross-validation."""
    import secrets

    from flarerf.forest.checks import MAX_INTEGER
    from flarerf.forest.stream import RRandom
    from flarerf.modelling.assessment import Assessment
    from flarerf.modelling.crossvalidation import cross_validate, random_splits
    from flarerf.modelling.fitting import forest_options
    from flarerf.modelling.training import read_training

    files = [out / name for name in ("report.html", "results.json", "predictions.csv")] if out else []
    for path in files:
        check_output(path, table)
    training = read_training(table, **given(selection))
    seed = secrets.randbelow(MAX_INTEGER) if seed is None else seed
    stream, options = RRandom(seed), forest_options(training, given(growth))
    splits = random_splits(training, folds, repeats, stream)
    with tree_progress(len(splits) * growth.ntree) as update:
        outcomes = cross_validate(
            training, splits, options, stream, threads=threads, advance=lambda trees: update(advance=trees)
        )
    assessment = Assessment(training, outcomes, seed)
    if as_json:
        print_json(assessment.describe())
    else:
        _print_scores(assessment)
    if files:
        from flarerf.modelling.report import write_report

        write_report(assessment, *files)
        typer.echo(f"\nReport: {files[0]}", err=as_json)


def _print_scores(assessment: "Assessment") -> None:
    from flarerf.modelling.assessment import SCORE_NAMES
    from flarerf.modelling.wording import number, training_lines

    repeats = len(assessment.repeats)
    typer.echo("\n".join(training_lines(assessment.training)))
    typer.echo(
        f"Folds: {assessment.folds}"
        + f", drawn {repeats} times" * (repeats > 1)
        + f", seed {assessment.seed}"
    )
    scores = assessment.scores.set_axis(["Forest", "SD", "Baseline"], axis="columns").rename(
        index=SCORE_NAMES
    )
    tables = {"Score": scores if repeats > 1 else scores.drop(columns="SD")}
    classes = assessment.training.y.classes
    if classes is not None:
        tables["Class"] = assessment.by_class.rename(columns=SCORE_NAMES)
    for corner, table in tables.items():
        print_table([corner, *table], ([name, *map(number, row)] for name, row in table.iterrows()))
    if classes is not None:
        print_confusion(classes.tolist(), assessment.confusion)
    print_importance(assessment.importance)
