"""`flarerf profile`: where the time of a fit goes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flarerf.cli.options import AsJson, Task
from flarerf.cli.terminal import print_json, print_table
from flarerf.errors import InputError

if TYPE_CHECKING:
    from flarerf.forest.profile import Profile


def profile(
    table: Annotated[
        Path | None,
        typer.Argument(metavar="[TABLE]", help="Your own table. By default a fold of the paper's."),
    ] = None,
    target: Annotated[
        str | None, typer.Option("--target", "-t", help="Your table's column to predict.")
    ] = None,
    task: Annotated[Task | None, typer.Option(help="Needed when the target holds whole numbers.")] = None,
    ntree: Annotated[int | None, typer.Option(help="By default 500; the paper's 1000 on its fold.")] = None,
    mtry: Annotated[int | None, typer.Option(help="By default R's; the paper's 6 on its fold.")] = None,
    nodesize: Annotated[int | None, typer.Option(help="A node this small is a leaf.")] = None,
    importance: Annotated[bool, typer.Option("--importance", help="Measure permutation importance.")] = False,
    seed: Annotated[int, typer.Option(help="As in R's set.seed.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Grow a forest on one core, and show the time of each stage and each size of node."""
    from flarerf.forest.profile import profile_fit

    name, x, y, options = _workload(table, target, task)
    chosen = {"ntree": ntree, "mtry": mtry, "nodesize": nodesize}
    options |= {option: value for option, value in chosen.items() if value is not None}
    result = profile_fit(x, y, importance=importance, seed=seed, **options)
    about = {
        "data": name,
        "rows": len(x),
        "columns": len(result.forest.schema.names),
        "ntree": result.forest.ntree,
        "mtry": result.forest.mtry,
        **{
            field: getattr(result, field)
            for field in ("vector_path", "seconds", "nodes", "gaps", "draws", "nanoseconds_per_gap", "routes")
        },
        "stages": result.stages.to_dict("index"),
        "by_node_size": result.by_node_size.to_dict("records"),
    }
    if as_json:
        print_json(about)
    else:
        _print_profile(about, result)


def _workload(
    table: Path | None, target: str | None, task: Task | None
) -> tuple[str, Any, Any, dict[str, Any]]:
    if (table is None) != (target is None):
        raise InputError("give a TABLE and its --target together, or neither for the paper's data")
    if table is None or target is None:
        from flarerf.paper.fold import FOLD_OPTIONS, paper_fold

        source, x, y = paper_fold()
        name = "a fold of the paper's data" if source == "authors" else "a fold of simulated data"
        return name, x, y, dict(FOLD_OPTIONS)
    from flarerf.workflows.dataset import read_dataset

    dataset = read_dataset(table, target, task=task and str(task))
    return str(table), dataset.x.roughfixed(), dataset.y, {}


def _print_profile(about: dict[str, Any], result: "Profile") -> None:
    typer.echo(
        "Data: {data}, {rows:,} rows by {columns:,} columns\n"
        "Forest: {ntree:,} trees, mtry {mtry}, in {seconds:.3f} s on the {vector_path} path\n"
        "Work: {nodes:,} nodes, {gaps:,} candidate splits at {nanoseconds_per_gap:.2f} ns each, "
        "{draws:,} draws".format(**about)
    )
    print_table(
        ["Stage", "ms", "Share"],
        (
            [stage, f"{1e3 * seconds:.1f}", f"{share:.1%}"]
            for stage, seconds, share in result.stages.itertuples()
        ),
    )
    print_table(
        ["Route", "Columns searched"], ([name, f"{count:,}"] for name, count in result.routes.items())
    )
    print_table(
        ["Rows in node", "Nodes", "Candidates", "Sort ms", "Search ms", "Partition ms", "ns each"],
        (
            [
                f"{low:,} to {high:,}",
                f"{nodes:,}",
                f"{gaps:,}",
                *(f"{1e3 * time:.1f}" for time in times),
                f"{rate:.2f}",
            ]
            for low, high, nodes, gaps, *times, rate in result.by_node_size.itertuples(index=False)
        ),
    )
