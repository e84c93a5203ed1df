"""One whole run: from samples, through the jobs, to the files in the output folder."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from flarerf._util.files import check_outputs, output_folder, write_text
from flarerf.evaluation.checkpoint import RESULTS_REVISION, Checkpoint
from flarerf.evaluation.runner import Workers, run_jobs
from flarerf.paper.experiments import job_cost, job_name, list_jobs, run_job
from flarerf.paper.extension_figures import EXTENSION_FIGURES
from flarerf.paper.figures import importance_figure, samples_figure, tss_figure
from flarerf.paper.findings import Findings, summarise
from flarerf.paper.protocol import Protocol
from flarerf.paper.report import render_report
from flarerf.paper.results import TABLES, csv_tables, results_json
from flarerf.paper.samples import Samples
from flarerf.paper.study import Study
from flarerf.paper.tree_figure import tree_figure
from flarerf.reporting.plots import plot_style
from flarerf.tables import write_table

FIGURES: dict[str, Callable[[Findings], Figure]] = {
    "tss": tss_figure,
    "figure1": samples_figure,
    "figure2": importance_figure,
    "figure3": tree_figure,
}
_MAIN_FILES = ("results.json", "report.html")
# A run removes those of these that it does not write, so that none is left from an earlier run.
_OTHER_FILES = [
    *(f"tables/{name}.csv" for name in [*TABLES, *EXTENSION_FIGURES, "flare_index_predictions"]),
    *(f"figures/{name}.{suffix}" for name in FIGURES | EXTENSION_FIGURES for suffix in ("png", "pdf")),
]


def run_experiments(
    samples: Samples,
    protocol: Protocol,
    *,
    extensions: bool = False,
    checkpoints: str | os.PathLike[str] | None = None,
    workers: Workers = None,
    progress: bool = False,
) -> Findings:
    """Run every job that the folder `checkpoints` does not already hold for these data and settings."""
    study = Study(samples, protocol, extensions=extensions)
    checkpoint = None if checkpoints is None else _open_checkpoint(study, Path(checkpoints))
    jobs = {job_name(study, job): job for job in list_jobs(study)}
    results = run_jobs(
        run_job, study, jobs, workers=workers, checkpoint=checkpoint, progress=progress, cost=job_cost
    )
    return summarise(study, {job: results[name] for name, job in jobs.items()})


def _open_checkpoint(study: Study, folder: Path) -> Checkpoint:
    identity = study.identity()
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
    # Revision 2 renamed the extensions' jobs. It changed the others only where a column holds two adjacent
    # doubles, whose midpoint can round up.
    ordered = np.sort(study.x.cells, axis=0)
    adjacent = (np.nextafter(ordered[:-1], np.inf) == ordered[1:]).any()
    path = folder / f"{study.samples.source}-{digest[:16]}.jsonl"
    return Checkpoint(path, identity, oldest_revision=RESULTS_REVISION if adjacent else 1)


def draw_figures(findings: Findings) -> dict[str, Figure]:
    extensions = {name: draw for name, draw in EXTENSION_FIGURES.items() if name in findings.beyond}
    return {name: draw(findings) for name, draw in (FIGURES | extensions).items()}


def check_folder(out: str | os.PathLike[str], data: Path | None) -> None:
    """Refuse, before the work, a folder that `write_outputs` could not fill, or not without losing `data`."""
    check_outputs([Path(out, name) for name in (*_MAIN_FILES, *_OTHER_FILES)], [data])


def write_outputs(findings: Findings, out: str | os.PathLike[str]) -> Path:
    """Write the tables, figures, `results.json` and `report.html`, and return the report's path."""
    check_folder(out, findings.study.samples.path)
    with output_folder(out, last=_MAIN_FILES, stale=_OTHER_FILES) as folder, plot_style(math=True):
        for name, table in csv_tables(findings).items():
            write_table(table, folder / "tables" / f"{name}.csv")
        (folder / "figures").mkdir()
        pngs = {}
        for name, figure in draw_figures(findings).items():
            path = folder / "figures" / f"{name}.png"
            figure.savefig(path)
            figure.set_layout_engine("none")  # Laying it out once is enough.
            figure.savefig(path.with_suffix(".pdf"))
            pngs[name] = path.read_bytes()
        write_text(folder / "results.json", results_json(findings))
        write_text(folder / "report.html", render_report(findings, pngs))
    return Path(out) / "report.html"
