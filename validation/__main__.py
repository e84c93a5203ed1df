"""`python -m validation`: compare flarerf with live R."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from flarerf._util.checks import thread_count
from flarerf._util.files import write_text
from flarerf.errors import FlarerfError
from validation.answers import answers_of_flarerf
from validation.cases import CASES_IN_CI
from validation.judge import DIFFERENT, EQUAL, judge
from validation.own_table import own_case
from validation.report import Outcome, parity_report, run_numbered, totals

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def cases(
    count: Annotated[int, typer.Option(min=1, help="How many of the numbered cases to run.")] = CASES_IN_CI,
    first: Annotated[int, typer.Option(min=0, help="The number of the first.")] = 0,
    report: Annotated[Path, typer.Option(help="Where to write the report.")] = Path("results/parity.md"),
    workers: Annotated[int | None, typer.Option(min=1, help="Processes; by default one per core.")] = None,
) -> None:
    """Compare seeded random and real tables under every job and option, and write a parity report."""
    outcomes = []
    # Each worker has an R of its own, and R cannot be forked safely.
    pool = ProcessPoolExecutor(min(thread_count(workers), count), multiprocessing.get_context("spawn"))
    try:
        running = pool.map(run_numbered, range(first, first + count))
        for outcome in track(running, "Comparing", count, console=Console(stderr=True), transient=True):
            outcomes.append(outcome)
            if outcome.worst.result == DIFFERENT:
                print(outcome, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    write_text(report, parity_report(outcomes))
    print(totals(outcomes), f"The report is {report}.", sep="\n")
    raise typer.Exit(any(outcome.worst.result == DIFFERENT for outcome in outcomes))


@app.command()
def table(
    path: Annotated[Path, typer.Argument(help="A CSV file.")],
    options: Annotated[list[str] | None, typer.Argument(help="Such as mtry=6 'classwt=[1,3]'.")] = None,
    target: Annotated[
        str | None, typer.Option(help="The column to predict; without it, unsupervised.")
    ] = None,
    task: Annotated[str | None, typer.Option(help="classification, for a target of numbers.")] = None,
    drop: Annotated[list[str] | None, typer.Option(help="A column to leave out; may be repeated.")] = None,
    seed: Annotated[int, typer.Option(help="As in set.seed.")] = 1,
    sample_kind: Annotated[str, typer.Option(help="rounding is R's sample() before 3.6.")] = "rejection",
    sep: Annotated[str, typer.Option(help="The character between fields.")] = ",",
    dec: Annotated[str, typer.Option(help="The decimal mark.")] = ".",
    strings_as_factors: Annotated[
        bool, typer.Option(help="Read text as factors, as R did before 4.0.")
    ] = False,
    collation: Annotated[
        str, typer.Option(help="How flarerf sorts text: en or C. R uses your locale.")
    ] = "en",
    seconds: Annotated[float, typer.Option(min=1, help="R's limit of processor time.")] = 3600,
) -> None:
    """Let R and flarerf each read your file and grow a forest, and name the first thing that differs."""
    reading = {"sep": sep, "dec": dec, "strings_as_factors": strings_as_factors, "collation": collation}
    case = own_case(path, options or [], target=target, task=task, drop=drop or [], **reading)
    case = replace(case, seed=seed, sample_kind=sample_kind, seconds=seconds)
    # Bad input gets flarerf's own message here, before R spends any time on it.
    answers_of_flarerf(case)
    outcome = Outcome(str(path), [], judge(case))
    print(outcome)
    if "the table's levels" in outcome.worst.detail:
        print("Your R sorts text in another order. Choose yours with --collation here, and in fr.read_csv.")
    raise typer.Exit(outcome.worst.result != EQUAL)


if __name__ == "__main__":
    try:
        app(prog_name="python -m validation")
    except (FlarerfError, OSError) as error:
        sys.exit(f"error: {error}")
