"""The files that `flarerf evaluate --out` writes."""

from importlib.metadata import version
from pathlib import Path

from flarerf._util.files import output_folder, write_text
from flarerf._util.json import json_text, json_value
from flarerf._util.text import printable
from flarerf.reporting.pages import render_page
from flarerf.tables import write_table
from flarerf.workflows import summaries
from flarerf.workflows.assessment import Assessment
from flarerf.workflows.figures import draw_figures


def write_report(assessment: Assessment, folder: Path) -> None:
    about = json_value(summaries.describe_assessment(assessment))
    page = render_page(
        "flarerf.workflows",
        "evaluation.html",
        {"printable": printable},
        assessment=assessment,
        about=about,
        summaries=summaries,
        lines=[*summaries.dataset_lines(assessment.dataset), summaries.design_line(assessment)],
        images=draw_figures(assessment),
        version=version("flarerf"),
    )
    with output_folder(folder, last=["results.json", "report.html"]) as staging:
        write_table(assessment.predictions(), staging / "predictions.csv")
        write_text(staging / "results.json", json_text(about))
        write_text(staging / "report.html", page)
