"""`flarerf evaluate`: cross-validate forests on a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flarerf._util.progress import progress_bar
from flarerf.cli.options import AsJson, Columns, Growth, Seed, Table, Threads, given, with_groups
from flarerf.cli.terminal import (
    check_output,
    print_confusion,
    print_importance,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from flarerf.workflows.assessment import Assessment


def _option(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Folds")


@dataclass
class Testing:
    """The arguments of `draw_design`."""

    folds: Annotated[int, _option("Folds, balanced by class or by quantile; or test periods.")] = 10
    repeats: Annotated[int, _option("How often to draw folds and forests anew.")] = 1
    group: Annotated[
        list[str] | None,
        _option(
            "Keep rows that share a value on one side. By default, regions and patches.", metavar="COLUMNS"
        ),
    ] = None
    no_group: Annotated[bool, _option("Let a region lie on both sides.", "--no-group")] = False
    time: Annotated[str | None, _option("Train on earlier rows, and test on later.", metavar="COLUMN")] = None
    test_from: Annotated[list[str] | None, _option("Where a test period begins.", metavar="DATE")] = None


@with_groups
def evaluate(
    table: Table,
    selection: Columns,
    growth: Growth,
    testing: Testing,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Write a report with plots here.")
    ] = None,
    resamples: Annotated[
        int, typer.Option(min=0, max=10**6, help="Of the bootstrap; 0 for no intervals.")
    ] = 1000,
    seed: Seed = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Score forests on a table by cross-validation."""
    import secrets

    from flarerf._util.checks import MAX_INTEGER
    from flarerf.r.stream import RRandom
    from flarerf.workflows.assessment import Assessment
    from flarerf.workflows.crossvalidation import cross_validate
    from flarerf.workflows.fitting import forest_options
    from flarerf.workflows.splitting import draw_design
    from flarerf.workflows.training import read_training

    files = [out / name for name in ("report.html", "results.json", "predictions.csv")] if out else []
    for path in files:
        check_output(path, table)
    training = read_training(table, **given(selection))
    seed = secrets.randbelow(MAX_INTEGER) if seed is None else seed
    stream, options = RRandom(seed), forest_options(training, given(growth))
    design = draw_design(training, stream, **given(testing))
    with progress_bar("Growing trees", len(design.splits) * growth.ntree) as update:
        outcomes = cross_validate(
            training,
            design.splits,
            options,
            stream,
            threads=threads,
            advance=lambda trees: update(advance=trees),
        )
    assessment = Assessment(training, design, outcomes, seed, resamples)
    if as_json:
        print_json(assessment.describe())
    else:
        _print_scores(assessment)
    if files:
        from flarerf.workflows.report import write_report

        write_report(assessment, *files)
        typer.echo(f"\nReport: {files[0]}", err=as_json)


def _print_scores(assessment: "Assessment") -> None:
    from flarerf.workflows.wording import design_line, score_tables, training_lines

    typer.echo("\n".join([*training_lines(assessment.training), design_line(assessment)]))
    for headings, *rows in score_tables(assessment):
        print_table(headings, rows)
    if (classes := assessment.training.y.classes) is not None:
        print_confusion(classes.tolist(), assessment.confusion)
    print_importance(assessment.importance)
