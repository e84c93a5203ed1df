"""`report.html`: one page that needs no other file. Each section is a template of its own."""

import base64
from typing import Any

import pandas as pd

from flarerf.paper import printed
from flarerf.paper.beyond import summary
from flarerf.paper.beyond.bench import SCHEMES
from flarerf.paper.beyond.trials import small_ntree
from flarerf.paper.drawing import class_label
from flarerf.paper.findings import EXPERIMENTS, TSS_TOLERANCE, Findings
from flarerf.paper.protocol import FOLDS, FULL, MTRY
from flarerf.paper.results import versions
from flarerf.reporting.pages import render_page
from flarerf.solar.parameters import PARAMETERS

SECTIONS = {
    "summary": "The result",
    "samples": "The samples",
    "importance": "Tuning and importance",
    "scores": "Flare prediction",
    "grouped": "On regions that the forest has not seen",
    "extra_trees": "Extremely randomised trees",
    "parameters": "Each class's most useful parameter",
    "history": "Earlier flares as predictors",
    "flare_index": "The flare index",
    "nested": "The best model, by nested validation",
    "unsaid": "What the paper leaves unsaid",
    "method": "How this page was made",
    "appendix": "Appendix",
}
_EXTENSIONS = ("extra_trees", "parameters", "history", "flare_index", "nested")


def render_report(findings: Findings, pngs: dict[str, bytes]) -> str:
    """Fill the page with the findings and the figures' PNG images."""
    samples, bench = findings.study.samples, findings.beyond.bench
    shared: dict[str, Any] = {
        "findings": findings,
        "samples": samples,
        "authors": samples.source == "authors",
        "protocol": findings.study.protocol,
        "images": {name: base64.b64encode(png).decode() for name, png in pngs.items()},
        "published": printed.scores(),
        "authors_table": printed.authors_table_source(),
        "meanings": {parameter.name: parameter.meaning for parameter in PARAMETERS},
        "versions": versions(),
        "matches": _matches(findings),
        "beyond": findings.beyond,
        "small_ntree": small_ntree(bench),
        "SECTIONS": {
            name: title for name, title in SECTIONS.items() if bench.extensions or name not in _EXTENSIONS
        },
        "SCHEMES": SCHEMES,
        **{name: getattr(summary, name) for name in ("MODELS", "PREDICTORS", "REGRESSIONS", "SEARCHED")},
        "EXPERIMENTS": EXPERIMENTS,
        "TSS_TOLERANCE": TSS_TOLERANCE,
        "STUDY": printed.STUDY,
        "FOLDS": FOLDS,
        "FULL": FULL,
        "MTRY": MTRY,
    }
    filters: dict[str, Any] = {"fixed": fixed, "class_label": class_label, "where": _where, "by": _by}
    return render_page("flarerf.paper", "report.html", filters, **shared)


def fixed(value: float, digits: int = 3, sign: str = "-") -> str:
    """A number with a true minus sign and no negative zero; a dash if it is undefined."""
    if pd.isna(value):
        return "\N{EN DASH}"
    return f"{value:{sign}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def _where(table: pd.DataFrame, **wanted: Any) -> list[dict[Any, Any]]:
    """The rows whose columns hold the wanted values."""
    for column, value in wanted.items():
        table = table[table[column] == value]
    return table.to_dict("records")


def _by(rows: list[dict[str, Any]], column: str) -> dict[Any, list[dict[str, Any]]]:
    """Group rows by a column, in the order of first appearance."""
    groups: dict[Any, list[dict[str, Any]]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


def _matches(findings: Findings) -> dict[str, pd.Series]:
    """For each figure of Tables 1 and 2, whether ours rounds to the printed one."""
    means, rho = findings.class_means, findings.correlations
    half_digit = means["parameter"].map(lambda name: 0.005 if name == "SHRGT45" else 0.05)
    return {
        "mean": (means["mean"] - means["paper"]).abs() <= half_digit,
        "sd": (means["sd"] - means["paper_sd"]).abs() <= half_digit,
        "rho": (rho["rho"] - rho["paper"]).abs() <= 0.005,
    }
