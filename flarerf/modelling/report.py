"""The files that `flarerf evaluate --out` writes."""

import base64
import json
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from flarerf.files import atomic_path
from flarerf.modelling.assessment import Assessment
from flarerf.modelling.figures import draw_figures
from flarerf.modelling.fitting import as_json
from flarerf.modelling.wording import design_line, score_tables, shown, training_lines
from flarerf.tables import write_table


def write_report(assessment: Assessment, page: Path, results: Path, predictions: Path) -> None:
    about = as_json(assessment.describe())
    environment = Environment(
        loader=PackageLoader("flarerf.modelling"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"shown": shown}
    html = environment.get_template("evaluation.html").render(
        assessment=assessment,
        about=about,
        lines=[*training_lines(assessment.training), design_line(assessment)],
        tables=score_tables(assessment),
        images={caption: base64.b64encode(svg).decode() for caption, svg in draw_figures(assessment).items()},
        version=version("flarerf"),
    )
    write_table(assessment.predictions(), predictions)
    for path, text in ((results, json.dumps(about, indent=2) + "\n"), (page, html)):
        with atomic_path(path) as scratch:
            scratch.write_text(text, "utf-8")
