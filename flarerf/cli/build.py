"""`flarerf build`: a sample table from NOAA's flare catalogues and JSOC."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flarerf._util.files import check_outputs
from flarerf._util.text import counted, some
from flarerf.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from flarerf.solar.built import Built
    from flarerf.solar.catalogues.catalogue import Catalogue
    from flarerf.solar.samples.build import Steps
    from flarerf.solar.samples.rules import Rules

_RUNS_SHOWN = 6


class Preset(StrEnum):
    default = "default"
    paper = "paper"


class ClassScale(StrEnum):
    operational = "operational"
    science = "science"


def _option(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


JsocUrl = Annotated[str | None, _option("JSOC", "The folder of a server's jsoc_info.")]
Timeout = Annotated[float, _option("Network", "Seconds to wait for a reply.")]
Window = Annotated[
    int | None, typer.Option(metavar="HOURS", help="How long a label looks ahead: 12 to 72. By default 24.")
]
Retries = Annotated[int, _option("Network", "Further tries after a failure.")]


def build(
    out: Annotated[Path, typer.Option("--out", "-o", help="The table: .csv, .tsv, .xlsx or .parquet.")],
    first: Annotated[str, typer.Option("--from", help="First year, month or day.")] = "2010-05-01",
    last: Annotated[str, typer.Option("--to", help="Last year, month or day.")] = "2016-12-31",
    daily: Annotated[bool, typer.Option("--daily", help="A row per patch and day, quiet ones too.")] = False,
    window: Window = None,
    catalogue: Annotated[
        list[Path] | None, _option("Flares", "A catalogue file or folder, in place of NOAA's. Repeatable.")
    ] = None,
    source: Annotated[
        list[str] | None, _option("Flares", "goes-xrs-report, ncei-report or swpc-events. Repeatable.")
    ] = None,
    scale: Annotated[
        ClassScale, _option("Flares", "Class scale. The paper's is operational: 0.7 times science.")
    ] = ClassScale.operational,
    flares: Annotated[Path | None, _option("Flares", "Also write the merged flare table here.")] = None,
    preset: Annotated[Preset, _option("Rules", "'paper' follows Table 5 most closely.")] = Preset.default,
    longitude: Annotated[float | None, _option("Rules", "Limit in degrees: 70, or the paper's 68.")] = None,
    keep_unlocated: Annotated[
        bool, _option("Rules", "Keep flares that lack a position.", "--keep-unlocated")
    ] = False,
    corrections: Annotated[
        list[Path] | None, _option("Rules", "Your own table of start and region. Repeatable.")
    ] = None,
    paper_corrections: Annotated[bool, _option("Rules", "Apply Table 5's region corrections.")] = True,
    compare: Annotated[Path | None, _option("Rules", "List the differences from Table 5 here.")] = None,
    parameters: Annotated[bool, _option("JSOC", "Fetch the magnetic parameters.")] = True,
    lorentz: Annotated[bool, _option("JSOC", "Add the three Lorentz keywords to SHARP's ten.")] = True,
    jsoc_url: JsocUrl = None,
    timeout: Timeout = 120,
    retries: Retries = 4,
) -> None:
    """Build a table of flaring regions from NOAA's catalogues and JSOC. Run it again to resume."""
    import pandas as pd

    from flarerf.solar.built import provenance_path, write_built
    from flarerf.solar.catalogues.sources import DAILY_SOURCES, SAMPLE_SOURCES, load_catalogue
    from flarerf.solar.jsoc.client import JSOC_URL, Jsoc
    from flarerf.solar.samples import build as builder
    from flarerf.solar.samples import rules as rule
    from flarerf.solar.samples.daily import window_of
    from flarerf.tables import write_table

    paper = preset == Preset.paper
    if daily and (paper or compare or keep_unlocated or longitude is not None or not parameters):
        raise InputError(
            "--daily has no use for --preset, --longitude, --keep-unlocated, --compare or --no-parameters"
        )
    if window is not None and not daily:
        raise InputError("--window needs --daily")
    if catalogue and source:
        raise InputError("--catalogue replaces NOAA's sources, so it cannot be used with --source")
    check_outputs([out, provenance_path(out), flares, compare], [*(catalogue or []), *(corrections or [])])
    days = builder.span(_period(first, "--from")[0], _period(last, "--to")[1])
    rules = replace(rule.PAPER_RULES if paper else rule.Rules(), keep_unlocated=keep_unlocated)
    if longitude is not None:
        rules = replace(rules, longitude_limit=longitude)
    jsoc = Jsoc(jsoc_url or JSOC_URL, timeout=timeout, retries=retries)
    own_edits = [rule.read_corrections(path) for path in corrections or []]
    ahead = window_of(window)
    if parameters:
        days = builder.definitive_span(jsoc, days)

    sources = source or (DAILY_SOURCES if daily else SAMPLE_SOURCES[: 1 if paper else None])
    merged = load_catalogue(
        days, paths=catalogue or (), sources=sources, scale=scale.value, need_regions=not paper
    )
    for table in own_edits:
        builder.check_corrections(table, merged, days)
    edits = pd.concat([rule.paper_corrections(errata=paper)[: None if paper_corrections else 0], *own_edits])
    if daily:
        built, steps = builder.build_daily(
            merged, days, jsoc, corrections=edits, lorentz=lorentz, window=ahead
        )
    else:
        built, steps = builder.build_samples(
            merged, days, jsoc if parameters else None, rules=rules, corrections=edits, lorentz=lorentz
        )

    written = write_built(built, out)
    if flares:
        write_table(merged.flares[merged.flares["start"].dt.normalize().isin(days)], flares)
    _print_summary(built)
    if compare or paper:
        _compare_with_table5(merged, days, rules, edits, steps, compare)
    typer.echo(f"Wrote {' and '.join(map(str, written))}.")


def _period(text: str, option: str) -> tuple[date, date]:
    """The first and last day of a year, a month or a day."""
    import pandas as pd

    if re.fullmatch(r"[12]\d{3}([-/.]\d\d?){0,2}", text.strip()):
        with suppress(ValueError):
            period = pd.Period(re.sub("[/.]", "-", text.strip()))
            return period.start_time.date(), period.end_time.date()
    raise InputError(f"{option} takes YYYY, YYYY-MM or YYYY-MM-DD, not {text!r}")


def _print_summary(built: "Built") -> None:
    about = built.provenance or {}
    typer.echo(f"{' to '.join(about['span'])}, with classes on the {about['class_scale']} scale")
    for step, rows in about["rows_after"].items():
        typer.echo(f"{rows:>9,}  {step}")
    counts = built.table["label"].astype(object).fillna("unknown").value_counts()
    labels = [label for label in [*"NBCMX", "unknown"] if label in counts]
    typer.echo(f"Rows: {', '.join(f'{counts[label]:,} {label}' for label in labels) or 'none'}")
    if "shared_patch" in built.table and len(built.table):
        shared = built.table["shared_patch"]
        flaring = shared[built.table["label"].isin(["C", "M", "X"])]
        of_flaring = f", and {flaring.mean():.0%} of those of at least class C" if len(flaring) else ""
        typer.echo(
            f"In shared patches, which hold several regions: {shared.mean():.0%} of the rows{of_flaring}."
        )
    served = [f"{kind} ({counted(days, 'day')})" for kind, days in about["days_by_catalogue"].items()]
    typer.echo(f"Flares from {', '.join(served)}.")

    def listed(runs: list[list[str]]) -> str:
        return some([" to ".join(dict.fromkeys(run)) for run in runs], _RUNS_SHOWN)

    if runs := about["unknown_days"]:
        typer.echo(f"No catalogue covers {listed(runs)}: flares there are unknown.")
    if runs := about["days_short_of_regions"]:
        result = (
            "labels are left empty" if about["table"] == "daily" else "samples are missed or classed too low"
        )
        typer.echo(
            f"For {listed(runs)} the catalogue leaves out too many regions or small flares, so {result}. "
            "SWPC's event lists have them."
        )


def _compare_with_table5(
    catalogue: "Catalogue",
    days: "pd.DatetimeIndex",
    rules: "Rules",
    corrections: "pd.DataFrame",
    steps: "Steps",
    path: Path | None,
) -> None:
    from flarerf.paper.printed import table5
    from flarerf.solar.samples.build import PAPER_LAST_DAY, select_flares
    from flarerf.solar.samples.recovery import count_recovered, differences
    from flarerf.tables import write_table

    days = days[days.date <= PAPER_LAST_DAY]
    printed = table5().loc[lambda rows: rows["start"].dt.normalize().isin(days)]
    selection, uncorrected = (
        select_flares(catalogue, days, rules, used) for used in (corrections, corrections[:0])
    )
    found = differences(printed, selection, steps)
    recovered, by_rules_alone = count_recovered(printed, selection), count_recovered(printed, uncorrected)
    typer.echo(
        f"Table 5, before the parameter rule: {recovered} of {len(printed)} rows "
        f"({by_rules_alone} without corrections), and {sum(found['kind'] == 'extra')} extra."
    )
    if path:
        write_table(found, path)
