"""The groups of options that `fit`, `predict` and `evaluate` share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from flarerf.workflows.source import SourceOptions

Table = Annotated[Path, typer.Argument(metavar="TABLE", help="A text, Excel or Parquet file.")]
Seed = Annotated[int | None, typer.Option(help="As in R's set.seed. By default a fresh one, which is shown.")]
Threads = Annotated[int | None, typer.Option(help="By default all cores. It never changes a result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class Task(StrEnum):
    classification = "classification"
    regression = "regression"


class Streams(StrEnum):
    single = "single"
    per_tree = "per-tree"


class Splits(StrEnum):
    best = "best"
    random = "random"


class Decimal(StrEnum):
    point = "point"
    comma = "comma"


class Separator(StrEnum):
    comma = "comma"
    semicolon = "semicolon"
    tab = "tab"
    bar = "bar"
    space = "space"


_MARKS = {"point": ".", "comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


def _file(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="File", show_default=False)


def _column(text: str, *names: str, metavar: str | None = "COLUMNS") -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Columns")


def forest_option(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Forest")


Ordered = Annotated[
    list[str] | None,
    _column("An ordered factor, as in size=small,large. Repeatable.", metavar="COLUMN=LEVELS"),
]


@dataclass
class Reading:
    """What a file cannot say about itself."""

    missing: Annotated[
        list[str] | None, _file("Cells that mean missing, as in -200,none.", metavar="CODES")
    ] = None
    decimal: Annotated[Decimal | None, _file("The decimal mark, for numbers like 1,234.")] = None
    encoding: Annotated[str | None, _file("If not UTF-8, UTF-16 or Windows-1252.", metavar="NAME")] = None
    separator: Annotated[Separator | None, _file("What stands between the cells.")] = None
    header: Annotated[bool | None, _file("Whether the first row holds names.", "--header/--no-header")] = None

    def options(self) -> "SourceOptions":
        from flarerf.workflows.source import SourceOptions

        return SourceOptions(
            missing=[
                code.strip() for entry in self.missing or () for code in entry.split(",") if code.strip()
            ],
            decimal=_MARKS.get(self.decimal or ""),
            encoding=self.encoding,
            separator=_MARKS.get(self.separator or ""),
            header=self.header,
        )


@dataclass
class Columns:
    """The arguments of `read_dataset`."""

    target: Annotated[str, _column("The column to predict.", "--target", "-t", metavar="COLUMN")]
    task: Annotated[Task | None, _column("Needed when the target holds whole numbers.", metavar=None)] = None
    columns: Annotated[list[str] | None, _column("Use only these predictors, as in a,b,c.")] = None
    include: Annotated[list[str] | None, _column("Use these too, though they look like ids or dates.")] = None
    exclude: Annotated[list[str] | None, _column("Do not use these.")] = None
    factors: Annotated[list[str] | None, _column("Read these as labels, just as typed.", "--factor")] = None
    ordered: Ordered = None
    weights: Annotated[str | None, _column("Each row's weight in the draws.", metavar="COLUMN")] = None
    strata: Annotated[str | None, _column("The groups that --sampsize names.", metavar="COLUMN")] = None
    drop_missing: Annotated[
        bool,
        _column("Skip rows with missing values, instead of filling them.", "--drop-missing", metavar=None),
    ] = False


@dataclass
class Growth:
    """Options of `random_forest`."""

    ntree: Annotated[int, forest_option("The number of trees.")] = 500
    mtry: Annotated[int | None, forest_option("Columns tried at each node. By default R's.")] = None
    nodesize: Annotated[int | None, forest_option("A node this small is a leaf: 1, or 5 in regression.")] = (
        None
    )
    maxnodes: Annotated[int | None, forest_option("The most leaves in a tree.")] = None
    replace: Annotated[bool, forest_option("Draw each tree's rows with replacement.")] = True
    sampsize: Annotated[
        str | None, forest_option("Rows per tree: 200, or no=50,yes=50.", metavar="SIZES")
    ] = None
    classwt: Annotated[str | None, forest_option("Class priors: no=1,yes=3.", metavar="WEIGHTS")] = None
    cutoff: Annotated[str | None, forest_option("Divides the votes: no=0.7,yes=0.3.", metavar="SHARES")] = (
        None
    )
    importance: Annotated[bool, forest_option("Measure permutation importance.", "--importance")] = False
    n_perm: Annotated[int, forest_option("Shuffles per column and tree, in regression.")] = 1
    corr_bias: Annotated[bool, forest_option("Correct a regression's bias.", "--corr-bias")] = False
    splits: Annotated[Splits, forest_option("'random' grows extremely randomised trees.")] = Splits.best
    streams: Annotated[Streams, forest_option("'per-tree' uses every core; 'single' equals R.")] = (
        Streams.single
    )


def given(group: Any) -> dict[str, Any]:
    """A group's options that have a value, with choices as plain text."""
    values = vars(group).items()
    return {
        name: str(value) if isinstance(value, StrEnum) else value
        for name, value in values
        if value is not None
    }


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each dataclass parameter as options, and hand the command the dataclass."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(own[name].annotation).parameters
        for name, parameter in own.items()
        if is_dataclass(parameter.annotation)
    }
    flat = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in own.items()
        for member in groups.get(name, {name: parameter}).values()
    ]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        made = {
            name: own[name].annotation(**{field: values.pop(field) for field in fields})
            for name, fields in groups.items()
        }
        command(**values, **made)

    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
