"""The files that `flarerf evaluate --out` writes."""

import base64
import json
from importlib.metadata import version
from pathlib import Path

from flarerf._util.files import write_text
from flarerf.reporting.pages import render_page
from flarerf.tables import write_table
from flarerf.workflows.assessment import Assessment
from flarerf.workflows.figures import draw_figures
from flarerf.workflows.fitting import as_json
from flarerf.workflows.wording import design_line, score_tables, shown, training_lines


def write_report(assessment: Assessment, page: Path, results: Path, predictions: Path) -> None:
    about = as_json(assessment.describe())
    html = render_page(
        "flarerf.workflows",
        "evaluation.html",
        {"shown": shown},
        assessment=assessment,
        about=about,
        lines=[*training_lines(assessment.training), design_line(assessment)],
        tables=score_tables(assessment),
        images={caption: base64.b64encode(svg).decode() for caption, svg in draw_figures(assessment).items()},
        version=version("flarerf"),
    )
    write_table(assessment.predictions(), predictions)
    write_text(results, json.dumps(about, indent=2) + "\n")
    write_text(page, html)
