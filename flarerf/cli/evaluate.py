"""`flarerf evaluate`: cross-validate forests on a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flarerf._util.files import check_outputs
from flarerf._util.progress import progress_bar
from flarerf._util.text import printable
from flarerf.cli.options import AsJson, Columns, Growth, Reading, Seed, Table, Threads, given, with_groups
from flarerf.cli.terminal import print_confusion, print_importance, print_json, print_notes, print_table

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
    reading: Reading,
    growth: Growth,
    testing: Testing,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Write a report with plots here.")
    ] = None,
    at_least: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Also score the event of this class or a higher one.")
    ] = None,
    resamples: Annotated[
        int, typer.Option(min=0, max=10**6, help="Bootstrap draws; 0 gives no intervals.")
    ] = 1000,
    seed: Seed = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Score forests on a table by cross-validation."""
    import secrets

    from flarerf._util.checks import MAX_INTEGER
    from flarerf.r.stream import RRandom
    from flarerf.workflows.arguments import forest_options
    from flarerf.workflows.assessment import Assessment
    from flarerf.workflows.crossvalidation import cross_validate
    from flarerf.workflows.dataset import read_dataset
    from flarerf.workflows.events import define_event
    from flarerf.workflows.splitting import draw_design
    from flarerf.workflows.summaries import describe_assessment

    if out:
        check_outputs([out / name for name in ("report.html", "results.json", "predictions.csv")], [table])
    dataset, event = read_dataset(table, reading=reading.options(), **given(selection)), None
    print_notes([dataset.source.skipped_rows()])
    if at_least is not None:
        dataset, event = define_event(dataset, at_least)
    seed = secrets.randbelow(MAX_INTEGER) if seed is None else seed
    stream, options = RRandom(seed), forest_options(given(growth), dataset.y, dataset.strata, dataset.weights)
    design = draw_design(dataset, stream, **given(testing))
    with progress_bar("Growing trees", len(design.splits) * growth.ntree) as update:
        outcomes = cross_validate(
            dataset,
            design.splits,
            options,
            stream,
            event=event,
            threads=threads,
            advance=lambda trees: update(advance=trees),
        )
    assessment = Assessment(dataset, design, outcomes, seed, resamples, event)
    if as_json:
        print_json(describe_assessment(assessment))
    else:
        _print_scores(assessment, f"{out / 'results.json' if out else '--json'} has them all")
    if out:
        from flarerf.workflows.report import write_report

        write_report(assessment, out)
        typer.echo(f"\nReport: {out / 'report.html'}", err=as_json)


def _print_scores(assessment: "Assessment", rest: str) -> None:
    from flarerf.workflows.summaries import class_rows, dataset_lines, design_line, event_line, score_rows

    def print_rows(rows: list[list[str]]) -> None:
        print_table(rows[0], rows[1:], rest=rest)

    typer.echo("\n".join([*dataset_lines(assessment.dataset), design_line(assessment)]))
    if assessment.event:
        typer.echo(f"\nAt least {printable(assessment.event.label)}: {event_line(assessment)}")
        print_rows(score_rows(assessment, assessment.event_scores))
        typer.echo("\nThe class with the most votes:")
    print_rows(score_rows(assessment, assessment.scores))
    if (classes := assessment.dataset.y.classes) is not None:
        print_rows(class_rows(assessment))
        print_confusion(classes.tolist(), assessment.confusion)
    print_importance(assessment.importance)
