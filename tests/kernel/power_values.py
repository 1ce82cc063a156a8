"""What the files of test_power.py hold. Each step also adds a block to a matrix, and overwrites a state."""

import numpy as np
from numpy.typing import NDArray

STEPS = 8
SIDE = 1024
FIELD = 3000
# The first are large enough to bypass the page cache, and the others go through the exchange.
BLOCKS = [np.s_[row : row + 128, 0:SIDE] for row in range(0, 512, 128)]
BLOCKS += [np.s_[512:SIDE, column : column + 256] for column in range(0, SIDE, 256)]
MATRIX = np.arange(1, SIDE * SIDE + 1, dtype="f4").reshape(SIDE, SIDE)


def field_at(step: int) -> NDArray[np.float32]:
    return np.arange(step * FIELD + 1, (step + 1) * FIELD + 1, dtype="f4")
