"""One training fold of the paper's main experiment: the workload that profiles and benchmarks use."""

import numpy as np
import pandas as pd

from flarerf.paper.protocol import MTRY, Protocol
from flarerf.paper.samples import LETTERS, authors_samples, simulated_samples
from flarerf.r.stream import RRandom
from flarerf.solar.downloads import UnavailableError

FOLD_OPTIONS = {"ntree": Protocol.ntree, "mtry": MTRY}
# Rows of class B, C, M and X. In the first fold two class weights are one ulp off 1; in the second none is.
INEXACT_COUNTS = (115, 128, 128, 21)
EXACT_COUNTS = (115, 128, 128, 20)


def paper_fold(counts: tuple[int, ...] = INEXACT_COUNTS) -> tuple[str, pd.DataFrame, pd.Categorical]:
    """The source of the samples ("authors", or "simulated" if those are not to be had), then x and y."""
    try:
        samples = authors_samples()
    except UnavailableError:
        samples = simulated_samples()
    stream = RRandom(1)
    pools = [np.flatnonzero(samples.y == letter) for letter in LETTERS]
    drawn = [pool[stream.sample(len(pool), count)] for pool, count in zip(pools, counts, strict=True)]
    rows = np.sort(np.concatenate(drawn))
    return samples.source, samples.x.iloc[rows], samples.y[rows]
