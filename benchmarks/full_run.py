"""Estimate the processor time of `flarerf reproduce --full` from a sample of its jobs.

    python -m benchmarks.full_run [JOBS]

Each experiment's first JOBS jobs (3 by default) are timed, on different data sets where it has several, and
their mean is multiplied by its number of jobs. Writing the report, which takes seconds, is left out.
"""

import sys
import time
from collections import defaultdict
from statistics import mean

from flarerf.paper.experiments import list_jobs, run_job
from flarerf.paper.protocol import FULL, Job
from flarerf.paper.samples import authors_samples
from flarerf.paper.study import Study


def processor_seconds(study: Study, job: Job) -> float:
    start = time.process_time()
    run_job(study, job)
    return time.process_time() - start


def main(sample_size: int = 3) -> None:
    study, experiments = Study(authors_samples(), FULL), defaultdict(list)
    for job in sorted(list_jobs(study), key=lambda job: job.repeat):
        experiments[job.experiment].append(job)
    print("| Experiment | Jobs | Seconds each | Minutes |\n|---|---:|---:|---:|")
    total = 0.0
    for experiment, jobs in experiments.items():
        each = mean(processor_seconds(study, job) for job in jobs[:sample_size])
        total += each * len(jobs) / 60
        print(f"| {experiment} | {len(jobs):,} | {each:.3f} | {each * len(jobs) / 60:.1f} |", flush=True)
    print(f"| Estimated total | {sum(map(len, experiments.values())):,} | | {total:.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
