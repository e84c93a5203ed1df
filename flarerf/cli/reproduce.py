"""`flarerf reproduce`: the experiments, tables and figures of Liu et al. 2017."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flarerf.cli.terminal import print_table
from flarerf.errors import InputError

if TYPE_CHECKING:
    from flarerf.paper.findings import Findings
    from flarerf.paper.samples import Samples


def reproduce(
    out: Annotated[Path, typer.Option("--out", "-o", help="Folder for the results.")] = Path("results"),
    data: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Your own samples, in place of the authors'.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="The paper's whole protocol: about 60 times the default's work.")
    ] = False,
    extensions: Annotated[bool, typer.Option("--extensions", help="Add the paper's future work.")] = False,
    seed: Annotated[int, typer.Option(help="Every job's seed follows from it.")] = 1,
    data_sets: Annotated[int, typer.Option(help="Undersampled data sets.")] = 100,
    repeats: Annotated[
        int | None, typer.Option(help="Runs per data set, and of each other experiment.")
    ] = None,
    ntree: Annotated[int, typer.Option(help="Trees per forest.")] = 1000,
    r_version: Annotated[
        str,
        typer.Option(help="The randomForest to equal: 4.7, or the paper's 4.6-12 with the sampler of its R."),
    ] = "4.7",
    threads: Annotated[int | None, typer.Option(min=1, help="Jobs at once; by default one per core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Reproduce Liu et al. 2017, and write a report with every table and figure. Run it again to resume."""
    from flarerf.paper.protocol import FULL, Protocol
    from flarerf.paper.run import check_folder, run_experiments, write_outputs

    if threads and scheduler:
        raise InputError("--threads is for a local run; a cluster's workers set their own")
    protocol = replace(
        FULL if full else Protocol(), seed=seed, data_sets=data_sets, ntree=ntree, r_version=r_version
    )
    if repeats is not None:
        protocol = protocol.with_repeats(repeats)
    check_folder(out, data)
    samples = _choose_samples(data)
    findings = run_experiments(
        samples,
        protocol,
        extensions=extensions,
        checkpoints=out / "checkpoints",
        workers=scheduler or threads,
        progress=True,
    )
    report = write_outputs(findings, out)
    _print_tss(findings)
    _print_beyond(findings)
    typer.echo(f"Report: {report}")


def _choose_samples(data: Path | None) -> "Samples":
    from flarerf.paper.printed import authors_table_source
    from flarerf.paper.samples import authors_samples, read_samples, simulated_samples
    from flarerf.solar.downloads import UnavailableError

    try:
        samples = read_samples(data) if data else authors_samples()
    except UnavailableError as error:
        typer.secho("Using SIMULATED data: the authors' table is not available.", fg="red", bold=True)
        typer.echo(
            f"  Cause: {error}.\n  For the real run, save this file in a folder and set FLARERF_DATA to it:\n"
            f"  {authors_table_source()['url']}"
        )
        return simulated_samples()
    counts = ", ".join(f"{count} {letter}" for letter, count in samples.class_counts.items())
    owner = "the authors' table" if samples.source == "authors" else samples.name
    typer.echo(f"Using {owner}: {counts}.")
    return samples


def _print_tss(findings: "Findings") -> None:
    from flarerf.paper.drawing import class_label
    from flarerf.paper.findings import SCORED

    samples, largest = findings.study.samples, findings.largest_tss_difference
    headings = {"mean": samples.label, "sd": "SD", "paper": "Paper", "difference": "Difference"}
    tss = findings.tss
    titles = tss["experiment"].map(SCORED).mask(tss["experiment"].duplicated(), "")
    figures = tss.filter(list(headings)).map(lambda value: f"{value:z.3f}".replace("nan", "-"))
    rows = zip(titles, map(class_label, tss["class"]), *figures.T.to_numpy(), strict=True)
    print_table(["TSS", "Class", *figures.rename(columns=headings)], rows, labels=2)
    if largest is not None:
        typer.echo(f"\nLargest difference from the paper: {largest:.3f}.")
    elif samples.source == "simulated":
        typer.secho("\nThese scores are from simulated data, and say nothing about the paper.", fg="red")
    else:
        typer.echo("\nThe paper used other data; its scores are shown only for orientation.")


def _print_beyond(findings: "Findings") -> None:
    from flarerf.paper.extension_tables import MEAN, PREDICTORS
    from flarerf.paper.study import FOLD_KINDS

    def means(name: str) -> list[dict[Any, Any]]:
        table = findings.beyond.get(name)
        return [] if table is None else table[table["class"] == MEAN].to_dict("records")

    for row in means("grouped"):
        typer.echo(
            f"Mean TSS of the classes: {row['random_folds']:.3f}; grouped by region, {row['tss']:.3f}."
        )
    for row in means("nested"):
        if row["model"] == "nested":
            setting = f"{FOLD_KINDS[row['folds']]}, {PREDICTORS[row['predictors']]}".lower()
            typer.echo(f"Best model ({setting}): {row['tss']:.3f}.")
    for section, reason in findings.study.skipped.items():
        typer.echo(f"Skipped {section!r}: {reason}.")
