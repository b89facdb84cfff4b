# SPDX-License-Identifier: MIT
"""silx takes the median of each pixel's neighbours, or blurs a picture."""

import numpy as np

from measure import OPENCL, TASK, measure

picture = np.random.default_rng(1).random((768, 1024), np.float32)


def median() -> None:
    size = 5
    if OPENCL:
        from silx.opencl.medfilt import MedianFilter2D

        plan = MedianFilter2D(picture.shape, (size, size))
        measure(lambda: plan.medfilt2d(picture))
    else:
        from silx.math.medianfilter import medfilt2d

        measure(lambda: medfilt2d(picture, size, mode="nearest"))


def convolution() -> None:
    weights = np.random.default_rng(2).random((9, 9), np.float32)
    weights /= weights.sum()
    if OPENCL:
        from silx.opencl.convolution import Convolution

        plan = Convolution(picture.shape, weights, mode="reflect")
        measure(lambda: plan(picture))
    else:
        # silx has no convolution for the CPU: its users call SciPy's.
        from scipy.ndimage import convolve

        measure(lambda: convolve(picture, weights, mode="reflect"))


{"median": median, "convolution": convolution}[TASK]()
