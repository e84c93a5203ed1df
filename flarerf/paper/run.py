"""One whole run: from samples, through the jobs, to the files in the output folder."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from flarerf._util.files import atomic_path, write_text
from flarerf.evaluation.checkpoint import Checkpoint
from flarerf.evaluation.runner import Workers, run_jobs
from flarerf.paper.beyond.bench import Bench, Trial
from flarerf.paper.beyond.figures import BEYOND_FIGURES
from flarerf.paper.beyond.trials import TRIAL_COSTS, run_trial
from flarerf.paper.drawing import STYLE
from flarerf.paper.experiments import COSTS, Outcome, Study, run_job
from flarerf.paper.figures import importance_figure, samples_figure, tss_figure
from flarerf.paper.findings import Findings, summarise
from flarerf.paper.protocol import Job, Protocol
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
    extensions: bool = False,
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
    bench = Bench(study, extensions=extensions)
    jobs = {job.name: job for job in protocol.jobs()}
    trials = {bench.job_name(trial): trial for trial in bench.trials()}
    results = run_jobs(
        _run, bench, trials | jobs, workers=workers, checkpoint=checkpoint, progress=progress, cost=_cost
    )
    return summarise(
        bench,
        {job: results[name] for name, job in jobs.items()},
        {trial: results[name] for name, trial in trials.items()},
    )


def _run(bench: Bench, job: Job | Trial) -> Outcome:
    return run_job(bench.study, job) if isinstance(job, Job) else run_trial(bench, job)


def _cost(job: Job | Trial) -> int:
    return COSTS[job.experiment] if isinstance(job, Job) else TRIAL_COSTS[job.part]


def draw_figures(findings: Findings) -> dict[str, Figure]:
    beyond = findings.beyond
    return {name: draw(findings) for name, draw in FIGURES.items()} | {
        name: draw(beyond) for name, draw in BEYOND_FIGURES.items() if name in beyond.tables
    }


def write_outputs(findings: Findings, out: str | os.PathLike[str]) -> Path:
    """Write the tables, figures, `results.json` and `report.html`, and return the report's path."""
    folder = Path(out)
    for name, table in csv_tables(findings).items():
        write_table(table, folder / "tables" / f"{name}.csv")
    with matplotlib.style.context(["default", STYLE]):
        figures = draw_figures(findings)
        for name, figure in figures.items():
            for suffix in ("png", "pdf"):
                with atomic_path(folder / "figures" / f"{name}.{suffix}") as scratch:
                    figure.savefig(scratch)
                figure.set_layout_engine("none")  # laying out once is enough
    pngs = {name: (folder / "figures" / f"{name}.png").read_bytes() for name in figures}
    write_text(folder / "results.json", results_json(findings))
    write_text(folder / "report.html", render_report(findings, pngs))
    return folder / "report.html"
