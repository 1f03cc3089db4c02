import numpy as np
from numpy.typing import NDArray

def walk(
    cumulative: NDArray[np.float64],
    guide: NDArray[np.uint16],
    state: int,
    draws: NDArray[np.float64],
    states: NDArray[np.uint32],
) -> None: ...
