"""One whole run: from samples, through the jobs, to the files in the output folder."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from flarerf.evaluation.checkpoint import Checkpoint
from flarerf.evaluation.runner import Workers, run_jobs
from flarerf.files import atomic_path
from flarerf.paper.drawing import STYLE
from flarerf.paper.experiments import COSTS, Study, run_job
from flarerf.paper.figures import importance_figure, samples_figure, tss_figure
from flarerf.paper.findings import Findings, summarise
from flarerf.paper.protocol import Protocol
from flarerf.paper.report import render_report
from flarerf.paper.results import csv_tables, results_json
from flarerf.paper.samples import Samples
from flarerf.paper.tree_figure import tree_figure
from flarerf.tables import write_table

FIGURES: dict[str, Callable[[Findings], Figure]] = {
    "tss": tss_figure,
    "figure1": samples_figure,
    "figure2": importance_figure,
    "figure3": tree_figure,
}


def run_experiments(
    samples: Samples,
    protocol: Protocol,
    *,
    checkpoints: str | os.PathLike[str] | None = None,
    workers: Workers = None,
    progress: bool = False,
) -> Findings:
    """Run every job that the folder `checkpoints` does not already hold for these data and settings."""
    study, checkpoint = Study(samples, protocol), None
    if checkpoints is not None:
        identity = study.identity()
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
        checkpoint = Checkpoint(Path(checkpoints) / f"{samples.source}-{digest[:16]}.jsonl", identity)
    jobs = {job.name: job for job in protocol.jobs()}
    results = run_jobs(
        run_job,
        study,
        jobs,
        workers=workers,
        checkpoint=checkpoint,
        progress=progress,
        cost=lambda job: COSTS[job.experiment],
    )
    return summarise(study, {job: results[name] for name, job in jobs.items()})


def write_outputs(findings: Findings, out: str | os.PathLike[str]) -> Path:
    """Write the tables, figures, `results.json` and `report.html`, and return the report's path."""
    folder = Path(out)
    for name, table in csv_tables(findings).items():
        write_table(table, folder / "tables" / f"{name}.csv")
    with matplotlib.style.context(["default", STYLE]):
        for name, draw in FIGURES.items():
            figure = draw(findings)
            for suffix in ("png", "pdf"):
                with atomic_path(folder / "figures" / f"{name}.{suffix}") as scratch:
                    figure.savefig(scratch)
                figure.set_layout_engine("none")  # laying out once is enough
    pngs = {name: (folder / "figures" / f"{name}.png").read_bytes() for name in FIGURES}
    texts = {"results.json": results_json(findings), "report.html": render_report(findings, pngs)}
    for name, text in texts.items():
        with atomic_path(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    return folder / "report.html"
