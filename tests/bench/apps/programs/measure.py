# SPDX-License-Identifier: MIT
"""The scripts here take a task and `opencl` or `own`, and leave their result in result.npz."""

import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

TASK = sys.argv[1]
OPENCL = sys.argv[2] == "opencl"


def measure(work: Callable[[], Any]) -> None:
    """The first call builds the kernels and gives the result. Three more are timed."""
    values = np.array(work(), np.float64)
    np.savez("result.npz", values=values, seconds=min(timeit.repeat(work, number=1, repeat=3)))
