from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

class Statistic(IntEnum):
    SUM = 0
    ONE_PASS_MEAN = 1
    MEAN = 2
    VARIANCE = 3

def reduce_rows(table: NDArray[np.float64], statistic: Statistic, out: NDArray[np.float64]) -> None: ...
def correlation(x: NDArray[np.float64], y: NDArray[np.float64]) -> float: ...
