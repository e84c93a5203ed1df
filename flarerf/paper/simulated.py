"""A stand-in for the authors' parameter values, drawn from the paper's Tables 1 and 2."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.paper import printed
from flarerf.r.stream import RRandom

SEED = 2017
SYMMETRIC = {"R_VALUE": (0, np.inf), "SHRGT45": (0, 100)}  # a logarithm and a percentage; the rest are skewed


def simulate_parameters(letters: NDArray) -> pd.DataFrame:
    """One row of made-up parameters per class letter, with Table 1's means and SDs for that class."""
    table1 = printed.table1()
    # Box-Muller on R's stream, since numpy's generators may change between its releases.
    radius, angle = RRandom(SEED).runif(2 * len(letters) * len(table1)).reshape(2, len(letters), -1)
    normal = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
    normal = normal @ np.linalg.cholesky(_within_class_correlations()).T
    columns = {}
    for name, z in zip(table1.index, normal.T, strict=True):
        row = table1.loc[name]
        mean = row[[f"{letter}_mean" for letter in letters]].to_numpy(float) * row["scale"]
        sd = row[[f"{letter}_sd" for letter in letters]].to_numpy(float) * row["scale"]
        if name in SYMMETRIC:
            values = np.clip(mean + sd * z, *SYMMETRIC[name])
        else:
            log_variance = np.log1p((sd / mean) ** 2)
            values = mean * np.exp(np.sqrt(log_variance) * z - log_variance / 2)
        # Rounding hides the last bits, which differ between maths libraries.
        columns[name] = [float(f"{value:.5g}") for value in values]
    return pd.DataFrame(columns)


def _within_class_correlations() -> NDArray[np.float64]:
    """Table 2 with the share that the class explains taken out, as a valid correlation matrix."""
    pearson = 2 * np.sin(np.pi / 6 * printed.table2().to_numpy())
    between, with_class = pearson[:-1], pearson[-1]
    values, vectors = np.linalg.eigh((between + between.T) / 2 - np.outer(with_class, with_class))
    covariance = (vectors * np.maximum(values, 1e-3)) @ vectors.T
    spread = np.sqrt(np.diag(covariance))
    return covariance / np.outer(spread, spread)
