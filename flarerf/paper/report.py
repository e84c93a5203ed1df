"""`report.html`: one page that needs no other file. Each section is a template of its own."""

from typing import Any

import pandas as pd

from flarerf.paper import printed
from flarerf.paper.drawing import class_label
from flarerf.paper.extension_tables import MODELS, PREDICTORS, SEARCHED
from flarerf.paper.findings import SCORED, TSS_TOLERANCE, Findings
from flarerf.paper.protocol import FOLDS, FULL, MTRY, PAPERS_R
from flarerf.paper.results import versions
from flarerf.paper.study import FOLD_KINDS
from flarerf.reporting.pages import render_page
from flarerf.solar.parameters import PARAMETERS
from flarerf.solar.samples.rules import paper_corrections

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
    study, samples = findings.study, findings.study.samples
    errata = paper_corrections(errata=True).query("erratum")
    shared: dict[str, Any] = {
        "findings": findings,
        "study": study,
        "samples": samples,
        "authors": samples.source == "authors",
        "protocol": study.protocol,
        "images": pngs,
        "published": printed.scores(),
        "authors_table": printed.authors_table_source(),
        "errata": errata.merge(printed.table5(), on=["start", "region"]),
        "meanings": {parameter.name: parameter.meaning for parameter in PARAMETERS},
        "versions": versions(),
        "matches": _matches(findings),
        "beyond": findings.beyond,
        "SECTIONS": {
            name: title for name, title in SECTIONS.items() if study.extensions or name not in _EXTENSIONS
        },
        "FOLD_KINDS": FOLD_KINDS,
        "MODELS": MODELS,
        "PREDICTORS": PREDICTORS,
        "SEARCHED": SEARCHED,
        "SCORED": SCORED,
        "PAPERS_R": PAPERS_R,
        "TSS_TOLERANCE": TSS_TOLERANCE,
        "STUDY": printed.STUDY,
        "FOLDS": FOLDS,
        "FULL": FULL,
        "MTRY": MTRY,
    }
    filters: dict[str, Any] = {"class_label": class_label, "where": _where, "by": _by}
    return render_page("flarerf.paper", "report.html", filters, **shared)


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
