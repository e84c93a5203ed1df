from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

class CellType(IntEnum):
    BLANK = 0
    INTEGER = 1
    DOUBLE = 2
    TEXT = 3

def read_numbers(
    text: NDArray[np.uint8], offsets: NDArray[np.int64], decimal_mark: int, out: NDArray[np.float64]
) -> CellType: ...
