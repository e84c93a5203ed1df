"""`flarerf reproduce`: the experiments, tables and figures of Liu et al. 2017."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flarerf.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from flarerf.paper.beyond.summary import Beyond
    from flarerf.paper.findings import Findings
    from flarerf.paper.samples import Samples


def reproduce(
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for the results.")] = Path("results"),
    data: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Your own samples, in place of the authors'.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="The paper's whole protocol: about 70 times the default's work.")
    ] = False,
    extensions: Annotated[bool, typer.Option("--extensions", help="Add the paper's future work.")] = False,
    seed: Annotated[int, typer.Option(help="Every job's seed follows from it.")] = 1,
    data_sets: Annotated[int, typer.Option(help="Undersampled data sets.")] = 100,
    repeats: Annotated[
        int | None, typer.Option(help="Runs per data set, and of each other experiment.")
    ] = None,
    ntree: Annotated[int, typer.Option(help="Trees per forest.")] = 1000,
    threads: Annotated[int | None, typer.Option(min=1, help="Jobs at once; by default one per core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Reproduce Liu et al. 2017, and write a report with every table and figure. Run it again to resume."""
    from rich.console import Console

    from flarerf.paper.protocol import FULL, Protocol
    from flarerf.paper.run import run_experiments, write_outputs

    if threads and scheduler:
        raise InputError("--threads is for a local run; a cluster's workers set their own")
    protocol = replace(FULL if full else Protocol(), seed=seed, data_sets=data_sets, ntree=ntree)
    if repeats is not None:
        protocol = protocol.with_repeats(repeats)
    console = Console(markup=False, highlight=False, emoji=False)
    samples = _choose_samples(data, console)
    findings = run_experiments(
        samples,
        protocol,
        extensions=extensions,
        checkpoints=out / "checkpoints",
        workers=scheduler or threads,
        progress=True,
    )
    report = write_outputs(findings, out)
    _print_tss(findings, console)
    _print_beyond(findings.beyond, console)
    console.print(f"Report: {report}", soft_wrap=True)


def _choose_samples(data: Path | None, console: "Console") -> "Samples":
    from flarerf.paper.printed import authors_table_source
    from flarerf.paper.samples import authors_samples, read_samples, simulated_samples
    from flarerf.solar.downloads import UnavailableError

    try:
        samples = read_samples(data) if data else authors_samples()
    except UnavailableError as error:
        console.print("Using SIMULATED data: the authors' table is not available.", style="bold red")
        console.print(
            f"  Cause: {error}.\n  For the real run, save this file in a folder and set FLARERF_DATA to it:\n"
            f"  {authors_table_source()['url']}",
            soft_wrap=True,
        )
        return simulated_samples()
    counts = ", ".join(f"{count} {letter}" for letter, count in samples.class_counts.items())
    owner = "the authors' table" if samples.source == "authors" else samples.name
    console.print(f"Using {owner}: {counts}.")
    return samples


def _print_tss(findings: "Findings", console: "Console") -> None:
    from rich import box
    from rich.table import Table

    from flarerf.paper.drawing import class_label
    from flarerf.paper.findings import EXPERIMENTS

    samples, largest = findings.study.samples, findings.largest_tss_difference
    table = Table("TSS", "Class", box=box.SIMPLE_HEAD)
    for heading in [samples.label, "SD", "Paper", *(["Difference"] if largest is not None else [])]:
        table.add_column(heading, justify="right")
    for experiment, rows in findings.tss.groupby("experiment", sort=False):
        for number, row in enumerate(rows.to_dict("records")):
            cells = [f"{row[column]:z.3f}".replace("nan", "-") for column in ("mean", "sd", "paper")]
            if largest is not None:
                cells.append(f"{row['difference']:+z.3f}")
            table.add_row("" if number else EXPERIMENTS[str(experiment)], class_label(row["class"]), *cells)
    console.print(table)
    if largest is not None:
        console.print(f"Largest difference from the paper: {largest:.3f}.")
    elif samples.source == "simulated":
        console.print("These scores are from simulated data, and say nothing about the paper.", style="red")
    else:
        console.print("The paper used other data; its scores are shown only for orientation.")


def _print_beyond(beyond: "Beyond", console: "Console") -> None:
    from flarerf.paper.beyond.bench import SCHEMES
    from flarerf.paper.beyond.summary import MEAN, PREDICTORS

    def means(name: str) -> list[dict[Any, Any]]:
        table = beyond.tables.get(name)
        return [] if table is None else table[table["class"] == MEAN].to_dict("records")

    for row in means("grouped"):
        console.print(
            f"Mean TSS of the classes: {row['random_folds']:.3f}; grouped by region, {row['tss']:.3f}."
        )
    for row in means("nested"):
        if row["model"] == "nested":
            setting = f"{SCHEMES[row['folds']]}, {PREDICTORS[row['predictors']]}".lower()
            console.print(f"Best model ({setting}): {row['tss']:.3f}.")
    for section, reason in beyond.bench.skipped.items():
        console.print(f"Skipped {section!r}: {reason}.", soft_wrap=True)
